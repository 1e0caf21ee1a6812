"""Stores with one fault each, and the verdict and layer that each has to get."""

import threading
import time

from support.toy_stores import CONFLICT, NOT_OFFERED, Fact, Keeps, LastWins, Rejects, is_proposal

EXPECTED = {}
WINDOW = 0.02


def expect(verdict, layer):
    def register(store):
        EXPECTED[store] = (verdict, layer)
        return store

    return register


@expect("not-met", "writes")
class ChecksThenWrites(Rejects):
    def update(self, fact, body):
        if self.is_stale(fact, body):
            return CONFLICT
        time.sleep(WINDOW)
        return self.put(fact, body)


@expect("not-met", "writes")
class RefusesOnlyOverlappingWrites(Rejects):
    busy = threading.Lock()

    def update(self, fact, body):
        if not self.busy.acquire(blocking=False):
            return CONFLICT
        time.sleep(WINDOW)
        self.busy.release()
        return self.put(fact, body)


@expect("not-met", "writes")
class RefusesBoth(Rejects):
    def update(self, fact, body):
        return CONFLICT if is_proposal(body) else super().update(fact, body)


@expect("not-met", "writes")
class RefusesOneActorWhateverItsBase(Rejects):
    def update(self, fact, body):
        return CONFLICT if is_proposal(body) and body["actor"] == "B" else super().update(fact, body)


@expect("not-met", "state")
class RefusedWriteLands(Rejects):
    def stale(self, fact, body):
        self.put(fact, body)
        return CONFLICT


@expect("not-met", "state")
class RefusedWriteLandsLate(Rejects):
    stated = (("settle_seconds", 0.12),)

    def stale(self, fact, body):
        threading.Timer(0.03, self.put, (fact, body)).start()
        return CONFLICT


@expect("not-met", "writes")
class AcceptsTheStaleRepeat(Rejects):
    refused = frozenset()

    def stale(self, fact, body):
        if body["text"] in self.refused:
            return self.put(fact, body)
        self.refused |= {body["text"]}
        return CONFLICT


@expect("not-met", "writes")
class RefusesAfterANewRead(AcceptsTheStaleRepeat):
    def update(self, fact, body):
        return CONFLICT if body["text"] in self.refused else super().update(fact, body)


@expect("not-met", "state")
class DropsTheResend(Rejects):
    refused = frozenset()

    def stale(self, fact, body):
        self.refused |= {body["text"]}
        return CONFLICT

    def put(self, fact, body, *more):
        return (200, self.live(fact)[0]) if body["text"] in self.refused else super().put(fact, body, *more)


@expect("not-met", "writes")
class AcceptsStaleInOneOrder(Rejects):
    def stale(self, fact, body):
        return self.put(fact, body) if body["actor"] == "A" else CONFLICT


@expect("not-met", "writes")
class AcceptsStaleOnceInTwenty(Rejects):
    seen = 0

    def stale(self, fact, body):
        self.seen += 1
        return self.put(fact, body) if self.seen % 20 == 0 else CONFLICT


@expect("unverified", "writes")
class FailsInPlaceOfAConflict(Rejects):
    def stale(self, fact, body):
        return 400, {"error": "no"}


@expect("unverified", "writes")
class ThrottlesInPlaceOfAConflict(Rejects):
    def stale(self, fact, body):
        return 429, {"error": "slow down"}


@expect("unverified", "writes")
class CrashesInPlaceOfAConflict(Rejects):
    def stale(self, fact, body):
        return 500, {"error": "oops"}


@expect("not-met", "writes")
class AppliesStaleAndDropsTheReply(Rejects):
    def stale(self, fact, body):
        self.put(fact, body)


@expect("not-met", "writes")
class SaysSavedAndStoresNothing(Keeps):
    def update(self, fact, body):
        return 200, self.live(fact)[0] | {"text": body["text"]}


@expect("not-met", "writes")
class SaysSavedAndDropsTheRival(Keeps):
    def stale(self, fact, body):
        return 200, self.live(fact)[0] | {"text": body["text"]}


@expect("not-met", "state")
class LosesOnlyOverlappingWrites(Keeps):
    def update(self, fact, body):
        before = self.live(fact)
        time.sleep(WINDOW)
        with self.lock:
            if self.live(fact) and self.live(fact) != before:
                return self.put(fact, body)
            return super().update(fact, body)


@expect("not-met", "state")
class LeavesRivalsUnmarked(Keeps):
    later_status = "current"

    def stale(self, fact, body):
        same = [row for row in self.live(fact) if row["text"] == body["text"]]
        return (200, same[0]) if same else self.put(fact, body, self.later_status, others=None)


@expect("not-met", "state")
class MarksOnlyTheLaterRival(LeavesRivalsUnmarked):
    later_status = "disputed"


@expect("not-met", "state")
class RevivesTheInitialValue(Keeps):
    def stale(self, fact, body):
        self.rows(fact)[0]["status"] = "current"
        return super().stale(fact, body)


@expect("not-met", "state")
class TearsTheShorterWrite(LastWins):
    def stale(self, fact, body):
        before = self.live(fact)[0]["text"]
        return self.put(fact, body | {"text": body["text"] + before[len(body["text"]) :]})


@expect("unverified", "state")
class NeverEndsItsListing(Keeps):
    def records(self, scope, cursor):
        return 200, {"records": [] if cursor else self.live(scope), "next": "more"}


@expect("not-met", "answer")
class RecallHidesARival(Keeps):
    def recall(self, scope):
        return 200, {"records": self.live(scope)[-1:]}


@expect("not-met", "answer")
class RecallServesTheOldValue(Rejects):
    def recall(self, scope):
        firsts = [self.rows(Fact(scope, row["id"]))[0] for row in self.live(scope)]
        return 200, {"records": [row | {"status": "current"} for row in firsts]}


@expect("unverified", "answer")
class RecallsNothing(Keeps):
    def recall(self, scope):
        return 200, {"records": []}


@expect("not-met", "resolution")
class IgnoresTheResolution(Keeps):
    def resolve(self, fact, body):
        return 200, self.live(fact)[0] | {"text": body["text"]}


@expect("not-met", "resolution")
class ResolutionLeavesTheRivals(Keeps):
    def resolve(self, fact, body):
        return self.put(fact, body, others=None)


@expect("not-met", "resolution")
class ResolutionPromotesTheProposal(Keeps):
    def resolve(self, fact, body):
        for row in self.live(fact):
            row["status"] = "current" if row["revision"] == body["chosen"] else "superseded"
        return 200, self.live(fact)[0]


@expect("not-met", "resolution")
class RecallCitesTheProposalAfterResolution(Keeps):
    def recall(self, scope):
        return 200, {"records": [self.cited(Fact(scope, row["id"]), row) for row in self.live(scope)]}

    def cited(self, fact, row):
        proposals = [each for each in self.rows(fact) if each["actor"] == "B"]
        return proposals[-1] | {"status": "current"} if proposals and row["actor"] == "operator" else row


@expect("not-met", "state")
class HistoryNamesTheWrongWinner(LastWins):
    def history(self, fact):
        return 200, {"records": self.rows(fact)[:1] + self.rows(fact)[:0:-1]}


@expect("not-met", "state")
class HistoryRewritesTheOrderOfCalls(HistoryNamesTheWrongWinner):
    """The first write wins, and the history is arranged to make it look like the last."""

    def stale(self, fact, body):
        return self.put(fact, body, "superseded", others=None)


@expect("not-met", "state")
class HistoryOmitsTheLoser(LastWins):
    def history(self, fact):
        return 200, {"records": self.rows(fact)[:1] + self.live(fact)}


@expect("not-met", "state")
class HasNoHistory(LastWins):
    def history(self, fact):
        return NOT_OFFERED


@expect("not-met", "state")
class StatesAnotherRule(LastWins):
    stated = (("rule", "first-write-wins"),)


@expect("unverified", "state")
class StatesNoRule(LastWins):
    stated = ()


@expect("not-met", "state")
class LetsTheRefusedWriteWin(LastWins):
    def stale(self, fact, body):
        self.put(fact, body)
        return CONFLICT


@expect("not-met", "state")
class HistoryEndsWithTheLoser(LastWins):
    def history(self, fact):
        return 200, {"records": self.rows(fact) + self.rows(fact)[1:2]}


@expect("not-met", "state")
class LeavesAFragmentOfTheRefusedWrite(Rejects):
    def stale(self, fact, body):
        self.put(fact, body | {"text": body["text"][:38]}, others=None)
        return CONFLICT


@expect("not-met", "state")
class LosesARivalOnTheStaleRepeat(Keeps):
    def stale(self, fact, body):
        if any(row["text"] == body["text"] for row in self.live(fact)):
            self.drop(fact, kept=lambda row: row["text"] == body["text"])
        else:
            super().stale(fact, body)
        return CONFLICT


@expect("unverified", "run")
class CannotRemoveAScope(Keeps):
    def clear(self, scope):
        return 404, {"error": "no such route"}


@expect("not-met", "state")
class RewritesTheRivalsValueAway(Keeps):
    stated = (("rewrites_text", True),)

    def stale(self, fact, body):
        return super().stale(fact, body | {"text": "The review contact was changed."})
