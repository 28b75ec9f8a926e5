import pytest

import opvet


@pytest.fixture
def vet():
    """`opvet.check`, returning the Report whatever the verdict."""

    def run(*args, **options):
        try:
            return opvet.check(*args, **options)
        except opvet.Failure as failure:
            return failure.report

    return run


@pytest.fixture
def fault(vet):
    """The first finding of a check that must fail with this kind."""

    def run(kind, *args, **options):
        report = vet(*args, **options)
        assert report.verdict == "fail", report
        assert report.findings[0].kind == kind, report
        return report.findings[0]

    return run
