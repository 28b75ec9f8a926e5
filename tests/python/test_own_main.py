"""A GoogleTest program whose own `main` replaces the printer, or sets flags."""

import functools

import pytest


@pytest.fixture
def run(opvet_json, build, tmp_path):
    (tmp_path / "quiet").symlink_to(build / "tests/cpp/process/quiet_googletest")
    return functools.partial(opvet_json, cwd=tmp_path)


@pytest.mark.parametrize(
    ("command", "verdict"),
    [
        ("./quiet", "pass"),
        ("env BRIEF=1 ./quiet", "pass"),
        ("./quiet --gtest_output=xml:mine.xml", "pass"),
        ("./quiet --gtest_filter=Absent.*", "inconclusive"),
        ("./quiet --gtest_list_tests", "inconclusive"),
        ("env GIVE_UP=1 ./quiet", "inconclusive"),
    ],
)
def test_it_passes_only_if_tests_ran(run, command, verdict):
    assert run("stress", "--runs", 1, "--", *command.split())["verdict"] == verdict


def test_a_failure_in_a_later_repeat_names_its_test(run):
    report = run("stress", "--runs", 2, "--", "./quiet", "--gtest_repeat=2")
    assert [finding["subject"] for finding in report["findings"]] == ["State.IsClean"]


def test_its_polluter_is_found(run):
    (finding,) = run("flaky", "--test", "State.IsClean", "--", "./quiet")["findings"]
    assert (finding["kind"], finding["culprits"]) == ("order", ["State.IsSoiled"])


def test_a_test_is_not_cleared_while_runs_crash(run):
    report = run("flaky", "--budget", 2, "--test", "State.IsClean", "--", "env", "CRASH=1", "./quiet")
    assert report["verdict"] == "inconclusive"
    assert "without naming a test" in report["summary"]


def test_a_program_that_overrides_the_filter_is_refused(run):
    report = run("flaky", "--test", "State.IsClean", "--", "env", "OWN_FILTER=1", "./quiet")
    assert report["verdict"] == "invalid"
    assert "must obey --gtest_filter" in report["findings"][0]["message"]
