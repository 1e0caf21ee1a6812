"""Writing the bundle as pytest runs, sealing it, and turning its verdict into pytest's exit code."""

from collections.abc import Generator, Sequence
from contextlib import nullcontext, suppress
from pathlib import Path

import pytest

from memaccept.contract import InputError
from memaccept.evidence.events import Event, RoundStarted, RunEnded
from memaccept.evidence.log import EvidenceLost
from memaccept.plugin import host, junit
from memaccept.reports import terminal
from memaccept.reports.bundle import BundleWriter
from memaccept.reports.output import expect_outside_bundles
from memaccept.reports.text import one_line, printable
from memaccept.runner.leftovers import clean_command
from memaccept.runner.recording import Recording
from memaccept.runner.setup import Setup, timestamp
from memaccept.runner.signals import Signals


class Sealing(Recording):
    """The hooks of the process that writes the bundle and has the last word on the exit code."""

    def __init__(self, config: pytest.Config, setup: Setup, notices: Sequence[str]) -> None:
        super().__init__(setup, Signals())
        self.config = config
        self._notices = notices
        self._an_item_failed = False
        self._bundle = BundleWriter(Path(setup.plan.bundle) if setup.plan.bundle else None, setup.settings)
        expect_outside_bundles(self._bundle.path)
        self._summary = ""

    def write(self, line: bytes) -> None:
        self._bundle.append(line)

    def listen(self, event: Event) -> None:
        super().listen(event)
        if isinstance(event, RoundStarted):
            transcript = self.review.transcript
            number, planned = transcript.rounds[event.case], transcript.cases[event.case].rounds
            super().progress(f"{event.case}: round {number:,}" + (f" of {planned:,}" if number <= planned > 1 else ""))

    def say(self, message: str) -> None:
        self._show(f"memaccept: {one_line(message)}\n")

    def progress(self, message: str) -> None:
        """On a terminal, each takes the place of the last."""
        reporter = self.config.pluginmanager.get_plugin("terminalreporter")
        if reporter and reporter.isatty:
            self._show(f"\rmemaccept: {one_line(message)}")
        else:
            super().progress(message)

    def _show(self, text: str) -> None:
        plugins = self.config.pluginmanager
        capture, reporter = plugins.get_plugin("capturemanager"), plugins.get_plugin("terminalreporter")
        if reporter:
            with capture.global_and_fixture_disabled() if capture else nullcontext():
                if not text.startswith("\r"):
                    reporter.ensure_newline()
                    if self.config.get_terminal_writer().width_of_current_line > 0:
                        reporter.write_line("")
                reporter.write(text, flush=True)

    def pytest_report_header(self) -> str:
        settings = self.setup.settings
        return printable(
            f"memaccept: adapter {settings.adapter}, policy {self.setup.policy.name}, "
            f"workflow {settings.workflow}, answerer {settings.answerer}"
        )

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtestloop(self, session: pytest.Session) -> Generator[None, object, object]:
        if self.config.option.collectonly:
            return (yield)
        host.until_the_end(self.config, self.signals)
        self._begin(session)
        with self.signals.allowed():
            return (yield)

    def _begin(self, session: pytest.Session) -> None:
        for notice in self._notices:
            self.say(self.setup.redactor.text(notice))
        try:
            self._bundle.create(self.setup.input_files())
            self.started = True
            self.setup.begin(self.log)
        except InputError as error:
            raise pytest.UsageError(str(error)) from None
        except EvidenceLost as lost:
            raise session.Failed(str(lost)) from None

    def pytest_keyboard_interrupt(self, excinfo: pytest.ExceptionInfo[BaseException]) -> None:
        self.interrupted = "it was interrupted" if excinfo.type is KeyboardInterrupt else "pytest stopped it early"

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if not report.passed:
            self.interrupted = f"{report.nodeid} was skipped or could not be collected"

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        # Not `session.testsfailed`, to which a plugin may add a gate of its own, such as one on coverage.
        self._an_item_failed |= report.failed

    def pytest_internalerror(self) -> None:
        self.interrupted = "pytest itself failed"

    @pytest.hookimpl(tryfirst=True)
    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        """Before the JUnit file is written, and after `Collecting` has cleaned up, as that is registered later."""
        if not self.started:
            junit.add_verdict(self.config, "unverified: no case was run.")
            return
        verdicts = (self.judging.result(case_id).verdict for case_id in self.review.transcript.cases)
        if self._an_item_failed and all(verdict == "met" for verdict in verdicts):
            self.interrupted = self.interrupted or "pytest reported a failure outside the kit's checks"
        with suppress(EvidenceLost):
            self.log.record(RunEnded(ended_at=timestamp(), interrupted=self.interrupted))
        result = self.review.finish()
        failure = self.log.failure
        try:
            self._bundle.seal(self.review, result)
        except OSError as error:
            failure = failure or f"The report could not be written: {error.strerror}."
        reporter = self.config.pluginmanager.get_plugin("terminalreporter")
        writer = self.config.get_terminal_writer() if reporter else None
        self._summary = terminal.summary(
            self.review,
            result,
            self._bundle.path,
            failure=failure,
            left_behind=[*self.review.transcript.left_behind, *self.left_behind],
            clean_command=clean_command(self.setup, self._bundle.path),
            colour=bool(writer and writer.hasmarkup),
            typed_command=self.setup.redactor.text(self.setup.sources.command),
        )
        if late := ", ".join(dict.fromkeys(self.review.transcript.abandoned)):
            self._summary += f"a write that was given up on may yet land in: {one_line(late)}\n"
        objection = f"error: {failure}" if failure else f"{result.verdict}: {one_line(result.conclusion)}"
        met = result.verdict == "met" and not failure
        if not failure:
            junit.add_findings(self.config, result)
        junit.add_verdict(self.config, "" if met else objection)
        if not met:
            session.exitstatus = pytest.ExitCode.TESTS_FAILED

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_terminal_summary(self, terminalreporter: pytest.TerminalReporter) -> Generator[None, None, None]:
        yield
        if self._summary:
            terminalreporter.section("memaccept")
            for line in self._summary.splitlines():
                terminalreporter.write_line(line.rstrip())
