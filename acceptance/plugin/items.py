"""Fixtures and their cases as pytest's collectors and items."""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import pytest

from memaccept.evidence.events import Case


class FixtureFile(pytest.Collector):
    def __init__(self, *, cases: list[Case], run: Callable[[Case], None], **node: Any) -> None:
        super().__init__(**node)
        self._cases = cases
        self._run = run

    def collect(self) -> Iterable["CaseItem"]:
        return [CaseItem.from_parent(self, name=case.variant, case=case, run=self._run) for case in self._cases]


class CaseItem(pytest.Item):
    def __init__(self, *, case: Case, run: Callable[[Case], None], **node: Any) -> None:
        super().__init__(**node)
        self.case = case
        self._run = run

    def runtest(self) -> None:
        self._run(self.case)

    def repr_failure(self, excinfo: pytest.ExceptionInfo[BaseException], style: Any = None) -> Any:
        return str(excinfo.value) if excinfo.errisinstance(pytest.fail.Exception) else super().repr_failure(excinfo)

    def reportinfo(self) -> tuple[Path, int, str]:
        # The same name as in the node's id, wherever the fixture's file is.
        return self.config.rootpath / self.case.fixture, 0, self.case.id
