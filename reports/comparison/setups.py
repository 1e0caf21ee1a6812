"""How the runs of a comparison were set up, and where that makes them unlike."""

import json
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from hashlib import sha256
from typing import Any

from pydantic import ValidationError

from memaccept.evidence.events import OWN_DATA
from memaccept.evidence.transcript import Transcript
from memaccept.judge.conclusion import name_of
from memaccept.judge.policy import ERASED
from memaccept.judge.prose import clip, listed, plural, quote
from memaccept.reports.comparison.runs import Run
from memaccept.reports.signoff.audit import Judged
from memaccept.workloads.parts.finding import fixture_class

_MAX_NAMED = 6
_MAX_QUOTED = 3
_JOIN_BY_A_SETTING = (OWN_DATA, "erasure")
"""Scenarios that a run has because of its facts, crowd or data folder. Those are compared in their place."""
_PART_OF_THE_TEST = ("policy", "answerer", "grader", "rounds", "writers", "programs", "guard", "file of facts", "crowd")
"""A difference in one of these means that the candidates didn't sit the same test."""
_ERASURE = "test of erasure"
_GENERATING = ("explore", "breadth")


@dataclass(frozen=True)
class Setting:
    name: str
    values: dict[Run, str]

    @property
    def differs(self) -> bool:
        return len(set(self.values.values())) > 1


def settings_of(runs: Sequence[Run]) -> tuple[Setting, ...]:
    """Those that any run has."""
    described = [_described(run.judged) for run in runs]
    found = []
    for name in described[0]:
        values = tuple(each[name] for each in described)
        if name == "fixtures":
            values = _fixtures([run.judged for run in runs])
        elif name == "policy":
            values = _policies([run.judged for run in runs])
        if any(values):
            found.append(Setting(name, {run: value or "none" for run, value in zip(runs, values, strict=True)}))
    return tuple(found)


def sat_alike(first: Run, second: Run) -> bool:
    """Whether the two were set the same test, and so can be put in one order.

    A fixture may have been edited, or have no case for one of them, as a library can't be restarted. That is said, and
    whatever such a fixture showed in the one is not ruled out in the other.
    """
    if _tests_given(first) != _tests_given(second):
        return False
    return not any(each.differs and each.name in _PART_OF_THE_TEST for each in settings_of([first, second]))


def _tests_given(run: Run) -> set[str]:
    transcript = run.judged.review.transcript
    fixtures = {name for name, each in transcript.fixtures.items() if each.get("scenario") not in _JOIN_BY_A_SETTING}
    return fixtures | set(_planned(transcript))


def fixtures_with_no_case(run: Run) -> list[str]:
    return sorted(_tests_given(run) - set(_planned(run.judged.review.transcript)))


def thoroughness(run: Run) -> tuple[int, ...]:
    """A test that has all that another has, and more, sorts higher."""
    settings, policy = run.settings, run.judged.review.judge.policy
    questions = settings.facts.questions if settings.facts else 0
    amounts = (settings.rounds, settings.programs, settings.writers or 0, settings.crowd)
    required = sum(each.required for each in run.result.guarantees)
    return (len(_tests_given(run)), questions, *amounts, required, -len(policy.waive))


def unlike(runs: Sequence[Run]) -> Iterator[str]:
    """A sentence for each way in which the runs were not tested alike."""
    yield from _unlike_fixtures(runs)
    for setting in settings_of(runs):
        if not (setting.differs and setting.name in (*_PART_OF_THE_TEST, _ERASURE)):
            continue
        groups: dict[str, list[str]] = {}
        for run, value in setting.values.items():
            groups.setdefault(value, []).append(run.label)
        each = "; ".join(f"{clip(value, 400)} for {listed(labels)}" for value, labels in groups.items())
        sentence = f"The runs differ in {setting.name}: {each}."
        if setting.name == _ERASURE and not any(run.lines[ERASED].guarantee.required for run in runs):
            sentence += " No policy requires erasure, so it has no part in the order."
        yield sentence


def _unlike_fixtures(runs: Sequence[Run]) -> Iterator[str]:
    planned = {run: _planned(run.judged.review.transcript) for run in runs}
    by_who_sat_them: dict[tuple[Run, ...], list[str]] = {}
    edited = []
    for name in sorted({name for each in planned.values() for name in each}):
        digests = {run: each[name] for run, each in planned.items() if name in each}
        by_who_sat_them.setdefault(tuple(digests), []).append(name)
        if len(set(digests.values())) > 1:
            edited.append(name)
    for some, names in by_who_sat_them.items():
        if len(some) < len(runs):
            about = some[0].about(names[0]) if len(names) == 1 else ""
            yield f"Only {listed(run.label for run in some)} sat {_tests_in_words(names)}. {about}".rstrip()
    if edited:
        yield f"The runs had different editions of {_tests_in_words(edited)}."


def _tests_in_words(names: Sequence[str]) -> str:
    quoted = [quote(name) for name in names]
    if len(names) > _MAX_QUOTED:
        return f"{len(names):,} tests, such as {listed(quoted[:_MAX_QUOTED])}"
    return f"the {plural('test', len(names))} {listed(quoted)}"


def _described(run: Judged) -> dict[str, str]:
    transcript = run.review.transcript
    settings, description, header = transcript.settings, transcript.candidate.description, transcript.header
    generates = any(case.scenario in _GENERATING for case in transcript.cases.values())
    return {
        "product": description.name,
        "version": description.version,
        "adapter": settings.adapter,
        "options": ", ".join(f"{key}={value}" for key, value in chosen_options(run).items()),
        "fixtures": "",
        "policy": "",
        "workflow": name_of(settings, "workflow"),
        "answerer": name_of(settings, "answerer") + (f" ({settings.model})" if settings.model else ""),
        "grader": settings.grader or "",
        "the product's model": "a scripted stand-in" if settings.stand_in else settings.upstream or "",
        "own code": ", ".join(f"{code.name} ({code.sha256[:12]})" for code in settings.own_code),
        "rounds": f"{settings.rounds:,}",
        "writers": str(settings.writers or ""),
        "programs": f"{settings.programs:,}" if generates else "",
        "guard": settings.guard or "",
        "file of facts": _facts(run),
        "crowd": f"{settings.crowd:,} records" if settings.crowd else "",
        _ERASURE: _erasure(run),
        "seed": str(settings.seed),
        "time limit": f"{settings.timeout:g} s",
        "settle time": f"{description.settle_seconds:g} s",
        "sessions": "threads on one client" if transcript.candidate.single_client else "separate processes",
        "configuration": json.dumps(description.configuration, ensure_ascii=False) if description.configuration else "",
        "memaccept": header.kit_version if header else "",
        "machine": header.machine if header else "",
    }


def chosen_options(run: Judged) -> dict[str, str]:
    """The adapter's options, without those that `memaccept try` makes anew for each run, such as a port."""
    settings = run.review.transcript.settings
    return {key: value for key, value in sorted(settings.options.items()) if key not in settings.handed_over}


def _facts(run: Judged) -> str:
    """By content, since a file may be renamed or edited."""
    facts = run.review.transcript.settings.facts
    return f"{facts.questions:,} questions ({facts.sha256[:12]})" if facts else ""


def _erasure(run: Judged) -> str:
    if not run.review.transcript.settings.tries_erasure:
        return ""
    verdict = next(each.verdict for each in run.result.guarantees if each.id == ERASED)
    return "made" if verdict in ("met", "not-met") else "made with no result"


def _fixtures(runs: Sequence[Judged]) -> tuple[str, ...]:
    return _named([_planned(run.review.transcript) for run in runs])


def _planned(transcript: Transcript) -> dict[str, str]:
    """The digest of each fixture that has a case, and the buyer's own tests."""
    cases = [case for case in transcript.cases.values() if case.scenario not in _JOIN_BY_A_SETTING]
    planned = {case.fixture for case in cases}
    digests = {name: digest for name, digest in fixture_digests(transcript).items() if name in planned}
    return digests | {case.id: "" for case in cases if case.scenario == "own"}


def fixture_digests(transcript: Transcript) -> dict[str, str]:
    return {name: digest_of(fixture) for name, fixture in transcript.fixtures.items()}


def digest_of(fixture: dict[str, Any]) -> str:
    """Of what a fixture says, however a release recorded it."""
    if model := fixture_class(str(fixture.get("scenario"))):
        with suppress(ValidationError):
            fixture = model.model_validate(fixture).model_dump(mode="json")
    return sha256(json.dumps(fixture, sort_keys=True).encode()).hexdigest()


def _policies(runs: Sequence[Judged]) -> tuple[str, ...]:
    return _named([{run.result.policy["name"]: run.result.policy["digest"]} for run in runs])


def _named(contents: Sequence[dict[str, str]]) -> tuple[str, ...]:
    """Each run's names, with a digest beside a name that stands for different contents."""

    def shown(name: str, digest: str) -> str:
        alike = all(other.get(name, digest) == digest for other in contents)
        return name if alike else f"{name} ({digest[:12]})"

    names = [[shown(*entry) for entry in sorted(each.items())] for each in contents]
    shared = set.intersection(*map(set, names))
    return tuple(_shortened(sorted(each, key=shared.__contains__)) for each in names)


def _shortened(names: Sequence[str]) -> str:
    """A digest stands for those that are left out, so that two lists that differ never read the same."""
    named, rest = ", ".join(names[:_MAX_NAMED]), names[_MAX_NAMED:]
    if not rest:
        return named
    return f"{named} and {len(rest)} more ({sha256(json.dumps(rest).encode()).hexdigest()[:12]})"
