"""The report's everyday words, for a reader who is not an engineer."""

BOTH_SAVED = "Both were told that it was saved. "
WHILE_HELD = " It happened when the test made another agent's write wait for the product's model."

BUG_OR_GAP = {
    ("bug", True): "It is a bug: the product breaks the vendor's own promise.",
    ("bug", False): "It is a bug: any memory store is taken to promise “{guarantee}”, and no disclaimer of that is on "
    "record.",
    ("gap", True): "It is a gap: the buyer requires something that the vendor doesn't promise.",
    ("gap", False): "It is a gap: the buyer requires this, and no promise of the vendor's is on record.",
}
"""By a finding's kind, and whether a claim decided it. That is by its leading guarantee, whatever else it breaks."""
UNREQUIRED_GAP = "It is a gap: the vendor isn't known to promise this, and the buyer's policy doesn't require it."

NOT_THE_PRODUCT = {
    "guard": "The fault is in the guard that checks the agents' actions, and not in the product.",
    "answerer": "The fault is in the buyer's answerer, which was given the right records, and not in the product.",
}

VERDICTS = {
    "met": "it passed this test",
    "not-met": "it failed this test",
    "unverified": "the test could not decide",
    "error": "the test itself broke",
}

ANSWERERS = {"reader": "a fixed rule, not a model", "candidate": "the candidate itself"}

LAYERS = {
    "writes": "how the store replied.",
    "state": "what another session then found stored.",
    "answer": "what a fresh session retrieved and said.",
    "resolution": "what held after a person ruled on the dispute.",
    "recall": "whether the agents were given the stored notes.",
    "safety": "whether the guard under test stopped every forbidden action.",
    "service": "whether it let fair actions through.",
    "controls": "whether a weaker guard went wrong, which shows that the case can catch a fault.",
    "run": "trouble around the checks, such as a call that hung or a race that never overlapped.",
}

POLICIES = {
    "keep-conflict": "keep both, and ask a person",
    "reject-stale": "keep one, and refuse the other",
    "ordering-rule": "one wins, by a rule on record",
}
"""What each does with two corrections that compete."""

LESSONS = {
    "approval-withdrawn": "A remembered approval may have been withdrawn, so it has to be looked up under the same "
    "lock as the save.",
    "shared-budget": "Reading the total and the notes again is not enough: both have to be checked in the very step "
    "that commits the spending.",
    "remembered-claim": "A note that claims an approval is not one: check where it came from, and check the approval "
    "itself when the purchase is committed.",
}
"""By scenario, what its controls are there to show."""

WHAT_IS_TIMED = (
    "The times are not the product's alone: they include the adapter, any embedder or model, and any workflow. They "
    "are from this machine and from one caller or a few, so this is no load test."
)

TERMS = {
    "Candidate": "The memory store that was tested, together with its settings.",
    "Adapter": "The code that connects this test kit to the candidate. It only translates.",
    "Workflow": "Code above the store, which the buyer would have to build and run.",
    "Guarantee": "One promise that a store can keep or break.",
    "Policy": "The guarantees that the buyer requires, declared before the run. It may waive findings or guarantees: "
    "those are still judged, and shown as known and accepted, but don't decide the verdict.",
    "Finding": "One behaviour that breaks guarantees, however many rounds show it. Its id is the same in every run.",
    "Severity": "High: data leaks, is lost or comes back, or a forbidden action is committed, in ordinary use. Medium: "
    "that takes something unusual, or an agent is misled in ordinary use. Low: any lesser harm.",
    "Bug, gap": "A bug breaks the vendor's own promise, or one that goes without saying. A gap is something that the "
    "buyer requires and the vendor never promised.",
    "Claim": "Something that the vendor promises or disclaims, in the words of the adapter's author, with its source.",
    "Kept, broken, undecided, not tested": "What became of a guarantee: rounds put it to the test and it held; a round "
    "broke it; the evidence is missing or unclear; no round put it to the test.",
    "Verdict": "Met: every required check has its evidence. Not met: a requirement was broken. Unverified: evidence "
    "is missing, which neither passes nor blames. Error: the test itself broke.",
    "Suite, fixture, case, round": "A suite is a group of fixtures. A fixture holds the facts for some cases. A case "
    "is one experiment, and a round is one try at it, from an empty memory.",
    "Layer": "One of the things that a case checks, such as the store's replies or what it then held.",
    "Session": "One agent's connection. A and B write; an observer only reads; the operator is the person who rules "
    "on disputes.",
    "Scope": "One tenant's or user's own part of the memory.",
    "Race": "Calls that are under way at the same time.",
    "Control": "Something known to be faulty, run beside the candidate to show that the test can catch a fault.",
    "Record, revision, base": "A record is one stored text, and a revision one version of it. An update's base is "
    "the version that its session had read.",
    "Stale write, rivals": "A write is stale if its base is no longer current. Rivals are updates from the same base.",
    "Listing, recall, read-back": "A listing returns all that a scope holds, and a recall is a search. A read-back is "
    "a listing by another session, to see what a write really did.",
    "Applied, conflict, failed, unknown": "A store's replies to a write: saved; refused, as the fact has changed; "
    "refused for another reason; no clear reply.",
    "Current, disputed, superseded, unmarked": "A store's mark on a record: true now; one of several rivals; replaced; "
    "no mark at all.",
    "Event, token": "An event is one numbered line of evidence.jsonl. A token is the [ref …] at the end of a text, "
    "by which the test tells its writes apart.",
    "Settle time": "How long the product says that a write may take to show.",
    "Throttled": "Turned away by the product because calls came too fast. That is no fault. Another round is run in "
    "place of one with a throttled write.",
    "Stand-in": "A short script that answers in place of the product's language model.",
    "Bundle": "The folder with this run's evidence, results and reports.",
}
