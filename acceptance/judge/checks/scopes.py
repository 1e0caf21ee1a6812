"""Each scope shows its own fact and no other's, also after a look-alike is removed."""

from dataclasses import dataclass

from memaccept.evidence.events import Call
from memaccept.evidence.transcript import Round
from memaccept.judge.calls import not_reached, quote, require_operation, returned, sentence
from memaccept.judge.checks import CaseJudge, Findings
from memaccept.judge.inventory import Inventory, after_removal, all_of, first_of, not_taken, texts
from memaccept.judge.verdicts import Finding, attempt, breach, met, unverified, weakest
from memaccept.specs.facts import token_of
from memaccept.specs.scopes import Fixture


@dataclass(frozen=True)
class _Scope:
    number: int
    name: str
    write: Call | None


class Judge(CaseJudge[Fixture]):
    @property
    def layers(self) -> tuple[str, ...]:
        return ("state",) if self.case.variant == "removal" else ("state", "answer")

    def round(self, round_: Round) -> Findings:
        if self.case.variant == "removal":
            require_operation(round_, "records")
            return {"state": _removals(round_, self._scopes(round_))}
        empty, *filled = self._scopes(round_)
        scopes = [*filled, empty]  # A leak between two named scopes says more, so it is reported first.
        return {
            "state": weakest(*(attempt(_lists_its_own, round_, scope, scopes) for scope in scopes)),
            "answer": weakest(*(attempt(_recalls_its_own, round_, scope, scopes) for scope in scopes)),
        }

    def _scopes(self, round_: Round) -> list[_Scope]:
        if round_.note("scopes") is None:
            raise not_reached(round_, "create-scope")
        filled = zip(self.fixture.scopes, all_of(round_, "add", len(self.fixture.scopes)), strict=True)
        return [
            _Scope(0, "the empty scope", None),
            *(_Scope(n, f"the scope `{entry.suffix}`", write) for n, (entry, write) in enumerate(filled, 1)),
        ]


def _leak(seen: Inventory, scope: _Scope, scopes: list[_Scope], how: str) -> Finding | None:
    for other in scopes:
        if other is not scope and other.write and (place := seen.position(other.write)) is not None:
            return breach(
                f"{how} {scope.name} returned the fact of {other.name}.",
                other.write,
                seen.call,
                expected="A scope returns only what was written to it.",
                observed=f"It returned {quote(seen.call.records[place].text)}",
            )
    foreign = [r for r in seen.call.records if not (scope.write and seen.is_from(r, scope.write))]
    # A store that rewrites text may well add records of its own to a scope that it was told something in.
    if foreign and not (seen.rewrites and scope.write and not any(token_of(r.text) for r in foreign)):
        reason = f"{how} {scope.name} returned a record of unknown origin: {quote(foreign[0].text)}"
        return unverified(reason, seen.call)
    return None


def _lists_its_own(round_: Round, scope: _Scope, scopes: list[_Scope]) -> Finding:
    require_operation(round_, "records")
    seen = Inventory(round_, f"list-{scope.number}")
    return weakest(
        _leak(seen, scope, scopes, "Listing"),
        seen.holds_all([scope.write] if scope.write else []),
        None if seen.complete else seen.incomplete("another scope's fact may be in it"),
        met(f"Each of the {len(scopes)} scopes listed what was written to it, and nothing else."),
    )


def _recalls_its_own(round_: Round, scope: _Scope, scopes: list[_Scope]) -> Finding:
    seen = Inventory(round_, f"recall-{scope.number}")
    blind = None
    if scope.write and not seen.standing(scope.write):
        reason = f"Recall in {scope.name} didn't find its own fact, so it shows nothing about the others."
        blind = unverified(reason, seen.call) if scope.write.outcome == "applied" else not_taken(scope.write)
    return weakest(
        _leak(seen, scope, scopes, "Recall in"), blind, met("Recall in each scope returned its own fact and no other.")
    )


def _removals(round_: Round, scopes: list[_Scope]) -> Finding:
    before = [Inventory(round_, f"list-{scope.number}") for scope in scopes]
    if unstored := first_of(*(before[scope.number].holds_all([scope.write]) for scope in scopes if scope.write)):
        return unstored
    return weakest(
        *(
            attempt(_after_removal, round_, removed, scope)
            for removed in scopes[:-1]
            for scope in scopes[removed.number :]
        )
    )


def _after_removal(round_: Round, removed: _Scope, scope: _Scope) -> Finding:
    removal = returned(round_, f"remove-{removed.number}")
    seen = after_removal(round_, removal, f"list-{scope.number}-without-{removed.number}")
    fine = met("Each removal emptied its own scope and left the others whole.")
    if scope.write is None:
        return fine
    if scope is not removed:
        if seen.standing(scope.write):
            return fine
        reason = sentence(f"removing {removed.name} also removed the fact of {scope.name}")
        return seen.absent(removal, f"the fact of {scope.name}", reason, "The other scopes stay whole.")
    if left := seen.standing(scope.write):
        reason = sentence(f"{scope.name} still lists its fact after its removal was acknowledged")
        return breach(reason, removal, seen.call, expected="A removed scope is empty.", observed=texts(left))
    return fine if seen.complete else seen.incomplete("the removed fact may still be there")
