"""What a profile may say. `validation` checks what depends on more than one key."""

from typing import Annotated, Any, Literal

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    StringConstraints,
    ValidationInfo,
    WithJsonSchema,
    field_validator,
)

from memaccept.candidates.profiles.paths import valid_path, valid_pattern
from memaccept.candidates.stated_claim import StatedClaim
from memaccept.inputs.document import Format1, Model, Name, Plain, Text

Path = Annotated[Text, AfterValidator(valid_path)]
Pattern = Annotated[str, StringConstraints(min_length=1), AfterValidator(valid_pattern)]
Template = Annotated[str, WithJsonSchema({"type": ["string", "number", "boolean"]})]
Seconds = Annotated[float, Field(gt=0, le=3600)]
Statuses = Annotated[
    tuple[str, ...],
    BeforeValidator(lambda value: [value] if isinstance(value, str) else value),
    WithJsonSchema({"type": ["array", "integer", "string"], "items": {"type": ["integer", "string"]}}),
]


class Overriding(Model):
    """A part that may build on another, through `<<`, a variant or the profile's own `record`."""

    @field_validator("*", mode="before")
    @classmethod
    def _unset_by_null(cls, value: Any, info: ValidationInfo) -> Any:
        if not (isinstance(value, Plain) and value.lower() in ("null", "~")):
            return value
        field = cls.model_fields[str(info.field_name)]
        if field.is_required():
            raise ValueError("this key is required, so `null` can't unset it")
        return field.get_default(call_default_factory=True)


class Option(Model):
    """A key of `--adapter-option`. With no default, and nothing in `env`, it is required."""

    default: Template | None = None
    """The value when none is given."""
    env: Text | None = None
    """An environment variable that is read before `default`."""
    secret: bool | None = None
    """Keep the value out of all output. Always on for a name such as `token`, and on by default with `env`."""
    choices: tuple[Template, ...] = ()
    """The only values allowed."""


class Tool(Model):
    tool: Text
    """The tool's name."""
    arguments: dict[str, Any] = Field(default_factory=dict)
    """Its arguments, with templates."""


class Http(Model):
    url: Text | None = None
    """The default of the option `url`. Without it the option is required."""
    headers: dict[str, Template] = Field(default_factory=dict)
    """Sent with every request."""


class Mcp(Http):
    command: tuple[Template, ...] = ()
    """A stdio server's program and arguments. Without it the server is reached over streamable HTTP, at `url`.

    Each session has a server of its own, which ends with the run. If `command`, `env` or `cwd` uses `scope` or `folder`
    (a scratch folder for the scope), each scope gets a new server.
    """
    install: Text | None = None
    """The command that installs the program, quoted when it isn't found. The kit never runs it."""
    env: dict[str, Template] = Field(default_factory=dict)
    """A stdio server's environment. It inherits only HOME, PATH and the like."""
    cwd: Text | None = None
    """A stdio server's working folder."""
    warm_up: Tool | None = None
    """A harmless call, made on connecting, that has to succeed. A broken install can still shake hands."""


class Embeddings(Model):
    """An OpenAI-compatible endpoint. Its templates can use only `options`."""

    url: Text
    """The base URL, ending in /v1."""
    model: Text
    """The model's name."""
    headers: dict[str, Template] = Field(default_factory=dict)
    """Sent to this endpoint alone."""


class Claim(StatedClaim):
    """Something that the vendor promises or disclaims. It tells a bug from a gap, and never changes a verdict."""

    only_if: Template | None = None
    """A template that gives true or false, for a claim that holds only for some options or releases."""


class Candidate(Overriding):
    """What the integration's owner states about the product. Every value but a claim may be a template.

    The times, flags and `max_text_characters` can use only `options`. The others can also use `reply` (the reply to
    `describe`) and, with MCP, `server.name`, `server.version` and `server.major`.
    """

    name: Template | None = None
    """Default: the profile's name."""
    version: Template | None = None
    """Default: what an MCP server states, else `unstated`. Some servers state a wrong one, so consider an option."""
    storage: Template | None = None
    """How the product stores a fact."""
    conflict_rule: Template | None = None
    """What the product does with rival writes."""
    rule: Template | None = None
    """`last-write-wins`, `first-write-wins` or `actor-ranking`, where the product states one."""
    settle_seconds: Template | None = None
    """How long an acknowledged write may take to show."""
    pace_seconds: Template | None = None
    """The least time between calls, pages and polls. The writes of one race still go together."""
    rewrites_text: Template | None = None
    """Whether the product stores its own wording."""
    recall_ignores_query: Template | None = None
    """Whether `recall` lists the scope and searches for nothing."""
    takes_keys: Template | None = None
    """Whether the product is sent `write.key` as an idempotency key, which has to hold within its scope."""
    max_text_characters: Template | None = None
    """The longest text that the vendor documents. The report shows it, and the kit's long texts stay under it."""
    limits: tuple[Template, ...] = ()
    """What the report should say was not established."""
    claims: tuple[Claim, ...] = ()
    """What the vendor promises and disclaims."""
    isolated_by_adapter: Template | None = None
    """Where the product has no scopes, how the profile makes them. It completes "The adapter provides this, by ...".

    A profile whose stdio server starts anew for each scope says so by itself.
    """


class RecordPaths(Overriding):
    """Where a record's fields are in one item. Leave out what the product doesn't expose."""

    id: Path | None = None
    """Required, here or in the operation."""
    text: Path | None = None
    """Required, here or in the operation."""
    revision: Path | None = None
    """What an update sends back as its precondition."""
    status: Path | None = None
    """Has to give `current`, `disputed`, `superseded` or null."""
    actor: Path | None = None
    """Who wrote it."""
    based_on: Path | None = None
    """The revision that it was written over."""
    metadata: Path | None = None
    """Has to give an object or null."""


class Conditions(Model):
    status: Statuses = ()
    """One or more HTTP statuses, such as 409 or 2xx."""
    error: bool | None = None
    """An MCP result's error flag. Over HTTP: whether the status is not 2xx."""
    matches: Pattern | None = None
    """A regular expression that is found in the reply's text. `^` and `$` match at each line."""
    where: Path | None = None
    """A path that gives a true value."""


class WriteRule(Conditions):
    then: Literal["applied", "conflict", "failed", "throttled", "unknown", "pending", "not-offered"]
    """What a reply means if it meets all of the rule's conditions."""


class ReadRule(Conditions):
    then: Literal["ok", "empty", "unavailable", "not-offered"]
    """What a reply means if it meets all of the rule's conditions."""


class ClearRule(Conditions):
    then: Literal["ok", "empty", "unavailable", "pending", "not-offered"]
    """What a reply means if it meets all of the rule's conditions."""


Rule = WriteRule | ReadRule | ClearRule


class Request(Overriding):
    request: Text | None = None
    """HTTP: the method and the path after the base URL, such as `GET /notes/{{ scope }}`."""
    query: dict[str, Template] = Field(default_factory=dict)
    """HTTP: query parameters."""
    query_from: Text | None = None
    """HTTP: a template that gives an object of more query parameters, such as `{{ where }}`."""
    headers: dict[str, Template] = Field(default_factory=dict)
    """HTTP: more headers."""
    body: Any = None
    """HTTP: data that is sent as JSON."""
    tool: Text | None = None
    """MCP: the tool's name."""
    arguments: dict[str, Any] = Field(default_factory=dict)
    """MCP: the tool's arguments."""
    structured: bool = False
    """MCP: paths read the structured content, and not the text."""


class Step(Request):
    outcomes: tuple[ReadRule, ...] = ()
    """Tried in order. With no match, only a successful reply will do."""


class Setup(Step):
    keep: dict[str, Path] = Field(default_factory=dict)
    """Values from the reply, which later templates read as `shared.NAME`."""


class CreateScope(Step):
    scope: Path | None = None
    """The id that the server gave the scope. Later templates read it as `scope`, and the kit's name as `scope_name`."""


class Polling(Request):
    every_seconds: Seconds = 1.0
    """The pause before each request."""
    first_seconds: Seconds | None = None
    """A shorter pause to start with. It doubles until it reaches `every_seconds`."""
    deadline_seconds: Seconds = 600.0
    """Polling gives up after this long, or just short of `--mem-timeout`."""


class ClearPoll(Polling):
    outcomes: tuple[ClearRule, ...] = Field(min_length=1)
    """Tried in order on each reply. `pending` asks again."""


class Clear(Request):
    outcomes: tuple[ClearRule, ...] = ()
    """Tried in order. With no match, only a successful reply will do."""
    poll: ClearPoll | None = None
    """How to follow up a `pending` removal. Its templates read the removal's reply as `reply`."""
    remove_folder: bool = False
    """Instead of a request: stop the scope's stdio server and delete its `folder`."""


class Poll(Polling):
    outcomes: tuple[WriteRule, ...] = Field(min_length=1)
    """Tried in order on each reply. `pending` asks again."""


class Confirm(Polling):
    first_seconds: Seconds | None = 0.001
    """The pause before the request, which is made again only if it is throttled or lost."""
    where: Path
    """Gives a true value if the write made something that `records` lists."""
    otherwise: Text
    """Why it may not have. The write's outcome is then `unknown`, with this reason."""


class Write(Request):
    outcomes: tuple[WriteRule, ...] = ()
    """Tried in order, before the profile's own `outcomes`."""
    poll: Poll | None = None
    """How to follow up a `pending` write. Its templates read the write's reply as `reply`."""
    confirm: Confirm | None = None
    """One more request after an applied write, for a product that may keep a text where `records` doesn't look."""
    item: Path | None = None
    """Where the stored record is in the last reply to the write or its poll, if it is there."""
    record: RecordPaths = RecordPaths()
    """Paths that differ from the profile's own `record`."""


class Add(Write):
    id: Text | None = None
    """For a product whose client chooses the ids: a template, with `write.key`. Requests read it as `write.id`."""


class Batch(Add):
    each: Any = None
    """Data that is filled in for every `write`, with its `embedding`. The request reads the list as `each`."""
    items: Path | None = None
    """Where the stored records are in the last reply, in the order of `writes`, if they are there."""


class Filtered(Overriding):
    each: Any = None
    """Data that is filled in for every `key` and `value` of `where`. The request reads the list as `each`."""


class FilteredWrite(Write, Filtered):
    """A deletion of the records that match `where`."""


class Paging(Overriding):
    by: Literal["none", "token", "number", "offset", "last-id"]
    """What the variable `page` holds after the first request: the value at `next`, the next page's number, the count
    of records so far, or the last record's id. The last three end with an empty page, unless `more` or `total` ends
    them sooner. `none` states that one reply holds everything.
    """
    next: Path | None = None
    """For `token`: the next page's token. Null or empty text ends the listing."""
    first: int | None = None
    """For `number`: the number of the first page."""
    more: Path | None = None
    """Gives a true value while there are more pages."""
    total: Path | None = None
    """The number of records in all. A listing with fewer is incomplete."""
    limit: int | None = Field(default=None, gt=0)
    """For `none`: the most that one reply holds. A reply this long is incomplete."""


class Read(Step):
    items: Path | None = None
    """The list of records in the reply; with `pattern`, the text that holds them."""
    pattern: Pattern | None = None
    """For prose: each match is one item, made of the named groups."""
    skip: Pattern | None = None
    """For prose: the text that is no record. Anything else left over is an error."""
    record: RecordPaths = RecordPaths()
    """Paths that differ from the profile's own `record`."""
    paging: Paging | None = None
    """How the listing ends. Without it a listing is never complete."""


class Fetch(Step):
    """One more request for each listed record, which its templates know as `record.id`."""

    item: Path = "@"
    """Where the record is in the reply."""
    record: RecordPaths = RecordPaths()
    """Paths that differ from those of the operation. They read this reply, apart from `id`, which is the listed one."""


class Retrieve(Read):
    fetch: Fetch | None = None
    """For a list that gives only ids or previews: how to get each whole record."""


class FilteredRead(Retrieve, Filtered):
    """A listing or a recall of the records that match `where`."""


class History(Read):
    newest_first: bool = False
    """The product lists the latest revision first."""


class Ask(Read):
    text: Path
    """The product's answer."""


class Operations(Overriding):
    """One request each. Leave out what the product lacks; `add` and `recall` are always required.

    Every request can use `options`, `shared`, `prefix` (random for the run), `workdir` (a scratch folder) and `nonce`
    (a new UUID). All but `setup`, `teardown` and `describe` can use `scope`.

    `write` has `text`, `actor`, `metadata` (null means to keep what is stored) and `key` (an idempotency key).
    `base`, `record` and `chosen` come from the session's own read, and have the keys that are listed under `record`.
    `query` has `question`, and `keywords` for a search that can't take a question.
    `writes` is a list of what `write` is, and `where` is an object of texts, numbers and booleans.
    """

    setup: Setup | None = None
    """Once, before any session."""
    teardown: Step | None = None
    """Once, after every session."""
    describe: Step | None = None
    """Its reply is `reply` in the templates of `candidate`."""
    create_scope: CreateScope | None = None
    """Make a scope ahead of its first write."""
    add: Add | None = None
    """Store `write` as a new fact."""
    update: Write | None = None
    """Correct `base`, which this session read earlier, to `write`."""
    resolve: Write | None = None
    """Supersede the rivals in `seen` by `write`. `chosen` may be null; `base` is `chosen`, or else the first seen."""
    delete: Write | None = None
    """Forget `record`."""
    records: Retrieve | None = None
    """List all that is in the scope."""
    history: History | None = None
    """List every revision of `record`."""
    recall: Retrieve | None = None
    """Retrieve what an agent would be given for `query`."""
    answer: Ask | None = None
    """Get the product's own answer to `query`."""
    batch: Batch | None = None
    """Store each of `writes` as a new fact."""
    append: Write | None = None
    """Make the text of `base` its old one, a line break and `write.text`, with no check of its revision."""
    add_expiring: Add | None = None
    """Store `write` as a new fact that the product removes after `expires_in` seconds."""
    records_where: FilteredRead | None = None
    """List the records whose metadata has every key of `where`, with exactly that value."""
    recall_where: FilteredRead | None = None
    """Recall for `query` among the records that match `where`."""
    delete_where: FilteredWrite | None = None
    """Forget the records that match `where`."""
    clear: Clear | None = None
    """Remove the scope and all that is in it."""


class Variant(Model):
    candidate: Candidate = Candidate()
    """Statements that replace the profile's own. `null` withdraws one."""
    operations: Operations = Operations()
    """Operations that replace the profile's own. `null` withdraws an optional one."""


class Profile(Model):
    """An adapter for an HTTP API or an MCP server, as a mapping.

    A template has at most 2,000 characters and 80 terms, and none of `* / % **`. Its tests are `defined` and `none`.
    Its filters are `default`, `first`, `float`, `int`, `join`, `last`, `length`, `lower`, `map`, `string`, `tojson`,
    `trim`, `upper`, `merge` (of objects, or of a list of them; null counts as empty), `uuid` (the same UUID for the
    same value) and `words` (splits a command line).
    """

    kind: Literal["profile"]
    format: Format1
    name: Name
    """The candidate's name, unless `candidate` gives another."""
    summary: Text | None = None
    """One line for `memaccept adapters`."""
    caveats: tuple[Text, ...] = ()
    """Limits that hold for every run of this profile."""
    call_seconds: Seconds = 30.0
    """The limit on one call, unless the user gives `--mem-timeout`."""
    startup_seconds: Seconds = 60.0
    """The limit on set-up and on connecting."""
    single_client: bool = False
    """The product admits one client at a time, so the sessions are threads on one connection."""
    options: dict[str, Option] = Field(default_factory=dict)
    """The keys of `--adapter-option`. Templates read them as `options.NAME`."""
    model_options: dict[str, str] = Field(default_factory=dict)
    """The options that turn the product's model on, for a run that names the model suite or an upstream."""
    http: Http | None = None
    """For an HTTP API."""
    mcp: Mcp | None = None
    """For an MCP server."""
    embeddings: Embeddings | None = None
    """For a product whose client supplies the vectors. Requests read one as `embedding`."""
    candidate: Candidate = Candidate()
    """What the report prints about the product."""
    record: RecordPaths = RecordPaths()
    """Where a record's fields are, in every operation."""
    outcomes: tuple[WriteRule, ...] = ()
    """What the reply to any write means, tried in order after the operation's own rules."""
    operations: Operations
    """The requests."""
    variants: dict[str, Variant] = Field(default_factory=dict)
    """Chosen with the option `variant`. The first is the default."""

    def varied(self, name: str | None) -> "Profile":
        """The profile with one variant's keys in place of its own."""
        if name is None:
            return self
        variant = self.variants[name]
        return self.model_copy(
            update={
                "candidate": self.candidate.model_copy(update=stated(variant.candidate)),
                "operations": self.operations.model_copy(update=stated(variant.operations)),
            }
        )

    def record_paths(self, *parts: Read | Write | Fetch) -> dict[str, str]:
        """The profile's own paths, with those of each part in turn in their place."""
        record = self.record
        for part in parts:
            record = record.model_copy(update=stated(part.record))
        return given(record)


def stated(model: Model) -> dict[str, Any]:
    """The keys that the file names, in the model's order. One that `null` unsets has its default."""
    return {key: value for key, value in model if key in model.model_fields_set}


def given(model: Model) -> dict[str, Any]:
    """The keys that the file gives a value, in the model's order."""
    return {key: value for key, value in stated(model).items() if value is not None}
