"""The Report, and the exception that carries one."""

from typing import Any

from ._core import Finding, Report

__all__ = ["Failure", "Finding", "Report", "require_pass"]


class Failure(AssertionError):
    """A verdict other than pass. `report` holds the findings."""

    __module__ = "opvet"

    def __init__(self, report: Report, message: str | None = None) -> None:
        super().__init__(str(report) if message is None else message)
        self.report = report

    def __reduce__(self) -> tuple[Any, ...]:
        # A Report stays in its process; its text reaches the parent of a worker.
        return AssertionError, self.args


def require_pass(report: Report) -> Report:
    """Return a passing Report. Raise ValueError for an invalid one, and Failure for any other."""
    __tracebackhide__ = True
    if report.verdict == "invalid":
        raise ValueError(str(report))
    if not report.passed:
        raise Failure(report)
    return report
