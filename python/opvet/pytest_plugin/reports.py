"""--opvet-junit, --opvet-markdown and --opvet-html: every Report that the tests made, in one file."""

import inspect
import os
from collections.abc import Callable, Generator
from typing import Any

import pytest

from .. import _core

Section = tuple[int, str]  # An exit code, and one Report in one format.


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("opvet")
    for name, description in _core.file_formats():
        group.addoption(f"--opvet-{name}", metavar="FILE", help=f"write every opvet Report as {description}")


def pytest_configure(config: pytest.Config) -> None:
    given = {name: config.getoption(f"--opvet-{name}") for name, _ in _core.file_formats()}
    paths = {name: os.path.abspath(path) for name, path in given.items() if path}
    if paths:
        config.pluginmanager.register(Gatherer(config, list(paths)))
    if paths and not hasattr(config, "workerinput"):
        config.pluginmanager.register(Writer(paths))


def _printable(title: str) -> str:
    return title.encode(errors="backslashreplace").decode()


class Gatherer:
    """Renders Reports where the tests run. They travel on pytest's own reports, which pytest-xdist forwards."""

    def __init__(self, config: pytest.Config, formats: list[str]) -> None:
        self.formats = formats
        self.made: dict[str, list[Any]] = {}  # By its text: a Report, and how often it was made.
        # Every Report comes out of the binding. Listening there costs a run without these options nothing.
        patches = pytest.MonkeyPatch()
        config.add_cleanup(patches.undo)
        for name, function in inspect.getmembers(_core, lambda member: type(member).__name__ == "nb_func"):
            patches.setattr(_core, name, self._listening(function))
        patches.setattr(_core.Comparison, "finish", self._listening(_core.Comparison.finish))

    def _listening(self, function: Callable[..., Any]) -> Callable[..., Any]:
        def call(*args: Any, **options: Any) -> Any:
            __tracebackhide__ = True
            result = function(*args, **options)
            if isinstance(result, _core.Report):
                self.made.setdefault(str(result), [result, 0])[1] += 1
            return result

        return call

    def _attach(self, outcome: pytest.TestReport | pytest.CollectReport) -> None:
        if outcome.failed and all(report.passed for report, _ in self.made.values()):
            # Or else the file would say PASS about a run that failed. The listener keeps this Report.
            crash = getattr(outcome.longrepr, "reprcrash", None)
            lines = (crash.message if crash else outcome.longreprtext).strip().splitlines() or [""]
            _core.plain_report(1, _printable(f"failed outside of opvet's judgements: {lines[0 if crash else -1]}"))
        made, self.made = self.made, {}
        expected = outcome.passed or hasattr(outcome, "wasxfail")
        sections = [
            (name, *_core.render_section(name, report, title, expected and not report.passed))
            for report, count in made.values()
            for title in [_printable(outcome.nodeid) + (f" ({count} times)" if count > 1 else "")]
            for name in self.formats
        ]
        if sections:
            vars(outcome)["opvet_sections"] = sections

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_makereport(self) -> Generator[None, pytest.TestReport, pytest.TestReport]:
        outcome = yield
        self._attach(outcome)
        return outcome

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_make_collect_report(self) -> Generator[None, pytest.CollectReport, pytest.CollectReport]:
        outcome = yield
        self._attach(outcome)
        return outcome


class Writer:
    """Joins the sections into files. One that cannot be written fails the run."""

    def __init__(self, paths: dict[str, str]) -> None:
        self.paths = paths
        self.sections: dict[str, list[Section]] = {name: [] for name in paths}
        self.lines: list[str] = []

    def pytest_runtest_logreport(self, report: pytest.TestReport | pytest.CollectReport) -> None:
        if report.outcome == "rerun":  # type: ignore[comparison-overlap]
            return  # As for pytest-rerunfailures itself, the last try counts.
        for name, code, text in getattr(report, "opvet_sections", ()):
            self.sections[name].append((code, text))

    pytest_collectreport = pytest_runtest_logreport

    def pytest_sessionfinish(self, session: pytest.Session, exitstatus: int) -> None:
        for name, path in self.paths.items():
            sections = self.sections[name]
            if doubt := self._doubt(sections, exitstatus):
                sections.append(_core.render_section(name, _core.plain_report(3, doubt), "pytest", False))
            try:
                _core.write_sections(name, sections, path)
                self.lines.append(f"opvet: wrote {path}")
            except ValueError as error:
                self.lines.append(f"opvet: {error}")
                session.exitstatus = session.exitstatus or pytest.ExitCode.USAGE_ERROR

    @staticmethod
    def _doubt(sections: list[Section], exitstatus: int) -> str:
        """Why the file must not read as a pass, although it holds nothing else."""
        if not sections:
            return "no test made a Report, so nothing is shown"
        if exitstatus and not any(code for code, _ in sections):
            return f"every Report passed, but pytest ended with exit code {int(exitstatus)}"
        return ""

    def pytest_terminal_summary(self, terminalreporter: Any) -> None:
        for line in self.lines:
            terminalreporter.write_line(_printable(line))
