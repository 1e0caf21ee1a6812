"""The candidate's server is killed and started again while a session writes."""

from typing import Literal

from pydantic import Field

from memaccept.evidence.events import Case, Settings
from memaccept.specs.statements import MAX_RECORDS, Catalogue

NO_MEANS = "the adapter didn't start the server, and the plan has no `restart` command"


class Fixture(Catalogue):
    scenario: Literal["restart"]
    records: int = Field(ge=10, le=MAX_RECORDS)
    """The most facts that are written. The writing stops once the server is gone."""

    @property
    def needed(self) -> int:
        return self.records

    def _left_out(self, settings: Settings) -> bool:
        """Only as one of the suite. Where it is asked for by name, a run can't be met without it."""
        return not settings.can_restart and self.name not in settings.required

    def cases(self, settings: Settings) -> list[Case]:
        case = self.case("killed-server", "The server is killed and restarted", sessions=1, calls=self.records + 6)
        return [] if self._left_out(settings) else [case]

    def not_tested(self, settings: Settings) -> list[str]:
        return [f"The {self.name} fixture was not tested: {NO_MEANS}."] if self._left_out(settings) else []
