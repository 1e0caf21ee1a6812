"""One step of a program, and the keys that it may have."""

import json
import re
from functools import cached_property
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, StringConstraints, model_validator

from memaccept.contract.operations import ON_RECORDS, OPERATIONS, Operation
from memaccept.gateway.traffic import Fault
from memaccept.inputs.document import Model, Name
from memaccept.workloads.parts.fixture import MAX_RECORDS, Value

MAIN_SCOPE = "main"
EVERYONE, OBSERVER, OPERATOR = "all", "observer", "operator"
MAX_SESSIONS, MAX_WAIT_SECONDS, MAX_MODEL_CALLS = 8, 300, 64
SCOPE_SLOT = re.compile(r"\{scope:([^}]*)\}")
JSON_SLOT = re.compile(r"\{json:(.*)\}", re.DOTALL)
RUN_SLOT = "{run}"

Part = Literal["model", "embedder", "database"]
"""What can fail behind a product."""

_FIRST_NUMBER = 101
_FAULTS = ("cut", "fail", "failing", "fault")
_WITH_A_KEY = {
    ("add", "expires_in"): "add_expiring",
    ("read", "where"): "records_where",
    ("recall", "where"): "recall_where",
}
"""The operations that a step makes by another's name, with one more key."""
CALLS = {
    row.name: row
    for row in ON_RECORDS
    if (row.names_a_record or "write" in row.arguments) and row.name not in _WITH_A_KEY.values()
}
"""The operations that a step makes by their own names, on a fact."""
WRITING = (*(name for name, row in CALLS.items() if row.writes), "delete_where", "remove_scope")
ON_A_FACT = (*CALLS, "read", "recall", "ask")


_FURTHER_KEYS = {  # In the HTTP protocol, neither a resolution nor an append has metadata.
    "add": ("metadata", "count", "repeat", "expires_in"),
    "update": ("metadata", "count", "repeat"),
    "append": ("to",),
}


def _keys_of(operation: Operation) -> tuple[str, ...]:
    keys = ["session", "scope", *operation.more]
    if operation.names_a_record:
        keys += ["id_from", "id_by"]
    if operation.writes:
        keys += _FAULTS
    if "write" in operation.arguments:
        keys += ["value", "token", "actor", "also", "key", "hold"]
    return (*keys, *_FURTHER_KEYS.get(operation.name, ()))


_KEYS: dict[str, tuple[str, ...]] = {
    **{name: _keys_of(row) for name, row in CALLS.items()},
    "read": ("session", "scope", "where"),
    "recall": ("session", "scope", "words", "question", "where"),
    "delete_where": ("session", "scope", *_FAULTS),
    "ask": ("scope",),
    "remove_scope": ("session",),
    "release": (),
    "reopen": (),
    "restart": (),
    "wait": (),
    "batch": _FAULTS,
    "together": (),
    "in_turn": (),
}
"""Each action, and the other keys that go with it."""


def _is_json_if_it_says_so(text: str) -> str:
    if slot := JSON_SLOT.fullmatch(text):
        try:
            json.dumps(json.loads(slot[1]), allow_nan=False)
        except ValueError:
            raise ValueError(f"expected JSON after `json:`, such as true or [1, 2], not {slot[1]}") from None
    return text


SessionName = Annotated[str, StringConstraints(strip_whitespace=True, pattern=r"^\w[\w-]*$", max_length=24)]
# No wildcards or path separators: removing such a scope could reach what the kit didn't make.
SCOPE_NAME = r"^[A-Za-z0-9_-]+([.@][A-Za-z0-9_-]+)*$"
ScopeName = Annotated[str, StringConstraints(strip_whitespace=True, pattern=SCOPE_NAME, max_length=24)]
Labels = Annotated[dict[Value, Annotated[Value, AfterValidator(_is_json_if_it_says_so)]], Field(max_length=20)]


class Step(Model):
    """One action. Those from `add` to `ask` name a fact."""

    session: SessionName | None = None
    """Who does it. Each name is a client in a process of its own. `observer` is the kit's, and only reads."""
    add: Name | None = None
    """Store the fact with `value`, as a new record."""
    update: Name | None = None
    """From what the session last read. A session that hasn't read the fact reads it first."""
    resolve: Name | None = None
    """Select `value`, as an operator, over all that the session last read."""
    delete: Name | None = None
    """Delete the record that the session last read."""
    append: Name | None = None
    """Append this fact with `value` to the record of the fact that `to` names."""
    read: Name | None = None
    """List the scope, and so get a new base for the session's next write."""
    recall: Name | None = None
    """Search the scope by the fact's question, or by `words`."""
    history: Name | None = None
    """Read the history of the record that the session last read."""
    ask: Name | None = None
    """Have a fresh session answer the fact's question."""
    delete_where: Labels | None = Field(default=None, min_length=1)
    """Delete the records whose metadata has all of these values. One of them must have {run} in it."""
    remove_scope: ScopeName | None = None
    """Remove this scope with all that it holds."""
    release: SessionName | None = None
    """Let this session's held model call go on, and wait for its write."""
    reopen: SessionName | None = None
    """Close this session's client, or with `all` every client, and open it again."""
    restart: Literal["server"] | None = None
    """Kill the candidate's server and start it again."""
    wait: float | None = Field(default=None, ge=0, le=MAX_WAIT_SECONDS)
    """Seconds."""
    together: tuple["Step", ...] | None = Field(
        default=None, min_length=2, json_schema_extra={"maxItems": MAX_SESSIONS}
    )
    """Steps that are released at once."""
    in_turn: tuple["Step", ...] | None = Field(default=None, min_length=1)
    """Steps that follow one another with no settling between them, and are read back once."""
    batch: tuple["Step", ...] | None = Field(default=None, min_length=1)
    """Adds of one session to one scope, which are sent as one call."""
    value: Value | None = None
    """What goes into the fact's statement."""
    also: dict[Name, Value] = Field(default_factory=dict, max_length=10)
    """Further facts that the same text states, each with its value."""
    scope: ScopeName = MAIN_SCOPE
    """A name of your own. The kit makes a new scope for each, in every round."""
    metadata: Labels | None = None
    """A value is a text, unless it is written as in {json:true}. In a text, {scope:NAME} stands for that scope's real
    name, {run} for a word that only this run uses, and {n} for the number of one of `count` writes."""
    where: Labels | None = Field(default=None, min_length=1)
    """Read only the records whose metadata has all of these values."""
    to: Name | None = None
    """The fact to whose record `append` adds a line."""
    expires_in: int | None = Field(default=None, ge=1, le=86_400)
    """Seconds after which the candidate is to remove the record. A `wait` that reaches that time waits it out."""
    key: Name | None = None
    """Writes that name the same key are sent under one idempotency key."""
    token: bool = True
    """With false, the text has no unique token, so that it can be sent again exactly."""
    actor: Value | None = None
    """Whom the write names as its author, in place of the session."""
    repeat: Literal["text", "write"] | None = None
    """Send the very `text` that last stated this value, token and all, or that whole `write` with its actor and key."""
    count: int | None = Field(default=None, ge=1, le=MAX_RECORDS)
    """Do it this many times, with a number for {n}: add that many facts, or update from a fresh read each time."""
    words: Value | None = None
    """What to recall by, in place of the fact's question."""
    question: Value | None = None
    """What to ask in place of the fact's question. A candidate that takes only keywords still gets the subject."""
    id_by: Literal["listing", "reply", "recall", "history"] = "listing"
    """Where the session takes the record's id from."""
    cut: Literal["reply", "request"] | None = None
    """Drop the call's reply, or the call itself, on the network."""
    id_from: ScopeName | None = None
    """Name the record that the session read in this other scope."""
    hold: int | None = Field(default=None, ge=1, le=MAX_MODEL_CALLS)
    """Hold the write's model call of this number, counted from 1, while the steps up to its `release` run."""
    fail: int | None = Field(default=None, ge=1, le=MAX_MODEL_CALLS)
    """Make the write's request of this number to what is `failing` fail, through all of its retries."""
    failing: Part = "model"
    """The `model` has all calls through the gateway, and the `embedder` only those for embeddings."""
    fault: Annotated[Fault, BeforeValidator(str, json_schema_input_type=Fault | Literal[500, 429])] | None = None
    """How a model or an embedder fails. A database's connections are cut."""

    @model_validator(mode="after")
    def _is_one_action(self) -> Self:
        actions = [key for key in _KEYS if getattr(self, key) is not None]
        if len(actions) != 1:
            found = f", not {' and '.join(actions)}" if actions else ""
            raise ValueError(f"expected one of {', '.join(_KEYS)} in a step{found}")
        [action] = actions
        if extra := sorted(self.model_fields_set - {action, *_KEYS[action]}):
            raise ValueError(f"expected no `{extra[0]}` with `{action}`")
        for key in ("session", "value", "to", *(CALLS[action].more if action in CALLS else [])):
            if key in _KEYS[action] and getattr(self, key) is None and action != "remove_scope":
                raise ValueError(f"expected a `{key}` with `{action}`")
        return self

    @model_validator(mode="after")
    def _has_keys_that_agree(self) -> Self:
        observer_writes = self.session == OBSERVER and self.action in WRITING
        if observer_writes or re.fullmatch(rf"fresh-\d+|{EVERYONE}", self.session or ""):
            raise ValueError(f"expected another `session` than {self.session}, which is a name of the kit's own")
        if self.repeat == "write" and (self.actor or self.metadata):
            raise ValueError("expected no `actor` or `metadata` with `repeat: write`, which sends the earlier ones")
        if self.count and "{n}" not in (self.value or ""):
            raise ValueError("expected {n} in `value`, so that each of the `count` writes has a value of its own")
        if self.also and (self.count or self.fact in self.also):
            raise ValueError("expected other facts than the step's own under `also`, and no `count`")
        if self.id_from == self.scope:
            raise ValueError("expected `id_from` to be another scope than the step's own")
        if self.failing == "database" and (self.fault or not self.fail):
            raise ValueError("expected `fail` and no `fault` with `failing: database`")
        if self.failing != "database" and bool(self.fail) != bool(self.fault):
            raise ValueError("expected `fail` and `fault` together")
        if self.failing == "embedder" and not self.fail:
            raise ValueError("expected `fail` and `fault` with `failing: embedder`")
        if sum(map(bool, (self.count, self.hold, self.fail, self.cut))) > 1:
            raise ValueError("expected only one of `count`, `hold`, `fail` and `cut`")
        if self.words and self.question:
            raise ValueError("expected either `words` or `question`")
        if self.expires_in and (self.repeat or not self.token):
            raise ValueError("expected a new text with `expires_in`, so neither `repeat` nor `token: false`")
        return self

    @model_validator(mode="after")
    def _has_a_filter_that_is_safe(self) -> Self:
        values = list((self.where or self.delete_where or {}).values())
        if any(re.match(r"\{json:\s*(null|\[|\{)", value) for value in values):
            raise ValueError("expected only texts, numbers and booleans in a filter")
        if self.delete_where and not any(RUN_SLOT in value for value in values):
            raise ValueError("expected {run} in one value of `delete_where`, so that it can match no one else's record")
        return self

    @model_validator(mode="after")
    def _has_members_that_fit(self) -> Self:
        if any(step.count or step.hold or step.fail or step.cut or not step.is_a_call for step in self.group):
            raise ValueError(f"expected only single reads and writes in `{self.action}`")
        adds = self.batch or ()
        if not all(step.add and not (step.hold or step.fail or step.cut or step.expires_in) for step in adds):
            raise ValueError("expected only plain adds in `batch`")
        if len({(step.session, step.scope) for step in adds}) > 1:
            raise ValueError("expected one `session` and one `scope` in a `batch`")
        return self

    @cached_property
    def action(self) -> str:
        return next(key for key in _KEYS if getattr(self, key) is not None)

    @property
    def fact(self) -> str:
        return getattr(self, self.action) if self.action in ON_A_FACT else ""

    @property
    def operation(self) -> Operation | None:
        """The one that it calls, where that is known before it runs."""
        with_a_key = (
            name for (action, key), name in _WITH_A_KEY.items() if action == self.action and getattr(self, key)
        )
        return OPERATIONS.get("clear" if self.remove_scope else next(with_a_key, self.action))

    @property
    def record(self) -> str:
        """The fact whose record it names, if it names one."""
        return self.to or self.fact

    @property
    def values(self) -> dict[str, str]:
        """By fact, what its text states."""
        return {self.fact: self.value, **self.also} if self.value else {}

    @property
    def is_a_call(self) -> bool:
        """Whether it is a session's read or write."""
        return "session" in _KEYS[self.action] or bool(self.batch)

    @property
    def group(self) -> tuple["Step", ...]:
        return self.together or self.in_turn or ()

    @property
    def members(self) -> tuple["Step", ...]:
        """The steps of its group, or else itself."""
        return self.group or (self,)

    @property
    def singles(self) -> list["Step"]:
        """Its members, with the adds of each batch in that batch's place."""
        return [each for member in self.members for each in member.batch or [member]]

    @property
    def writes(self) -> bool:
        return any(step.action in WRITING for step in self.singles)

    @property
    def numbers(self) -> list[str]:
        """What {n} stands for, each time."""
        return [str(_FIRST_NUMBER + n) for n in range(self.count or 0)]

    @property
    def scopes(self) -> list[str]:
        if not (self.is_a_call or self.ask):
            return []
        labels = self.metadata or self.where or self.delete_where or {}
        named = [name for text in labels.values() for name in SCOPE_SLOT.findall(text)]
        return [self.remove_scope or self.scope, *filter(None, [self.id_from]), *named]
