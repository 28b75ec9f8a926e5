"""Hard conditions that cut across the commands: no room, no permission, no memory, kills, threads and forks."""

import json
import os
import resource
import shutil
import signal
import subprocess
import sys
import tempfile
import textwrap
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import opvet

WRITERS = {
    "baseline.json": ["perf", "record", "results.csv", "--baseline"],
    "history.db": ["history", "add", "junit.xml", "--db"],
    "machine.json": ["env", "--save"],
    "report.html": ["env", "--html"],
}


def write_inputs(folder, name="a"):
    (folder / "results.csv").write_text(f"{name},1,ms\n")
    (folder / "junit.xml").write_text(f'<testsuite><testcase name="{name}"/></testsuite>')


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def limited(what, amount):
    return lambda: resource.setrlimit(what, (amount, amount))


def python(script, folder):
    return subprocess.run([sys.executable, "-c", textwrap.dedent(script)], cwd=folder, timeout=120).returncode


@pytest.mark.parametrize("name", WRITERS)
def test_a_write_without_room_is_invalid_and_changes_nothing(opvet_json, tmp_path, name):
    write_inputs(tmp_path)
    assert opvet_json(*WRITERS[name], name, cwd=tmp_path)["verdict"] == "pass"
    write_inputs(tmp_path, "b")
    before = contents(tmp_path)
    report = opvet_json(*WRITERS[name], name, cwd=tmp_path, preexec_fn=limited(resource.RLIMIT_FSIZE, 100))
    assert (report["verdict"], report["findings"][0]["subject"]) == ("invalid", name)
    assert contents(tmp_path) == before


@pytest.fixture
def read_only():
    """The options that run the command in a folder which it may only read. Root may write anywhere, so steps down."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write_inputs(folder)
        program = shutil.copy(shutil.which("opvet"), folder)
        subprocess.run([program, *WRITERS["history.db"], "history.db"], cwd=folder, check=True)
        for path in [*folder.iterdir(), folder]:
            path.chmod(0o555)
        yield {"cwd": folder, "executable": program, "user": 65534 if os.geteuid() == 0 else None}


def test_a_read_only_folder_is_named_as_the_cause(opvet_json, read_only):
    for name, words in WRITERS.items():
        [finding] = opvet_json(*words, f"new/{name}", **read_only)["findings"]
        assert finding["subject"] == f"new/{name}"
        assert "Permission denied" in finding["message"]
    assert opvet_json("history", "explain", "--db", "history.db", **read_only)["verdict"] == "pass"


def test_stress_spends_no_run_that_it_cannot_record(opvet_json, read_only):
    with tempfile.TemporaryDirectory() as name:
        os.chmod(name, 0o777)
        report = opvet_json("stress", "--runs", 1, "--db", "history.db", "--", "touch", f"{name}/ran", **read_only)
        assert report["verdict"] == "invalid"
        assert not os.listdir(name)


def test_a_missing_scratch_folder_is_named(opvet_json, tmp_path):
    environment = os.environ | {"TMPDIR": str(tmp_path / "gone")}
    [finding] = opvet_json("stress", "--runs", 1, "--", "true", cwd=tmp_path, env=environment)["findings"]
    assert finding["subject"] == str(tmp_path / "gone")
    assert "TMPDIR" in finding["message"]


def test_a_writer_that_dies_halfway_leaves_the_old_baseline(tmp_path):
    write_inputs(tmp_path)
    assert opvet.record_speed(tmp_path / "results.csv", tmp_path / "baseline.json")
    before = (tmp_path / "baseline.json").read_bytes()
    script = """
        import resource, signal, opvet
        signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))
        opvet.record_speed("results.csv", "baseline.json")
    """
    assert python(script, tmp_path) == -signal.SIGXFSZ
    assert (tmp_path / "baseline.json").read_bytes() == before
    assert opvet.record_speed(tmp_path / "results.csv", tmp_path / "baseline.json")


def test_a_history_that_is_cut_short_is_refused(opvet_json, tmp_path):
    write_inputs(tmp_path)
    opvet_json(*WRITERS["history.db"], "cut.db", cwd=tmp_path)
    os.truncate(tmp_path / "cut.db", (tmp_path / "cut.db").stat().st_size - 5)
    for words in (["merge", "cut.db"], ["explain", "--db", "cut.db"]):
        assert "cut short" in opvet_json("history", *words, cwd=tmp_path)["findings"][0]["message"]


def test_running_out_of_memory_at_any_stage_is_invalid(opvet_json, tmp_path):
    for name, value in (("old.csv", 1), ("new.csv", 3)):
        (tmp_path / name).write_text("".join(f"b{i},{value}\n" for i in range(10_000)))
    assert opvet.record_speed(tmp_path / "old.csv", tmp_path / "baseline.json")
    words = ["perf", "gate", "new.csv", "--baseline", "baseline.json"]
    for mebibytes in range(8, 400, 8):
        report = opvet_json(*words, cwd=tmp_path, preexec_fn=limited(resource.RLIMIT_DATA, mebibytes << 20))
        if report["verdict"] != "invalid":
            break
        assert "out of memory" in report["findings"][0]["message"]
    assert report["verdict"] == "fail"


def test_a_child_forked_during_a_write_does_not_keep_the_baseline_locked(tmp_path):
    write_inputs(tmp_path)
    os.mkfifo(tmp_path / "slow.csv")
    script = """
        import os, signal, threading, opvet
        writer = threading.Thread(target=opvet.record_speed, args=("slow.csv", "baseline.json"))
        writer.start()
        with open("slow.csv", "w") as results:  # This opens once the writer holds the lock.
            child = os.fork()
            if child:
                results.write("a,1,ms")
        if not child:
            signal.alarm(30)
            os._exit(not opvet.record_speed("results.csv", "baseline.json"))
        raise SystemExit(os.waitpid(child, 0)[1] != 0)
    """
    assert python(script, tmp_path) == 0
    stored = json.loads((tmp_path / "baseline.json").read_text())
    assert len(stored["machines"]["any machine"]["a"]["runs"]) == 2


def test_threads_get_their_own_answers():
    def finds(index):
        expected = opvet.make_tensor((1 << 20,), "float32", seed=index)
        actual = opvet.make_tensor((1 << 20,), "float32", seed=index)
        actual[:index] += 1
        return opvet.compare(actual, expected).verdict

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(finds, [0, 1, 0, 2] * 2)) == ["pass", "fail"] * 4


def test_a_forked_child_can_use_what_its_parent_has_used(tmp_path):
    script = """
        import os, signal, opvet
        def works():
            x = opvet.make_tensor((1 << 21,), "float32")
            timed = opvet.compare_speed(lambda: sum(range(99)), lambda: sum(range(99)), budget=0.05)
            checked = opvet.check(abs, abs, "x: n -> y: n", dtypes=["float32"])
            return opvet.compare(x, x.copy()) and checked and timed.verdict != "invalid"
        assert works()
        if not (child := os.fork()):
            signal.alarm(100)
            os._exit(not works())
        raise SystemExit(os.waitpid(child, 0)[1] != 0)
    """
    assert python(script, tmp_path) == 0


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("a;1,250\nb;11,2\n", [1.25, 11.2]),
        ("\ufeffsep=;\r\na;1,5\r\nb;2\r\n", [1.5, 2]),
        ("a;1.250\nb;11.2\n", [1.25, 11.2]),
        ("a;2.500\nb;11,2\n", None),
        ("a;2,500\nb;11.2\n", None),
        ("a;2,500\nb;950\n", None),
        ("a;2.500\nb;950\n", None),
        ("a;2.500\nb;1.250\n", [2.5, 1.25]),
        ("a,2.500\nb,950\n", [2.5, 950]),
    ],
)
def test_a_mark_that_may_group_thousands_is_settled_by_its_column_or_refused(tmp_path, text, values):
    (tmp_path / "results.csv").write_text(text)
    report = opvet.record_speed(tmp_path / "results.csv", tmp_path / "baseline.json")
    if values is None:
        assert "thousands" in report.findings[0].message
    else:
        stored = json.loads((tmp_path / "baseline.json").read_text())["machines"]["any machine"]
        assert [series["runs"][0] for series in stored.values()] == values


@pytest.mark.parametrize(
    ("xml", "subject"),
    [
        ('<testsuites errors="1"><testsuite name="s" errors="1"><testcase name="a"/></testsuite></testsuites>', "s"),
        ('<testsuite><testcase name="a" status="FAILED"/></testsuite>', "a"),
        ('<testsuite><testcase name="a" status="error"/></testsuite>', "a"),
    ],
)
def test_a_failure_without_its_element_is_no_pass(opvet_json, tmp_path, xml, subject):
    (tmp_path / "junit.xml").write_text(xml)
    opvet_json("history", "add", "junit.xml", cwd=tmp_path)
    report = opvet_json("history", "explain", cwd=tmp_path)
    assert (report["verdict"], report["findings"][0]["subject"]) == ("fail", subject)


def test_a_runner_that_is_told_to_run_nothing_shows_nothing(opvet_json, build, tmp_path):
    (tmp_path / "test_a.py").write_text("def test_a():\n    assert False\n")
    googletest = build / "tests/cpp/machine/gated_gtest"
    for command in (
        [googletest, "--gtest_list_tests"],
        [googletest, "--gtest_repeat=0"],
        [googletest, "--help"],
        ["pytest", "--setup-only"],
    ):
        assert opvet_json("stress", "--runs", 1, "--", *command, cwd=tmp_path)["verdict"] == "inconclusive", command
