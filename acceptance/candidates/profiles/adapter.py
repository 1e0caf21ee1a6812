"""The adapter that carries out a profile."""

import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, replace
from functools import partial, partialmethod
from inspect import signature
from typing import Any, ClassVar, cast
from uuid import uuid4

from memaccept.candidates.profiles import model, paths, templates
from memaccept.candidates.profiles.connection import HttpConnection, McpConnection, as_stated
from memaccept.candidates.profiles.embeddings import Embedder
from memaccept.candidates.profiles.extraction import Extractor, items_of
from memaccept.candidates.profiles.options import Behaviour, behaviour, is_secret
from memaccept.candidates.profiles.paging import Page, read_all
from memaccept.candidates.profiles.polling import FollowUp, StillPending
from memaccept.candidates.profiles.replies import Reply, confirmation, mapping, step_outcome, write_outcome
from memaccept.candidates.profiles.uses import (
    all_sent_parts,
    names_in,
    record_variable,
    starts_for_each_scope,
    strings,
)
from memaccept.contract import (
    MAX_REPLY_BYTES,
    Adapter,
    AdapterError,
    Answer,
    Context,
    Description,
    Listing,
    NotOffered,
    Outcome,
    Record,
    Unavailable,
    WriteResult,
)
from memaccept.contract.operations import ON_RECORDS, Operation
from memaccept.evidence.events import Request
from memaccept.evidence.redaction import embedded_secrets, mask_embedded
from memaccept.harness.pace import waiting_out_throttling

_NAME_END = ":"  # In no name that the kit gives to a scope.


def _holds(claim: model.Claim, variables: Mapping[str, Any]) -> bool:
    if claim.only_if is None:
        return True
    holds = templates.data(claim.only_if, variables)
    if not isinstance(holds, bool):
        raise AdapterError(f"a claim's `only_if` has to give true or false, but `{claim.only_if}` gave {holds!r}")
    return holds


class ProfileAdapter(Adapter):
    profile: ClassVar[model.Profile]

    def __init__(self, options: Any, context: Context) -> None:
        super().__init__(options, context)
        self._profile = self.profile.varied(getattr(options, "variant", None))
        self._operations = model.given(self._profile.operations)
        self._common: dict[str, Any] = {
            "options": asdict(options),
            "shared": dict(context.shared),
            "prefix": context.prefix,
            "workdir": str(context.workdir),
        }
        self._behaviour = behaviour(self._profile, self._common["options"])
        self._extractor = Extractor(rewrites_text=self._behaviour.rewrites_text)
        self._uses = {name: names_in(all_sent_parts(operation)) for name, operation in self._operations.items()}
        # Any session may get a scope that another made, so its name has to travel with the server's id.
        self._carries_name = any("scope_name" in names for names in self._uses.values())

    @classmethod
    def offers(cls, operation: str) -> bool:
        if operation == "enter":
            return starts_for_each_scope(cls.profile)
        return operation in model.given(cls.profile.operations)

    @classmethod
    def credentials(cls, options: Any) -> Sequence[str]:
        values = {name: getattr(options, name) for name in cls.profile.options}
        secret = [values[name] for name, option in cls.profile.options.items() if is_secret(name, option)]
        return [*filter(None, secret), *(part for value in values.values() for part in embedded_secrets(value))]

    def open(self) -> None:
        for operation in self._operations.values():
            for _, source in strings(all_sent_parts(operation)):
                templates.compiled(source)  # Now, and not between the start of a race and its request.
        embeddings = self._profile.embeddings
        self._embedder = embeddings and Embedder(embeddings, self.context, self._common)
        self._connection: HttpConnection | McpConnection
        if mcp := self._profile.mcp:
            self._connection = McpConnection(
                mcp, self.options, self.context, self._common, per_scope=starts_for_each_scope(self.profile)
            )
        else:
            self._connection = HttpConnection(
                self._profile.http or model.Http(), self.options, self.context, self._common
            )

    def close(self) -> None:
        self._connection.close()
        if self._embedder:
            self._embedder.close()

    def enter(self, scope: str) -> None:
        if isinstance(self._connection, McpConnection):
            self._connection.server(self._scope(scope)["scope"])

    def _scope(self, scope: str) -> dict[str, str]:
        """The variables for what `create_scope` returned."""
        name, _, identifier = scope.partition(_NAME_END) if self._carries_name else (scope, "", "")
        return {"scope": identifier or name, "scope_name": name}

    def _variables(self, name: str, scope: str, **variables: Any) -> dict[str, Any]:
        """An operation's arguments, and all that the profile derives from them ahead of the request."""
        operation = self._operations[name]
        variables |= self._scope(scope)
        items = [{"key": key, "value": value} for key, value in variables.get("where", {}).items()]
        if "query" in variables:
            variables |= self._embedding(name, variables["query"]["question"])
        if "write" in variables:
            variables |= self._of_a_write(name, variables["write"], variables)
        if "writes" in variables:
            items = [self._of_a_write(name, write, variables) for write in variables["writes"]]
            variables["writes"] = [item["write"] for item in items]
        if isinstance(operation, model.Batch | model.Filtered) and operation.each is not None:
            variables["each"] = [templates.data(operation.each, self._with_common(variables | item)) for item in items]
        return variables

    def _of_a_write(self, name: str, write: dict[str, Any], variables: Mapping[str, Any]) -> dict[str, Any]:
        operation = self._operations[name]
        if isinstance(operation, model.Add) and operation.id:
            write = write | {"id": templates.text(operation.id, {**self._common, **variables, "write": write})}
        return {"write": write, **self._embedding(name, write["text"])}

    def _embedding(self, name: str, text: str) -> dict[str, Any]:
        if self._embedder and "embedding" in self._uses[name]:
            return {"embedding": self._embedder.embed(text)}
        return {}

    def _with_common(self, variables: Mapping[str, Any]) -> dict[str, Any]:
        return {**self._common, **variables, "nonce": str(uuid4())}

    def _send(self, request: model.Request, variables: Mapping[str, Any]) -> Reply:
        return self._connection.send(request, self._with_common(variables))

    def _expect_offered(self, name: str) -> None:
        if name not in self._operations:
            raise NotOffered(f"the profile has no `{name}`")

    def _step(self, name: str, **variables: Any) -> Reply:
        reply = self._send(self._operations[name], variables)
        step_outcome(name, self._operations[name].outcomes, reply)
        return reply

    def _on_own_connection(self, name: str) -> Reply:
        self.open()
        try:
            return self._step(name)
        finally:
            self.close()

    def setup(self) -> Mapping[str, str] | None:
        if not (setup := self._profile.operations.setup):
            return None
        reply = self._on_own_connection("setup")
        with mapping("setup", reply):
            shared = {name: paths.identifier(f"keep.{name}", path, reply.data) for name, path in setup.keep.items()}
        self.context.secrets.update(value for name, value in shared.items() if is_secret(name, model.Option()))
        self._common["shared"] = shared
        return shared

    def teardown(self) -> None:
        if self._profile.operations.teardown:
            self._on_own_connection("teardown")

    def describe(self) -> Description:
        variables = dict(self._common)
        stated: dict[str, Any] = {"name": self._profile.name, "version": "unstated"}
        if self._profile.operations.describe:
            variables["reply"] = self._step("describe").data
        if isinstance(self._connection, McpConnection):
            server = self._connection.server()
            variables["server"] = as_stated(server)
            stated["version"] = server.version
        if starts_for_each_scope(self.profile):
            stated["isolated_by_adapter"] = "starting a server of its own for each scope"
        candidate = model.given(self._profile.candidate)
        claims = [each.claim() for each in candidate.pop("claims", ()) if _holds(each, variables)]
        limits = templates.data(candidate.pop("limits", ()), variables, typed=False)
        stated |= templates.texts({k: v for k, v in candidate.items() if k not in Behaviour.model_fields}, variables)
        shown = [name for name, option in self._profile.options.items() if not is_secret(name, option)]
        if self._profile.variants:
            shown.append("variant")
        return Description(
            **stated,
            **self._behaviour.model_dump(),
            configuration={name: mask_embedded(getattr(self.options, name)) for name in shown},
            limits=tuple(str(limit) for limit in limits if limit),
            claims=tuple(claims),
            lacks=tuple(name for name in model.given(self.profile.operations) if name not in self._operations),
            host=self._connection.host,
            parallel_calls=self._connection.parallel_calls,
        )

    def create_scope(self, scope: str) -> str:
        reply = self._step("create_scope", **self._scope(scope))
        if not (path := self._operations["create_scope"].scope):
            return scope
        with mapping("create_scope", reply):
            identifier = paths.identifier("scope", path, reply.data)
        return f"{scope}{_NAME_END}{identifier}" if self._carries_name else identifier

    def clear(self, scope: str) -> None:
        self._expect_offered("clear")
        follow_up, variables = self._follow_up(), self._scope(scope)
        clear: model.Clear = self._operations["clear"]
        if clear.remove_folder:
            cast(McpConnection, self._connection).remove_folder(variables["scope"])
            return
        reply = self._send(clear, variables)
        if step_outcome("clear", clear.outcomes, reply) == "pending" and clear.poll:
            send = partial(self._send, clear.poll, {**variables, "reply": reply.data})
            meaning = partial(step_outcome, "clear.poll", clear.poll.outcomes, needs_rule=True)
            try:
                follow_up.ask("poll", clear.poll, send, meaning)
            except StillPending as reason:
                raise Unavailable(f"the removal is {reason}: {reply.raw}{follow_up.raw}") from None

    def _perform(self, operation: Operation, /, *positional: Any, **named: Any) -> Any:
        """Any operation on records. The end of this file makes it the method of each."""
        self._expect_offered(operation.name)
        _, *arguments = signature(getattr(Adapter, operation.name)).bind(self, *positional, **named).args
        variables = self._arguments_as_variables(Request.of(operation.name, *arguments))
        if operation.result is WriteResult:
            return self._write(operation.name, **variables)
        return (self._answer if operation.result is Answer else self._listing)(operation.name, **variables)

    def _arguments_as_variables(self, request: Request) -> dict[str, Any]:
        variables = {"scope": request.scope, **request.more}
        if request.write:
            variables["write"] = vars(request.write)
        if request.parts:
            variables["writes"] = [vars(write) for write in request.writes]
        if request.query:
            variables["query"] = vars(request.query)
        if record := request.base or next(iter(request.seen), None):
            variables[record_variable(request.operation)] = self._extractor.variables(record)
        if request.seen:
            variables["chosen"] = variables["base"] if request.base else None
            variables["seen"] = [self._extractor.variables(each) for each in request.seen]
        return variables

    def _write(self, name: str, **variables: Any) -> WriteResult:
        follow_up = self._follow_up()
        write: model.Write = self._operations[name]
        variables = self._variables(name, **variables)
        reply = first = self._send(write, variables)
        outcome = write_outcome(name, (*write.outcomes, *self._profile.outcomes), reply)

        def ask(key: str, poll: model.Polling, meaning: Callable[..., str], rules: Any) -> tuple[str, Reply]:
            send = partial(self._send, poll, {**variables, "reply": first.data})
            return follow_up.ask(key, poll, send, partial(meaning, f"{name}.{key}", rules))

        try:
            if write.poll and outcome == "pending":
                outcome, reply = ask("poll", write.poll, write_outcome, write.poll.outcomes)
            if write.confirm and outcome == "applied":
                outcome, confirming = ask("confirm", write.confirm, confirmation, write.confirm)
                if outcome == "unknown":
                    detail = self._detail(confirming) if confirming.error else write.confirm.otherwise
                    return WriteResult("unknown", raw=first.raw + follow_up.raw, detail=detail)
        except StillPending as reason:
            return WriteResult("unknown", raw=first.raw + follow_up.raw, detail=str(reason))
        return self._result(name, outcome, reply, first.raw + follow_up.raw, variables)

    def _follow_up(self) -> FollowUp:
        return FollowUp(timeout=self.context.timeout, pace=self._behaviour.pace_seconds)

    def _result(self, name: str, outcome: str, reply: Reply, raw: str, variables: Mapping[str, Any]) -> WriteResult:
        write: model.Write = self._operations[name]
        if outcome == "applied":
            with mapping(name, reply):
                records = self._stored(write, reply, variables)
            if isinstance(write, model.Batch):
                return WriteResult("applied", records=records, raw=raw)
            return WriteResult("applied", next(iter(records), None), raw=raw)
        if outcome == "throttled":
            return WriteResult("failed", raw=raw, detail=self._detail(reply), throttled=True)
        return WriteResult(cast(Outcome, outcome), raw=raw, detail=self._detail(reply))

    def _stored(self, write: model.Write, reply: Reply, variables: Mapping[str, Any]) -> list[Record]:
        """The records that an applied write made: those in its reply, or else those whose ids the profile chose."""
        where = self._profile.record_paths(write)
        if isinstance(write, model.Batch) and write.items:
            return self._extractor.records(where, paths.expect("items", write.items, reply.data, "a list", list))
        if write.item:
            return [self._extractor.record(where, paths.expect("item", write.item, reply.data, "an object", dict))]
        if isinstance(write, model.Add) and write.id:
            return [Record(each["id"], each["text"]) for each in variables.get("writes") or [variables["write"]]]
        return []

    def _detail(self, reply: Reply) -> str:
        return f"HTTP {reply.status}: {reply.text}".removesuffix(": ") if self._profile.http else reply.text

    def _answer(self, name: str, **variables: Any) -> Answer:
        page = self._page(name, self._variables(name, **variables))
        if page.records is None:
            return Answer("", raw=page.reply.raw)
        with mapping(name, page.reply):
            text = paths.expect("text", self._operations[name].text, page.reply.data, "text", str)
        return Answer(text, page.records, raw=page.reply.raw)

    def _listing(self, name: str, **variables: Any) -> Listing:
        paging, pause = self._operations[name].paging, self._behaviour.pace_seconds
        variables = self._variables(name, **variables)

        def fetch(page: Any) -> Page:
            return self._page(name, {**variables, "page": page})

        listing = read_all(name, paging, fetch, pause=pause, timeout=self.context.timeout)
        read = self._operations[name]
        if isinstance(read, model.History) and read.newest_first:
            return replace(listing, records=listing.records[::-1])
        if isinstance(read, model.Retrieve) and read.fetch:
            return self._fetched(
                f"{name}.fetch", read.fetch, self._profile.record_paths(read, read.fetch), listing, variables
            )
        return listing

    def _fetched(
        self, name: str, fetch: model.Fetch, where: Mapping[str, str], listing: Listing, variables: Mapping[str, Any]
    ) -> Listing:
        """Every field but the id comes from one reply, so that no text is paired with another revision's number."""
        deadline = time.monotonic() + self.context.timeout / 2

        def ask(listed: Record) -> tuple[str, Reply]:
            reply = self._send(fetch, {**variables, "record": self._extractor.variables(listed)})
            return step_outcome(name, fetch.outcomes, reply), reply

        records, raws, size = [], [listing.raw], len(listing.raw)
        for listed in listing.records:
            time.sleep(self._behaviour.pace_seconds)
            outcome, reply = waiting_out_throttling(partial(ask, listed), deadline)
            raws.append(reply.raw)
            if (size := size + len(reply.raw)) > MAX_REPLY_BYTES:
                raise AdapterError(f"the listing is past the limit of {MAX_REPLY_BYTES >> 20} MiB")
            if outcome != "empty":  # Otherwise it was deleted after it was listed.
                with mapping(name, reply):
                    item = paths.find("item", fetch.item, reply.data)
                    records.append(self._extractor.record(where, item, id=listed.id))
        return replace(listing, records=records, raw="\n".join(raws))

    def _page(self, name: str, variables: Mapping[str, Any]) -> Page:
        read: model.Read = self._operations[name]
        reply = self._send(read, variables)
        if step_outcome(name, read.outcomes, reply) == "empty":
            return Page(reply, None)
        if not (read.items or read.pattern):
            return Page(reply, [])
        where = self._profile.record_paths(read)
        with mapping(name, reply):
            whole = name in ("records", "records_where")
            items = items_of(read, where, reply.data, reply.text, whole=whole, asked=variables.get("query"))
            if isinstance(read, model.Retrieve) and read.fetch:
                records = self._extractor.previews(where["id"], items)
            else:
                records = self._extractor.records(where, items)
        return Page(reply, records, self._extractor.variables(records[-1])["id"] if records else None)


for _operation in ON_RECORDS:
    if _operation.result:
        setattr(ProfileAdapter, _operation.name, partialmethod(ProfileAdapter._perform, _operation))
