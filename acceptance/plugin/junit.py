"""The findings and the run's verdict in the JUnit file. They are no items of pytest's, so nothing deselects them."""

from typing import Any, Literal

import pytest
from _pytest.junitxml import xml_key

from memaccept.judge.verdicts import Result
from memaccept.reports.finding_words import details, rating
from memaccept.reports.text import one_line


def add_findings(config: pytest.Config, result: Result) -> None:
    """Each is a failure or, if it doesn't count, an expected one."""
    for finding in result.findings:
        name = f"memaccept::findings::{finding.id}"
        message = "\n".join(map(one_line, [f"{rating(finding, result)}:", *details(finding)]))
        if not finding.counts:
            _add(config, name, "skipped", wasxfail=message)
        else:
            _add(config, name, "failed", message)


def add_verdict(config: pytest.Config, objection: str) -> None:
    """The cases alone can all be green in a run that is not met, as after `-k`. A met run has no `objection`."""
    _add(config, "memaccept::verdict", "failed" if objection else "passed", objection)


def _add(
    config: pytest.Config, name: str, outcome: Literal["passed", "failed", "skipped"], failure: str = "", **extra: Any
) -> None:
    if junit := config.stash.get(xml_key, None):
        place = ("memaccept", None, name)
        junit.pytest_runtest_logreport(pytest.TestReport(name, place, {}, outcome, failure or None, "call", **extra))
        junit.pytest_runtest_logreport(pytest.TestReport(name, place, {}, "passed", None, "teardown"))
