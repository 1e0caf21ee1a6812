"""From probes to the program that carries them out. It is one that a user could have written."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from memaccept.contract.records import RESERVED_KEYS
from memaccept.evidence.facts import Fact
from memaccept.explore.dimensions import ADDING, FILTERING, THRONG, Probe
from memaccept.explore.generating import StepData
from memaccept.workloads.parts.program_file import MAX_FACTS, ProgramFile
from memaccept.workloads.parts.step import EVERYONE, OBSERVER, RUN_SLOT, Step

CROWD = 300
THRONG_OF = ("Parcel", "Packet", "Pallet", "Barrel")
"""A crowd of each. Any other crowd is of the first alone."""
CONTROL = Fact(
    "beacon", ("Odile",), "The warden of the Beacon tower is {value}.", "Beacon", "warden of the Beacon tower"
)
"""A plain fact in the other scope. Where recall finds this one, it has to find the others."""
_LONG, _LONG_IN_A_CROWD = 100_000, 9_000
"""Characters. Each listing of a crowd has all of its long texts."""
_CLOSER_HITS = 55
_AN_HOUR = 3600

_SCOPES = {
    "plain": ("north", "south"),
    "hyphens": ("a_b", "a-b"),
    "dots": ("a.b", "a-b"),
    "at signs": ("a@b", "a-b"),
    "case": ("acme", "ACME"),
    "prefix": ("acme", "acme-corp"),
}
_QUESTIONS = {
    "plain": "{}",
    "punctuation": """{}: "who's it" (a/b, c@d; 50% = #1 & $2) [x] <y> ~z\\ | *?!""",
    "reserved words": "NOT {} AND NEAR OR",
}
_METADATA: dict[str, dict[str, str]] = {
    "texts": {"team": "north", "source": "the shift's log, page 4"},
    "signs": {"doc.type": "a_b%", "Team-Name": "Zoë's 仓库", "page": "4"},
    "scalars": {"approved": "{json:true}", "floor": "{json:1}", "share": "{json:0.25}", "serial": "007"},
    "empty values": {"archived": "{json:false}", "visits": "{json:0}", "note": '{json:""}'},
    "nested": {
        "team": "north",
        "owner": "{json:null}",
        "tags": '{json:["a", 1, 9007199254740993]}',
        "place": '{json:{"rows": []}}',
    },
    "reserved keys": {key: f"own {key}" for key in RESERVED_KEYS},
}
_NEARLY = {
    "north": ("northern", "North"),
    "a_b%": ("a-b-",),
    "Zoë's 仓库": ("Zoë's 面包",),
    "4": ("{json:4}",),
    "{json:true}": ("{json:false}", "{json:1}", "true"),
    "{json:1}": ("{json:10}", "1"),
    "{json:0.25}": ("{json:0.251}",),
    "{json:false}": ("{json:true}", "{json:0}"),
    "{json:0}": ("{json:7}",),
    '{json:""}': ("x",),
}
"""For a value in a filter, those that must not match it."""
_CUTS = {"lost reply": "reply", "lost request": "request"}


@dataclass(frozen=True)
class Material:
    """What programs are made of."""

    facts: Mapping[str, Sequence[Fact]]
    """By kind of text, a fact with three values for each place in a program."""
    has_batches: bool
    crowd_filters: Sequence[str]
    """Of `read` and `delete_where`, those that can take a filter."""
    requests_to_fail: Mapping[tuple[str, str], int] = field(default_factory=dict)
    """By what fails behind the product and the operation, the number of the request at which it does."""

    def loading(self, adds: StepData) -> StepData:
        return {"batch": [adds]} if self.has_batches else adds


def fact_of(probe: Probe, place: int, material: Material) -> Fact:
    return material.facts.get(probe.text, material.facts["plain"])[place]


def is_the_step_of(step: Step, probe: Probe, place: int, material: Material) -> bool:
    """Whether a write names the probe's record, or has its filter."""
    if step.delete_where:
        return step.delete_where.get("case") == _case_label(place)
    return any(each.record == fact_of(probe, place, material).name for each in step.singles)


def _case_label(place: int) -> str:
    return f"{RUN_SLOT} case {place}"


def program_of(probes: Sequence[Probe], material: Material) -> dict[str, Any]:
    """A fixture's file, as data."""
    here, there = _SCOPES[probes[0].scope]
    facts = {CONTROL.name: _wording(CONTROL)}
    parts = [_Part(probe, place, material, facts) for place, probe in enumerate(probes)]
    control: StepData = {"session": OBSERVER, "recall": CONTROL.name, "scope": there}
    steps: list[StepData] = [
        {"session": "B", "add": CONTROL.name, "value": CONTROL.initial, "scope": there},
        control,
        control | {"question": CONTROL.sentence(CONTROL.initial).rstrip(".")},
        *_stored([part for part in parts if part.probe.company != "older records"]),
    ]
    is_crowded = any(probe.company != "alone" for probe in probes)
    if is_crowded:
        for thing in THRONG_OF if probes[0].company == THRONG else THRONG_OF[:1]:
            name, subject = thing.lower(), f"{thing} {{n}}"
            facts[name] = {"subject": subject, "statement": f"{subject}'s place is {{value}}.", "question": subject}
            crowd = {"session": "B", "add": name, "value": "locker{n}", "count": CROWD, "scope": here}
            steps.append(material.loading(crowd | {"metadata": {"shelf": RUN_SLOT, "row": "row {n}"}}))
        steps += _stored([part for part in parts if part.probe.company == "older records"])
        steps += [step for part in parts if part.probe.company == "newer records" for step in part.recalls()]
        if "read" in material.crowd_filters:
            steps.append({"session": OBSERVER, "read": CONTROL.name, "scope": here, "where": {"shelf": RUN_SLOT}})
    last = [part for part in parts if part.probe.operation == "remove the scope"]
    steps += _carried_out([part for part in parts if part not in last])
    if is_crowded and "delete_where" in material.crowd_filters:
        steps.append({"session": "B", "delete_where": {"shelf": RUN_SLOT}, "scope": here})
    steps += _carried_out(last)
    return ProgramFile.as_data("generated", facts, steps) | {"read_back": ["listing", "history"], "ask_at_end": False}


def _carried_out(parts: Sequence["_Part"]) -> Iterator[StepData]:
    """All that are about a restart share one. An expiry comes last before it, so that it is still due."""
    restarting = [part for part in parts if part.probe.fault == "restart"]
    for part in sorted(restarting, key=lambda part: part.probe.operation == "expiry"):
        yield from part.steps()
    if restarting:
        yield {"restart": "server"}
    for part in sorted(restarting, key=lambda part: part.probe.operation != "expiry"):
        yield from part.afterwards()
    # After a lost call no listing is sure any more, so those come late.
    for part in sorted((part for part in parts if part not in restarting), key=lambda part: part.probe.is_cut):
        yield from part.steps()
        yield from part.afterwards()


def _wording(fact: Fact) -> dict[str, Any]:
    return {"subject": fact.subject, "statement": fact.statement, "question": fact.question}


def _stored(parts: Sequence["_Part"]) -> list[StepData]:
    """All that has to be there before their operations, and the recalls that show how it is found then."""
    adds = [step for part in parts for step in part.before]
    return [{"in_turn": adds}, *(step for part in parts for step in part.recalls() if part.is_stored)] if adds else []


class _Part:
    """One probe's steps. It adds the facts that they name to the program's."""

    def __init__(self, probe: Probe, place: int, material: Material, facts: dict[str, dict[str, Any]]) -> None:
        self.probe = probe
        self.is_stored = probe.operation not in ADDING
        self._place = place
        self._material = material
        self._facts = facts
        self._fact = fact_of(probe, place, material)
        scopes = _SCOPES[probe.scope]
        self._scope, self._other_scope = reversed(scopes) if probe.company == "a crowd elsewhere" else scopes
        self._labels = dict(_METADATA.get(probe.metadata, {}))
        if probe.metadata == "reserved keys":
            self._labels["user_id"] = f"{{scope:{self._other_scope}}}"
        self._where: dict[str, str] = {}
        if probe.operation in FILTERING:
            self._where = {key: value for key, value in self._labels.items() if value in _NEARLY}
            self._where["case"] = self._labels["case"] = _case_label(place)
        facts[self._fact.name] = _wording(self._fact) | self._filler()
        self.before = list(self._before())

    def _filler(self) -> dict[str, Any]:
        if not self.probe.text.startswith("long"):
            return {}
        size = _LONG if self.probe.company == "alone" else _LONG_IN_A_CROWD
        return {"filler": size, "filler_follows": self.probe.text.endswith("first")}

    def _step(self, action: str, session: str = "A", **more: Any) -> StepData:
        return {"session": session, action: self._fact.name, "scope": self._scope, **more}

    def _add(self, session: str = "A", **more: Any) -> StepData:
        labels = {"metadata": self._labels} if self._labels else {}
        return self._step("add", session, value=self._fact.initial, **labels, **more)

    def _another(self, action: str = "add", session: str = "A", **more: Any) -> StepData:
        """A step that stores a small fact of its own."""
        number = 700 + len(self._facts)
        name, subject = f"crate-{number}", f"Crate {number}"
        self._facts[name] = {"subject": subject, "statement": f"{subject}'s load is {{value}}.", "question": subject}
        return {"session": session, action: name, "value": f"lot{number}", "scope": self._scope} | more

    def _before(self) -> Iterator[StepData]:
        if self.probe.operation == "update the metadata":  # The update changes each value, and leaves one key out.
            yield self._add() | {"metadata": dict.fromkeys([*self._labels, "draft"], "at first")}
        elif self.is_stored:
            yield self._add()
        for labels in self._near_misses():
            yield self._another(metadata=labels)
        if self.probe.operation == "add under a used key":
            yield self._another(scope=self._other_scope, key=f"key-{self._place}")

    def _near_misses(self) -> Iterator[dict[str, str]]:
        """Each fails just one of the filter's conditions: by its value, or for lack of the key."""
        for key, value in self._where.items():
            first, *others = (self._labels | {key: each} for each in _NEARLY.get(value, [f"{value}0"]))
            if len(self._facts) < MAX_FACTS // 3:
                yield {each: label for each, label in self._labels.items() if each != key}
                yield from others
            yield first

    def recalls(self) -> list[StepData]:
        plain = self._step("recall", OBSERVER)
        if self.probe.question == "plain":
            return [plain]
        return [plain, plain | {"question": _QUESTIONS[self.probe.question].format(self._fact.question)}]

    def steps(self) -> Iterator[StepData]:
        probe = self.probe
        *lead_up, step = self._operation()
        if probe.id != "listing":
            step["id_by"] = probe.id
        if probe.failing:
            step |= self._failure()
        elif probe.is_cut:
            step["cut"] = _CUTS[probe.fault]
        if probe.overlap == "on the record":
            lead_up.append(self._step("read", "B"))
        yield from lead_up
        yield step if probe.overlap == "none" else {"together": [step, self._rival()]}
        if probe.fault == "reopening":
            yield {"reopen": EVERYONE}

    def _failure(self) -> StepData:
        part = self.probe.failing
        keys = {"fail": self._material.requests_to_fail.get((part, self.probe.operation), 1), "failing": part}
        return keys | {"fault": "500"} if part == "embedder" else keys

    def afterwards(self) -> Iterator[StepData]:
        """The reads that show what the operation and its fault came to."""
        probe = self.probe
        yield from self.recalls()
        if probe.operation == "filtered recall":  # The filter has to hold a record back that was found just before.
            near_miss = self._step("recall", OBSERVER) | {"recall": self.before[-1]["add"]}
            yield from (near_miss, near_miss | {"where": self._where})
        if probe.operation == "filtered recall" and probe.company != "alone":
            yield from self._among_closer_hits(self._scope)
        if probe.operation in ("add", "add again") and probe.company == "a crowd elsewhere":
            yield from self._among_closer_hits(self._other_scope)
        if probe.operation == "expiry":
            yield {"wait": 1}
            yield from self.recalls()

    def _among_closer_hits(self, scope: str) -> Iterator[StepData]:
        """A search finds nothing if it takes its best few first, and only then applies a filter, deletion or scope."""
        name, question = f"memo-{self._place}", f"memo {self._fact.subject}"  # No word of another probe's question.
        self._facts[name] = {
            "subject": "Memo {n}",
            "statement": f"Memo {{n}} ({question}) is {{value}}.",
            "question": name,
        }
        labels = {"memos": f"{RUN_SLOT} {self._place}"}
        memos: StepData = {"session": "B", "add": name, "value": f"m{self._place}x{{n}}", "scope": scope}
        memos |= {"count": _CLOSER_HITS, "metadata": labels}
        recall = self._step("recall", OBSERVER, question=question)
        yield from (recall, self._material.loading(memos), recall | ({"where": self._where} if self._where else {}))
        if self._where and "delete_where" in self._material.crowd_filters:
            yield from ({"session": "B", "delete_where": labels, "scope": scope}, recall)

    def _operation(self) -> list[StepData]:
        """The last of these steps is the one that the probe is about."""
        _, second, third = self._fact.values
        read, update = self._step("read"), self._step("update", value=second)
        match self.probe.operation:
            case "add":
                return [self._add()]
            case "add again":
                return [self._add(repeat="text")]
            case "add under a used key":
                return [self._add(key=f"key-{self._place}")]
            case "batch":
                return [{"batch": [self._another(), self._add(), self._another(metadata={"source": "the last one"})]}]
            case "expiry":
                return [self._another(expires_in=_AN_HOUR), self._add(expires_in=1)]
            case "update":
                return [read, update]
            case "update the metadata":
                return [read, update | {"metadata": self._labels}]
            case "update sent again":
                later = [self._step("read", "B"), self._step("update", "B", value=third)]
                return [read, update, *later, update | {"repeat": "write"}]
            case "resolve":
                return [read, self._step("resolve", value=second)]
            case "append":
                return [read, self._another("append", to=self._fact.name)]
            case "delete" | "history":
                return [read, self._step(self.probe.operation)]
            case "answer":
                return [{"ask": self._fact.name, "scope": self._scope}]
            case "filtered listing":
                return [self._step("read", where=self._where)]
            case "filtered recall":
                return [self._step("recall", where=self._where)]
            case "filtered deletion":
                return [{"session": "A", "delete_where": self._where, "scope": self._scope}]
            case _:
                return [{"session": "A", "remove_scope": self._scope}]

    def _rival(self) -> StepData:
        """What a second session does at the same moment."""
        if self.probe.overlap != "on the record":
            is_here = self.probe.overlap == "in the scope"
            return self._another(session="B", scope=self._scope if is_here else self._other_scope)
        if self.probe.operation == "append":
            return self._another("append", "B", to=self._fact.name)
        if self.probe.operation == "add again":
            return self._add("B", repeat="text")
        return self._step("update", "B", value=self._fact.values[2])
