import json
import os
import signal
import subprocess
import sys
import time

import pytest


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def counts(report):
    return {finding["subject"]: (finding["failures"], finding["runs"]) for finding in report["findings"]}


def wait_for(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def test_a_clean_result_states_its_bound(opvet_json):
    report = opvet_json("stress", "--runs", 50, "--", "true")
    assert report["verdict"] == "pass" and "below 5.8%" in report["summary"]


def test_each_invocation_is_judged_alone_and_all_are_kept(opvet_json):
    command = ["--", "sh", "-c", "test $OPVET_STRESS_RUN != 7"]
    assert list(counts(opvet_json("stress", "--runs", 10, *command)).values()) == [(1, 10)]
    assert opvet_json("stress", "--runs", 5, *command)["verdict"] == "pass"
    assert list(counts(opvet_json("history", "explain")).values()) == [(1, 15)]


def test_shards_split_the_plan(opvet_json, tmp_path):
    for shard in ("1/3", "2/3", "3/3"):
        opvet_json("stress", "--runs", 10, "--shard", shard, "--", "sh", "-c", "echo $OPVET_STRESS_RUN >> ran")
    assert sorted(map(int, (tmp_path / "ran").read_text().split())) == list(range(1, 11))
    assert opvet_json("stress", "--runs", 2, "--shard", "3/3", "--", "true")["verdict"] == "inconclusive"


@pytest.mark.parametrize(
    "words",
    ["--runs 0 -- true", "--runs 2 --shard 0/2 -- true", "--runs 2 --timeout nan -- true", "--runs 2 -- ./absent"],
)
def test_misuse_is_invalid(opvet_json, words):
    assert opvet_json("stress", *words.split())["verdict"] == "invalid"


def test_runs_overlap(opvet_json):
    meet = "touch $OPVET_STRESS_RUN; until test -e 1 -a -e 2 -a -e 3; do sleep 0.01; done"
    assert opvet_json("stress", "--runs", 3, "--jobs", 3, "--", "sh", "-c", meet)["verdict"] == "pass"


def test_a_time_out_is_a_failure(opvet_json):
    report = opvet_json("stress", "--runs", 1, "--timeout", 0.05, "--", "sleep", "100")
    assert report["verdict"] == "fail" and "timed out" in json.dumps(report["findings"])


def test_googletest_crash_skip_and_empty_filter(opvet_json, build):
    def stress(pattern):
        return opvet_json(
            "stress", "--runs", 4, "--", build / "tests/cpp/machine/gated_gtest", f"--gtest_filter={pattern}"
        )

    report = stress("Gate.*:*Crashes*")
    assert counts(report) == {"Bad.CrashesInRunTwo": (1, 4)} and report["skipped_tests"] == ["Gate.Closed"]
    assert stress("Gate.Closed")["verdict"] == stress("Nothing")["verdict"] == "inconclusive"


def test_catch2_and_ctest(opvet_json, build, tmp_path):
    report = opvet_json("stress", "--runs", 2, "--", build / "tests/cpp/machine/gated_catch2")
    assert (report["verdict"], report["skipped_tests"]) == ("pass", ["closed"])
    (tmp_path / "CTestTestfile.cmake").write_text(
        'add_test(ok true)\nadd_test(odd sh -c "test $OPVET_STRESS_RUN != 3")\n'
    )
    assert counts(opvet_json("stress", "--runs", 4, "--", "ctest")) == {"odd": (1, 4)}


def test_pytest_crash_and_a_failure_outside_every_test(opvet_json, tmp_path):
    (tmp_path / "test_k.py").write_text(
        "import atexit, os\nrun = os.environ['OPVET_STRESS_RUN']\n"
        "def test_leaves_a_trap():\n    if run == '1': atexit.register(os._exit, 9)\n"
        "def test_crashes():\n    if run == '2': os.abort()\n"
    )
    report = opvet_json("stress", "--runs", 3, "--", sys.executable, "-m", "pytest")
    assert counts(report) == {"test_k.py::test_crashes": (1, 3), f"{sys.executable} -m pytest": (1, 3)}


def test_the_machine_is_the_one_that_the_tests_saw(opvet_json, build):
    program = build / "tests/cpp/machine/gated_gtest"
    for threads, code in (("1", "false"), ("2", "true")):
        line = f"OMP_NUM_THREADS={threads} {program} --gtest_filter=Gate.Open && {code}"
        opvet_json("stress", "--runs", 5, "--", "sh", "-c", 'eval "$LINE"', env=os.environ | {"LINE": line})
    assert opvet_json("history", "explain")["findings"][0]["features"] == ["OMP_NUM_THREADS"]


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupt_keeps_finished_runs_and_leaves_no_child(opvet_json, tmp_path, number):
    script = "test $OPVET_STRESS_RUN -lt 4 || { setsid sleep 100 & echo $! > new; mv new pid; wait; }"
    command = ["opvet", "stress", "--runs", "9", "--jobs", "1", "--json", "--", "sh", "-c", script]
    with subprocess.Popen(command, stdout=subprocess.PIPE, start_new_session=True) as stress:
        wait_for((tmp_path / "pid").exists)
        os.killpg(stress.pid, number)
        report = json.load(stress.stdout)
    assert (report["verdict"], report["runs"], report["findings"][0]["missing_runs"]) == ("inconclusive", 3, 6)
    assert not os.path.exists(f"/proc/{(tmp_path / 'pid').read_text().strip()}")
    assert opvet_json("history", "explain")["attempts"] == 3
