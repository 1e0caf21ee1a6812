"""A write is cut off on its way, by a proxy or by killing its writer."""

from typing import Literal

from pydantic import Field

from memaccept.evidence.events import Case, Settings
from memaccept.specs.statements import Catalogue

DROPPED_REQUEST, DROPPED_REPLY, STALL, KILL = "request dropped", "reply dropped", "call stalled", "writer killed"
NETWORK_FAULTS = (DROPPED_REQUEST, DROPPED_REPLY, STALL)
METADATA = {"source": "logbook"}
"""Sent with each add: a record that has its text and not this was written only in part."""


class Fixture(Catalogue):
    scenario: Literal["outage"]
    kills: int = Field(ge=1, le=20)
    """For an embedded candidate: how many times each case kills a writer in the middle of its write."""
    stall_seconds: float = Field(gt=0, le=60)
    """How much longer than usual a stalled call is waited for."""

    @property
    def needed(self) -> int:
        return 4

    def cases(self, settings: Settings) -> list[Case]:
        return [
            self.case("add", "An add is cut off", calls=21),
            self.case("update", "An update is cut off", calls=27),
        ]
