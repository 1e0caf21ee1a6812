"""The sequential check that every run starts with. Its facts are the kit's own."""

from typing import Literal

from memaccept.evidence.events import SANITY, Case
from memaccept.specs.facts import FactFixture


class Sanity(FactFixture):
    scenario: Literal["sanity"]
    correction: str

    @property
    def values(self) -> tuple[str, ...]:
        return (self.initial, self.correction)


FACTS = Sanity(
    kind="fixture",
    format=1,
    name=SANITY,
    scenario="sanity",
    subject="Harbour",
    statement="The Harbour depot's gate colour is {value}.",
    question="What is the Harbour depot's gate colour?",
    initial="amber",
    correction="violet",
)
CASE = Case(id=SANITY, scenario="sanity", title="A lone add and update", sessions=1, calls=6)
