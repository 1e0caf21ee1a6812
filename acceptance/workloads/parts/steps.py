"""Steps that the interpreter and the workloads in Python share. Each returns nothing where the round can't go on."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from secrets import token_hex

from memaccept.contract import Record
from memaccept.evidence.events import Call
from memaccept.evidence.facts import Fact, FactText, fold, names, token_of, without_token
from memaccept.harness.pool import Order
from memaccept.harness.rounds import Round
from memaccept.harness.run import Harness
from memaccept.harness.sessions import Session

_MAX_HISTORIES = 8


def lacks(round_: Round, *operations: str) -> bool:
    """Whether the round can't be tried for want of one of these operations. That is noted as the reason."""
    for operation in operations:
        if not round_.can(operation):
            round_.note("untestable", lacking=operation)
            return True
    return False


def find(round_: Round, listing: Call, stated: FactText, fact: Fact | None = None) -> Record | None:
    """The standing record that holds a text. `fact` has that fact's other values, which a rewritten text may name."""
    wording = fact or Fact("", (stated.value,), without_token(stated.text).replace(stated.value, "{value}"))
    standing = [record for record in listing.records if record.live]
    if exact := next((record for record in standing if record.text == stated.text), None):
        return exact
    if round_.description.rewrites_text:
        stating = [record for record in standing if wording.mentions(record.text).stated == stated.value]
        return min(stating, key=lambda record: wording.mentions(record.text).looks_back, default=None)
    token = token_of(stated.text)
    return next((record for record in standing if token and token_of(record.text) == token), None)


def standing(fact: Fact, listing: Call) -> list[Record]:
    """The records that state a value of the fact, and are not superseded."""
    return [record for record in listing.records if record.live and fact.mentions(record.text).current]


def stating(fact: Fact, listing: Call, facts: Collection[Fact]) -> list[Record]:
    """Like `standing`, among other `facts` that may take the same values."""

    def sentences(of: Fact, text: str) -> list[str]:
        possible = (fold(of.sentence(spelling)) for value in of.values_in(text) for spelling in of.spelt(value))
        return [sentence for sentence in possible if sentence in fold(text)]

    def is_about_it(text: str) -> bool:
        """A model may have reworded the fact, and merged it into one record with others."""
        if sentences(fact, text):
            return True
        others, rest = [other for other in facts if other is not fact], fold(text)
        for sentence in (sentence for other in others for sentence in sentences(other, text)):
            rest = rest.replace(sentence, " ")
        values = fact.values_in(rest)
        return bool(values) and (names(rest, fact.subject) or not any(values & o.values_in(rest) for o in others))

    return [record for record in standing(fact, listing) if is_about_it(record.text)]


def latest(round_: Round, fact: Fact, seen: Sequence[Record]) -> Record:
    """The last of a fact's records. Where one write may become several, the first that plainly states that value."""
    if not round_.description.rewrites_text:
        return seen[-1]
    alike = [record for record in seen if fact.mentions(record.text).current == fact.mentions(seen[-1].text).current]
    return min(alike, key=lambda record: fact.mentions(record.text).looks_back)


def shared_base(harness: Harness, round_: Round, fact: Fact, sessions: Sequence[Session]) -> list[Record] | None:
    """Store the initial value and have every session read it. They must all see the same revision."""
    seed = fact.stating(fact.initial, harness.tokens)
    if round_.operator.add(seed, step="seed").outcome not in ("applied", "unknown") or round_.broken:
        return None
    round_.settle()
    found = [find(round_, read, seed, fact) for read in _reads(round_, fact, sessions)]
    bases = [base for base in found if base]
    if len({(base.revision, base.text) for base in bases}) > 1:
        round_.note("untestable", reason="the sessions didn't read the same revision, so none wrote")
        return None
    return bases if len(bases) == len(sessions) else None


def _reads(round_: Round, fact: Fact, sessions: Sequence[Session]) -> list[Call]:
    if round_.can_batch_reads and len(sessions) == 2:
        return round_.perform([session.later.records(step="read") for session in sessions])
    return [session.read(fact.query, step="read") for session in sessions]


def read_back(round_: Round, fact: Fact, step: str, *, history_of: Record | None = None) -> Call:
    """After the full settle time, list the scope from a session that wrote nothing."""
    round_.settle()
    observer, history_step = round_.observer, f"{step}-history"
    if not (history_of and round_.can("history")):
        return observer.read(fact.query, step=step)
    orders = [observer.later.records(step=step), observer.later.history(history_of, step=history_step)]
    if round_.can_batch_reads:
        listing, history = round_.perform(orders)
    else:
        listing, history = observer.read(fact.query, step=step), round_.perform(orders[1:])[0]
    # Where ids change on update, the history may hang from either end. It may also stop at the revision asked about.
    stops = history.ok and history.records and history.records[-1].text == history_of.text
    live = [record for record in listing.records if record.live][:_MAX_HISTORIES]
    others = {record.id: record for record in live if stops or record.id != history_of.id}
    if round_.can("history"):
        for record in others.values():
            observer.history(record, step=history_step)
    return listing


def race(round_: Round, orders: Sequence[Order], offsets_ns: Sequence[int]) -> list[Call]:
    """Where every write is refused, each may have met the other's lock. So each then gets a second try by itself."""
    calls = round_.race(*orders, offsets_ns=offsets_ns)
    writes = [(order, call) for order, call in zip(orders, calls, strict=True) if call.outcome]
    if len(writes) > 1 and all(call.outcome == "conflict" for _, call in writes):
        for order, _ in writes:
            request = order.job.request
            if request.write:  # A store may answer a key that it knows with its first reply.
                request = replace(request, write=replace(request.write, key=token_hex(8)))
            round_.perform([replace(order, job=order.job._replace(request=request, step="second-try"))])
    return calls


def resolve(harness: Harness, round_: Round, fact: Fact, value: str) -> Call | None:
    """The operator reads, then selects a value in a write that names the record that it rests on."""
    seen = standing(fact, round_.operator.read(fact.query, step="operator-read"))
    if not seen:
        return None
    chosen = next((record for record in seen if fact.mentions(record.text).current == {value}), None)
    basis = chosen or latest(round_, fact, seen)
    stated = fact.stating(value, harness.tokens, remark=operators_remark(basis))
    if round_.can("resolve"):
        call = round_.operator.resolve(chosen, seen, stated, step="resolve")
        if call.status != "not-offered":
            return call
    return round_.operator.update(basis, stated, step="resolve", resolves=True)


def operators_remark(basis: Record) -> str:
    """What lets an answer tell the operator's decision from the proposal of the same value."""
    revision = f", revision {basis.revision}" if basis.revision else ""
    return f"Selected by the operator; rests on record {basis.id}{revision}."


def swept_offsets(harness: Harness, number: int, calls: int = 2) -> list[int]:
    """Start offsets for a race: none in every other round, else seeded shares of one write's time.

    Some races need the calls to start together, and others need one to start in the middle of another.
    """
    if number % 2 == 0:
        return [0] * calls
    late = [int(harness.random.random() * harness.pacing.write_ns) for _ in range(calls - 1)]
    return [0, *late] if number % 4 == 1 else [*late, 0]
