"""Choosing probes, so that each pair of values that makes sense is in one of them. A seed always gives the same."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations, islice, product
from random import Random
from typing import TypeVar

from memaccept.explore.dimensions import THRONG, Probe

PROBES_IN_A_CROWD = 12
"""A crowd is costly to load, so one program has several probes in it."""
_RESTART, _REMOVAL = "restart", "remove the scope"

Values = Mapping[str, Sequence[str]]
"""By dimension, those that the candidate offers."""
Fixed = dict[str, str]
T = TypeVar("T")


def seeds_of_pairs(values: Values) -> dict[str, Fixed]:
    """For each pair that some probe can have: the values that such a probe has to start from."""
    found = {}
    for first, second in combinations(values, 2):
        for one, other in product(values[first], values[second]):
            pair, fixed = f"{first}: {one} / {second}: {other}", {first: one, second: other}
            probes = (Probe(**{"metadata": "texts", "operation": each} | fixed) for each in values["operation"])
            if any(probe.makes_sense() and pair in probe.pairs() for probe in probes):
                found[pair] = fixed
    return found


def programs(values: Values, seed: str) -> list[list[Probe]]:
    """Each has one probe that is alone, or several that share a crowd or a restart. The quick ones come first."""
    chooser = _Chooser(values, Random(seed))
    crowds = [each for each in values["company"] if each not in ("alone", THRONG)]
    lasting = [each for each in values["operation"] if each != _REMOVAL]
    running = {**values, "fault": [each for each in values["fault"] if each != _RESTART]}
    # A restart takes long, so there is one for each value of `scope`. Removing a scope would undo others' writes.
    restarting = {**values, "fault": [each for each in values["fault"] if each == _RESTART], "company": ["alone"]}
    first_alone = {**restarting, "operation": [_REMOVAL]} if _REMOVAL in values["operation"] else restarting
    restarts = list(islice(chooser.programs(first_alone, 1, about="fault"), 1))
    sharing = {**restarting, "operation": lasting}
    in_crowds = list(islice(chooser.programs({**sharing, "company": crowds}, PROBES_IN_A_CROWD, about="fault"), 1))
    in_crowds += chooser.programs({**running, "company": crowds}, PROBES_IN_A_CROWD, about="company")
    throngs = [each for each in values["company"] if each == THRONG]
    in_crowds += chooser.programs({**running, "company": throngs}, 1, about="company")
    alone = list(chooser.programs({**running, "company": ["alone"]}, 1))
    restarts += chooser.programs(sharing, PROBES_IN_A_CROWD, about="fault")
    return [*alone, *restarts, *in_crowds]


class _Chooser:
    """It starts each probe from a pair that is still missing, and adds the values that cover the most others."""

    def __init__(self, values: Values, random: Random) -> None:
        self._random = random
        self._missing = dict(self._shuffled(list(seeds_of_pairs(values).items())))

    def _shuffled(self, items: list[T]) -> list[T]:
        return sorted(items, key=lambda _: self._random.random())  # Only `random()` is the same in every Python.

    def programs(self, values: Values, most: int, about: str = "") -> Iterator[list[Probe]]:
        """Of these values, with `most` probes each, until no pair is missing that has the dimension it is `about`."""
        while first := self._next(values, about):
            program = [first]
            while len(program) < most and (probe := self._next(_beside(program, values), about)):
                program.append(probe)
            yield program

    def _next(self, values: Values, about: str) -> Probe | None:
        if not all(values.values()):
            return None
        for pair, fixed in self._missing.items():
            is_allowed = all(value in values[name] for name, value in fixed.items())
            if is_allowed and (not about or about in fixed) and (probe := self._best(pair, fixed, values)):
                for each in probe.pairs():
                    self._missing.pop(each, None)
                return probe
        return None

    def _best(self, pair: str, fixed: Fixed, values: Values) -> Probe | None:
        """One dimension after the other gets its best value."""

        def fits(probe: Probe) -> bool:
            return probe.makes_sense() and pair in probe.pairs()

        start = Probe(metadata="texts", scope=values["scope"][0], fault=values["fault"][0])
        ways = product(values["operation"], values["company"])
        starts = (start._replace(**{"operation": operation, "company": company} | fixed) for operation, company in ways)
        best = next(filter(fits, starts), None)
        for name in (name for name in values if name not in fixed):
            if best:
                plainest, *others = values[name]  # It wins a tie, since restarts and long texts take time.
                options = filter(fits, (best._replace(**{name: each}) for each in [plainest, *self._shuffled(others)]))
                best = max(options, key=lambda probe: len(probe.pairs() & self._missing.keys()))
        return best


def _beside(program: Sequence[Probe], values: Values) -> Values:
    """The probes of a program share its scopes, and only one of them can remove a scope."""
    removes = any(probe.operation == _REMOVAL for probe in program)
    operations = [each for each in values["operation"] if not (removes and each == _REMOVAL)]
    return {**values, "operation": operations, "scope": [program[0].scope]}
