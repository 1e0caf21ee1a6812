"""The mistakes in a profile that its model can't see. Each is found on loading, with its line."""

import keyword
import re
from collections.abc import Iterator, Mapping
from dataclasses import fields
from typing import Any

from memaccept.adapters.helpers.http import HttpOptions
from memaccept.candidates.profiles import model, templates
from memaccept.candidates.profiles.model import Profile, given, stated
from memaccept.candidates.profiles.options import Behaviour, behaviour, is_secret, on_network
from memaccept.candidates.profiles.uses import (
    HTTP_KEYS,
    MCP_KEYS,
    names_in,
    prepared_parts,
    record_variable,
    sent_parts,
    server_names,
    starts_for_each_scope,
    strings,
)
from memaccept.contract import OPTIONAL_OPERATIONS, REQUIRED_OPERATIONS, InputError, Query, Record, Write
from memaccept.contract.operations import OPERATIONS, Effect, Operation
from memaccept.evidence.redaction import embedded_secrets, names_a_secret
from memaccept.inputs.document import Location

Problems = Iterator[tuple[Location, str]]
Known = Mapping[str, set[str] | None]
"""Variables, each with its keys where those are fixed."""

_RECORD, _WRITE, _QUERY = ({f.name for f in fields(cls)} for cls in (Record, Write, Query))
_REQUEST_LINE = re.compile(r"(GET|POST|PUT|PATCH|DELETE) +/[^#\n]*")
_SHORTEST_KEY = 12  # A shorter literal is taken for the placeholder that a local server wants.
_IN_FILE = "a credential doesn't belong in a profile; declare an option with `env:` and use {{ options.NAME }}"


def _variables_of(operation: Operation) -> Known:
    by_argument: dict[str, Known] = {
        "scope": {},
        "write": {"write": _WRITE},
        "query": {"query": _QUERY},
        "base": {record_variable(operation): _RECORD},
        "seen": {"chosen": _RECORD, "seen": None},
    }
    return {name: keys for each in operation.arguments for name, keys in by_argument.get(each, {each: None}).items()}


def _follow_ups(operation: model.Request) -> dict[str, model.Polling]:
    return {key: value for key, value in operation if isinstance(value, model.Polling)}


def problems(profile: Profile) -> Problems:
    """In order: a later check may rely on the earlier ones having passed."""
    if (profile.http is None) == (profile.mcp is None):
        yield ("mcp",) if profile.mcp else (), "expected either `http` or `mcp`; write `http: {}` for no settings"
    yield from _options(profile)
    built_in = {f.name for f in fields(HttpOptions)} if on_network(profile) else set()
    options = {*profile.options, *built_in}
    if profile.variants:
        options.add("variant")
    for name in sorted(profile.model_options.keys() - options):
        yield ("model_options", name), f"there is no option `{name}`; declare it under `options`"
    kept = set(profile.operations.setup.keep) if profile.operations.setup else set()
    common: Known = {"options": options, "shared": kept, "prefix": None, "workdir": None, "omit": None}
    yield from _connection(profile, common)
    if embeddings := profile.embeddings:
        if embedded_secrets(embeddings.url):
            yield ("embeddings", "url"), _IN_FILE
        yield from _literal_credentials(embeddings.headers, ("embeddings", "headers"))
        yield from _templates(given(embeddings), ("embeddings",), {"options": options, "omit": None})
    if profile.single_client and starts_for_each_scope(profile):
        yield ("single_client",), "the sessions can't share a stdio server that starts anew for each scope"
    yield from _rules(profile, profile.outcomes, ("outcomes",))
    for name in REQUIRED_OPERATIONS:
        if getattr(profile.operations, name) is None:
            yield ("operations",), f"the operation `{name}` is required"
    parts: list[tuple[Location, str | None, Any]] = [((), None, profile)]
    for at, variant, part in [*parts, *((("variants", name), name, v) for name, v in profile.variants.items())]:
        yield from _candidate(profile.varied(variant), part.candidate, (*at, "candidate"), common)
        for name, operation in stated(part.operations).items():
            if operation is None:
                if variant and name not in OPTIONAL_OPERATIONS:
                    yield (*at, "operations", name), f"a variant can unset only {', '.join(OPTIONAL_OPERATIONS)}"
                continue
            if getattr(profile.operations, name) is None or (variant and name == "setup"):
                yield (
                    (*at, "operations", name),
                    "a variant can only replace one of the profile's operations, not `setup`",
                )
            yield from _operation(profile, name, operation, (*at, "operations", name), common)


def _options(profile: Profile) -> Problems:
    for name, option in profile.options.items():
        at = ("options", name)
        if not re.fullmatch(r"[a-z][a-z0-9_]*", name) or keyword.iskeyword(name):
            yield at, "expected a name of lower-case letters, digits and _ that is no Python keyword"
        if name == "variant" or (on_network(profile) and name in {f.name for f in fields(HttpOptions)}):
            advice = "; its default goes under `http` or `mcp`" if name == "url" else ""
            yield at, f"this option is built in{advice}"
        if option.choices and option.default not in (None, *option.choices):
            yield (*at, "default"), f"expected one of {', '.join(option.choices)}"
        if is_secret(name, option) and len(option.default or "") >= _SHORTEST_KEY:
            otherwise = "rename the option" if names_a_secret(name) else "say `secret: false`"
            yield (*at, "default"), f"a credential doesn't belong in a profile; use `env:`, or {otherwise}"
        if templates.is_template(option.default or ""):
            yield (*at, "default"), "a default is plain text, not a template"


def _templates(value: Any, at: Location, known: Known) -> Problems:
    for place, text in strings(value, at):
        try:
            used = sorted(templates.names_in(text))
        except ValueError as error:
            yield place, str(error)
            continue
        for name, _, key in (name.partition(".") for name in used):
            if name not in known:
                yield place, f"there is no variable `{name}` here; expected {', '.join(sorted(known))}"
            elif key and (keys := known[name]) is not None and key not in keys:
                yield place, f"there is no `{name}.{key}`; it has {', '.join(sorted(keys)) or 'no keys'}"


def _literal_credentials(values: Mapping[str, str], at: Location) -> Problems:
    for key, value in values.items():
        if names_a_secret(key) and not templates.is_template(value) and len(value) >= _SHORTEST_KEY:
            yield (*at, key), _IN_FILE


def _connection(profile: Profile, common: Known) -> Problems:
    section, settings = ("mcp", profile.mcp) if profile.mcp else ("http", profile.http)
    assert settings is not None
    misplaced = ("install", "env", "cwd") if on_network(profile) else ("url", "headers")
    for key in misplaced:
        if key in given(settings):
            yield (section, key), "a server has either `command`, `env` and `cwd`, or else `url` and `headers`"
    if settings.url and (templates.is_template(settings.url) or not re.match(r"https?://\S+$", settings.url)):
        yield (section, "url"), "expected an address that starts with http:// or https://, with no template"
    if embedded_secrets(settings.url or ""):
        yield (section, "url"), _IN_FILE
    yield from _literal_credentials(settings.headers, (section, "headers"))
    yield from _templates(settings.headers, (section, "headers"), common)
    if mcp := profile.mcp:
        yield from _literal_credentials(mcp.env, ("mcp", "env"))
        start = {"command": mcp.command, "env": mcp.env, "cwd": mcp.cwd}
        yield from _templates(start, ("mcp",), {**common, "scope": None, "folder": None})
        yield from _templates(mcp.warm_up and given(mcp.warm_up), ("mcp", "warm_up"), common)


def _of_the_server(profile: Profile) -> Known:
    """What an MCP server states of itself on connecting."""
    return {"server": {"name", "version", "major"}} if profile.mcp else {}


def _candidate(profile: Profile, candidate: model.Candidate, at: Location, common: Known) -> Problems:
    told = {**common, **_of_the_server(profile)}
    if profile.operations.describe:
        told["reply"] = None
    for number, claim in enumerate(candidate.claims):
        yield from _claim(claim, (*at, "claims", number), told)
    for key, value in given(candidate).items():
        if key not in Behaviour.model_fields:
            yield from _templates(value, (*at, key), told)
            continue
        yield from _templates(value, (*at, key), {"options": common["options"]})
        try:
            if not templates.is_template(value):
                behaviour(profile.model_copy(update={"candidate": model.Candidate(**{key: value})}), {})
        except InputError:
            yield (*at, key), f"expected {Behaviour.model_fields[key].description}"


def _claim(claim: model.Claim, at: Location, known: Known) -> Problems:
    for key in ("text", "source"):
        if templates.is_template(getattr(claim, key)):
            yield (*at, key), "a claim is plain text, not a template; use `only_if` to choose between claims"
    if claim.only_if is not None:
        if not templates.is_template(claim.only_if):
            yield (*at, "only_if"), "expected a template that gives true or false"
        yield from _templates(claim.only_if, (*at, "only_if"), known)


def _request(profile: Profile, request: model.Request, at: Location, known: Known) -> Problems:
    ours, others = (MCP_KEYS, HTTP_KEYS) if profile.mcp else (HTTP_KEYS, MCP_KEYS)
    for key in others:
        if given(request).get(key):
            yield (*at, key), f"expected {', '.join(ours)} in an {'MCP' if profile.mcp else 'HTTP'} profile"
    if ours[0] not in given(request):
        yield (*at, ours[0]), "this key is required"
    if request.request and not _REQUEST_LINE.fullmatch(request.request):
        yield (*at, "request"), "expected GET, POST, PUT, PATCH or DELETE, then a path that starts with /"
    yield from _literal_credentials(request.headers, (*at, "headers"))
    yield from _templates(sent_parts(request), at, {**known, **_of_the_server(profile)})


def _operation(profile: Profile, name: str, operation: Any, at: Location, common: Known) -> Problems:
    if isinstance(operation, model.Clear) and operation.remove_folder:
        if any(sent_parts(operation).values()) or operation.poll or "folder" not in server_names(profile):
            yield (*at, "remove_folder"), "this stands alone, for a stdio server that keeps its data in {{ folder }}"
        return
    row = OPERATIONS[name]
    anywhere = {**common, "nonce": None}
    if name not in ("setup", "teardown", "describe"):
        anywhere |= {"scope": None, "scope_name": None}
    known = {**anywhere, **_variables_of(row)}
    of_a_write: dict[str, set[str] | None] = {"write": _WRITE}
    if isinstance(operation, model.Add) and operation.id:
        yield from _chosen_id(operation.id, (*at, "id"), {**common, "scope": None, "scope_name": None, **of_a_write})
        of_a_write["write"] = _WRITE | {"id"}
    if profile.embeddings:
        of_a_write["embedding"] = None
    if "write" in row.arguments:
        known |= of_a_write
    if profile.embeddings and "query" in row.arguments:
        known["embedding"] = None
    if isinstance(operation, model.Batch | model.Filtered) and operation.each is not None:
        of_an_item = of_a_write if isinstance(operation, model.Batch) else dict.fromkeys(("key", "value"))
        yield from _templates(operation.each, (*at, "each"), known | of_an_item)
        known["each"] = None
    paged = isinstance(operation, model.Read) and operation.paging and operation.paging.by != "none"
    yield from _request(profile, operation, at, {**known, "page": None} if paged else known)
    yield from _rules(profile, operation.outcomes, (*at, "outcomes"))
    used = _used(operation)
    if paged and "page" not in used:
        yield (*at, "paging"), "the request has to use {{ page }}"
    reaches_by_scope = row.effect in (Effect.ADDS, Effect.DELETES, Effect.CLEARS) and not row.names_a_record
    if reaches_by_scope and not {"scope", "scope_name", "folder"} & (used | server_names(profile)):
        yield at, "the request has to use {{ scope }}: the kit writes and removes only in scopes of its own"
    yield from _ignored_arguments(row, operation, at)
    if isinstance(operation, model.Retrieve) and operation.fetch:
        yield from _fetch(profile, operation.fetch, (*at, "fetch"), anywhere)
    if isinstance(operation, model.Write):
        yield from _write(profile, operation, at)
    if isinstance(operation, model.Write | model.Clear):
        yield from _polls(profile, operation, at, known)
    if isinstance(operation, model.Read):
        yield from _read(profile, operation, at)


def _used(operation: model.Request) -> set[str]:
    """The variables that reach an operation's first request, by themselves or through `each` or a chosen id."""
    used, prepared = names_in(sent_parts(operation)), prepared_parts(operation)
    if "each" in used:
        used |= names_in(prepared.get("each"))
    if "write.id" in used:
        used |= names_in(prepared.get("id"))
    return used


def _ignored_arguments(row: Operation, operation: model.Request, at: Location) -> Problems:
    """The product would be blamed for ignoring what it was never sent."""
    used = _used(operation)
    for argument in ("writes", "where", "expires_in"):
        if argument in row.arguments and not {argument, "each"} & used:
            yield at, f"the request has to use {{{{ {argument} }}}}"
    if isinstance(operation, model.Add) and operation.id and not {"write.id", "writes"} & used:
        yield (*at, "id"), "the request has to use {{ write.id }}"


def _chosen_id(template: str, at: Location, known: Known) -> Problems:
    yield from _templates(template, at, known)
    if "write.key" not in templates.names_in(template):
        yield at, "expected a template that uses {{ write.key }}, so that no two records get the same id"


def _fetch(profile: Profile, fetch: model.Fetch, at: Location, known: Known) -> Problems:
    yield from _request(profile, fetch, at, {**known, "record": {"id"}})
    yield from _rules(profile, fetch.outcomes, (*at, "outcomes"))
    if "record.id" not in names_in(sent_parts(fetch)):
        yield at, "the request has to use {{ record.id }}"
    if fetch.record.id:
        yield (*at, "record", "id"), "the id is the listed one, so give its path in the operation's `record`"


def _polls(profile: Profile, operation: model.Write | model.Clear, at: Location, known: Known) -> Problems:
    rules: list[model.Rule] = [*operation.outcomes]
    if isinstance(operation, model.Write):
        rules += profile.outcomes
    if any(rule.then == "pending" for rule in rules) != (operation.poll is not None):
        yield (*at, "poll"), "`poll` and a rule with `then: pending` go together"
    for key, poll in _follow_ups(operation).items():
        yield from _request(profile, poll, (*at, key), {**known, "reply": None})
        if poll.first_seconds and poll.first_seconds > poll.every_seconds:
            yield (*at, key, "first_seconds"), "expected no more than `every_seconds`"
    if operation.poll:
        yield from _rules(profile, operation.poll.outcomes, (*at, "poll", "outcomes"))


def _write(profile: Profile, write: model.Write, at: Location) -> Problems:
    meanings = {rule.then for rule in (*write.outcomes, *profile.outcomes)}
    if not meanings & {"applied", "pending"}:
        yield (*at, "outcomes"), "expected a rule with `then: applied`, here or in the profile's own `outcomes`"
    if isinstance(write, model.Batch) and write.item:
        yield (*at, "item"), "a batch has `items`, the path of the list of stored records"
    if write.item or (isinstance(write, model.Batch) and write.items):
        yield from _record(profile, write, at)


def _record(profile: Profile, operation: model.Read | model.Write, at: Location) -> Problems:
    found = profile.record_paths(operation)
    if isinstance(operation, model.Retrieve) and operation.fetch:
        found = profile.record_paths(operation, operation.fetch)
    for key in ("id", "text"):
        if key not in found:
            yield (*at, "record"), f"expected a path for `{key}`, here or in the profile's own `record`"


def _read(profile: Profile, read: model.Read, at: Location) -> Problems:
    if read.items or read.pattern:
        yield from _record(profile, read, at)
    elif not isinstance(read, model.Ask):
        yield at, "expected `items`, the path of the list of records, or a `pattern`"
    if read.pattern and not re.compile(read.pattern).groupindex:
        yield (*at, "pattern"), "expected named groups, such as (?P<id>...) and (?P<text>...)"
    if read.skip and not read.pattern:
        yield (*at, "skip"), "this goes with `pattern`"
    if paging := read.paging:
        if isinstance(read, model.Ask):
            yield (*at, "paging"), "an answer has no pages"
        for key, by in (("next", "token"), ("first", "number"), ("limit", "none")):
            if key in given(paging) and paging.by != by:
                yield (*at, "paging", key), f"this goes with `by: {by}`"
            if key not in given(paging) and paging.by == by != "none":
                yield (*at, "paging", key), f"this key is required with `by: {by}`"


def _rules(profile: Profile, rules: tuple[model.Rule, ...], at: Location) -> Problems:
    for number, rule in enumerate(rules):
        reads_body = rule.matches or rule.where
        if not (reads_body or rule.status or rule.error is not None):
            yield (*at, number), "expected a condition: status, error, matches or where"
        if rule.status and not on_network(profile):
            yield (*at, number, "status"), "a stdio server's reply has no status; use `error`"
        if not all(re.fullmatch(r"[245](\d\d|xx)", status) for status in rule.status):
            yield (*at, number, "status"), "expected statuses such as 409 or [2xx, 404]"
        exact = rule.status and all(status.isdigit() for status in rule.status)
        if rule.then == "conflict" and not (reads_body or exact):
            yield (*at, number), "not every failure is a conflict; give its exact status, or `matches` or `where`"
        if rule.then == "empty" and not reads_body:
            yield (*at, number), "a mistyped request would read as empty too; add `matches` or `where`"
