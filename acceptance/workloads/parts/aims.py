"""Aims that several workloads share."""

from memaccept.evidence.events import Aim

ABOUT_A_CONFLICT = (
    "stale-writes-refused",
    "old-values-retire",
    "no-silent-overwrite",
    "rivals-are-kept",
    "winner-is-explained",
)
IN_A_CONFLICT = ("writes-are-kept:update", *ABOUT_A_CONFLICT)
AFTER_A_CONFLICT = ("answers-follow-memory:unresolved", "resolution-holds:listing", "resolution-holds:answer")
OWN_TEST = Aim(
    asserts=True,
    limits=("Tests written on the `harness` fixture try only what their authors wrote them to try.",),
)
