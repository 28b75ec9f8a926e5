"""Paired timing from outside. No verdict here hangs on a small difference in real time."""

import shlex
import sys
import time

import numpy as np
import pytest

import opvet


@pytest.fixture
def suite(build):
    return shlex.quote(str(build / "tests" / "cpp" / "perf" / "perf_suite"))


def kinds(report):
    return [finding.kind for finding in report.findings]


def result_kinds(old, new, **options):
    """What is found wrong with the results, whatever the timing."""
    return set(kinds(opvet.compare_speed(old, new, budget=0.002, **options))) - {"slower", "unresolved"}


def test_a_slower_command_fails_and_a_faster_one_passes(opvet_json):
    (finding,) = opvet_json("perf", "compare", "true", "sleep 0.05")["findings"]
    assert finding["kind"] == "slower"
    assert 1 < finding["interval"][0] <= finding["ratio"] <= finding["interval"][1]
    assert opvet_json("perf", "compare", "sleep 0.05", "true")["verdict"] == "pass"


@pytest.mark.parametrize("command", ["echo broken >&2; exit 3", "no-such-program", "kill -9 $$", " "])
def test_a_failing_command_is_invalid(command):
    assert opvet.compare_commands("true", command).verdict == "invalid"
    assert opvet.compare_commands(command, "true").verdict == "invalid"


def test_a_command_that_fails_later_is_invalid(tmp_path):
    report = opvet.compare_commands("true", f"mkdir {tmp_path / 'once'}")
    assert report.verdict == "invalid"
    assert "exists" in str(report)


def test_running_out_of_time_is_inconclusive(opvet_json):
    (finding,) = opvet_json("perf", "compare", "sleep 600", "sleep 600", "--budget", "0.1")["findings"]
    assert finding["verdict"] == "inconclusive"
    assert finding["seconds_needed"] >= 2


def test_google_benchmark_is_compared_benchmark_by_benchmark(suite):
    report = opvet.compare_commands(suite, f"GEMM=1.05 {suite}")
    assert [(f.kind, f.subject) for f in report.findings] == [("slower", "gemm/manual_time")]
    assert report.findings[0].ratio == pytest.approx(1.05)
    assert opvet.compare_commands(suite, f"GEMM=1.05 {suite}", margins={"gemm*": 0.2})


def test_a_broken_or_changed_suite_never_passes(suite):
    assert kinds(opvet.compare_commands(suite, f"GEMM=error {suite}")) == ["invalid"]
    assert kinds(opvet.compare_commands(suite, f"NO_GEMM=1 {suite}")) == ["missing"]
    assert kinds(opvet.compare_commands(f"NO_GEMM=1 {suite}", suite)) == ["no-baseline"]
    assert opvet.compare_commands(suite, f"NO_GEMM=1 {suite}", skip="gemm*")
    for command in ("true", f"{suite} --benchmark_out=x.json"):
        assert opvet.compare_commands(suite, command).verdict == "invalid"
    for both in (f"{suite} --benchmark_filter=nothing", f"{suite} && {suite}"):
        assert opvet.compare_commands(both, both).verdict == "invalid"


def test_a_suite_whose_results_go_elsewhere_is_not_timed_whole(suite, tmp_path):
    (tmp_path / "wrapper").write_text(f"{suite} --benchmark_out={tmp_path / 'own.json'}")
    for command in (f"sh {tmp_path / 'wrapper'}", f"env -u BENCHMARK_OUT {suite} --benchmark_format=json"):
        report = opvet.compare_commands(command, f"GEMM=2 {command}")
        assert report.verdict == "invalid"
        assert "did not reach opvet" in str(report)


def test_pytest_benchmark_is_recognised(tmp_path, monkeypatch):
    # Suites with no benchmark in common are judged from their first runs alone, which keeps this quick.
    monkeypatch.chdir(tmp_path)
    (tmp_path / "test_it.py").write_text("def test_a(benchmark): benchmark(int)\ndef test_b(benchmark): benchmark(int)")
    pytest_only = f"PYTEST_PLUGINS=pytest_benchmark.plugin PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 {sys.executable} -m pytest"
    report = opvet.compare_commands(f"{pytest_only} -k test_a", f"{pytest_only} -k test_b")
    assert [(f.kind, f.subject) for f in report.findings] == [
        ("missing", "test_it.py::test_a"),
        ("no-baseline", "test_it.py::test_b"),
    ]


def test_assert_not_slower():
    def slow(seconds):
        time.sleep(seconds)

    def fast(seconds):
        return sum(range(100))

    assert opvet.assert_not_slower(slow, fast, args=(0.005,)).ratio < 1
    with pytest.raises(opvet.Failure, match=r"FAIL slow: .* slower"):
        opvet.assert_not_slower(fast, slow, args=(0.005,))
    with pytest.raises(opvet.Failure, match="INCONCLUSIVE"):
        opvet.assert_not_slower(slow, slow, args=(0.005,), budget=0.01)


def test_work_that_a_call_only_promises_is_refused():
    async def later():
        time.sleep(1)

    for lazy in (later, lambda: (time.sleep(1) for _ in range(3)), lambda: map(time.sleep, [1])):
        with pytest.raises(TypeError, match="would not be timed"):
            opvet.compare_speed(lazy, lazy)


def test_misuse_and_errors_are_raised():
    with pytest.raises(TypeError, match="compare_commands"):
        opvet.compare_speed("old", "new")
    with pytest.raises(TypeError, match="tuples"):
        opvet.compare_speed(np.sin, np.sin, args=np.ones(3))
    with pytest.raises(ValueError, match="margin"):
        opvet.compare_speed(int, int, margin=float("nan"))
    with pytest.raises(ZeroDivisionError):
        opvet.compare_speed(int, lambda: 1 / 0)


A, B = np.random.default_rng(0).standard_normal((2, 8, 4096), np.float32)


def test_another_order_of_summation_is_no_fault():
    assert not result_kinds(lambda: A @ B.T, lambda: np.cumsum(A[:, None] * B, axis=2)[..., -1])


def test_a_fast_wrong_kernel_fails():
    assert result_kinds(lambda: A @ B.T, lambda: np.empty((8, 8), np.float32)) >= {"values"}
    assert result_kinds(lambda: A * 1e-9, lambda: np.zeros_like(A)) == {"values"}
    assert result_kinds(lambda: {"y": (A + 1, B + 1)}, lambda: {"y": (A + 1, B + 1.01)}) == {"values"}
    assert result_kinds(lambda: A + 1, lambda: A[:1] + 1) == {"shape"}
    assert "missing" in result_kinds(lambda: A + 1, lambda: None)
    assert not result_kinds(lambda: A + 1, lambda: A + 1.01, atol=0.1)


def test_an_unwritten_output_fails():
    def gemm(a, b, out):
        np.matmul(a, b.T, out=out)

    def nothing(a, b, out):
        pass

    out = np.zeros((8, 8), np.float32)
    assert "values" in result_kinds(gemm, nothing, args=(A, B, out))
    gemm(A, B, out)
    assert "values" in result_kinds(gemm, nothing, args=(A, B, out), outputs=(out,))
    assert not result_kinds(gemm, gemm, args=(A, B, out), outputs=(out,))


def test_kernels_that_work_in_place_or_at_random_are_no_fault():
    def increment(x):
        x += 1
        return x

    assert not result_kinds(increment, increment, args=(np.zeros(4),))
    random = np.random.default_rng(0)
    report = opvet.compare_speed(random.random, random.random, args=(4,), budget=0.002)
    assert "values" not in kinds(report)
    assert "not compared" in str(report)
