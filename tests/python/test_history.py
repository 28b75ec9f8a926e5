import contextlib
import json
import os
import signal
import sqlite3
import subprocess
import sys
import time

import pytest


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def junit(name, failing=(), tests=("a", "b"), second=0):
    cases = "".join(
        f'<testcase classname="S" name="{test}">{"<failure/>" * (test in failing)}</testcase>' for test in tests
    )
    with open(name, "w") as file:
        file.write(f'<testsuite name="{name}" timestamp="2026-01-01T00:00:{second:02}">{cases}</testsuite>')
    return name


def cpu(name, flags):
    with open(name, "w") as file:
        file.write(f"model name: {name}\nflags: sse2 {flags}\n")
    return name


def kinds(report):
    return {finding["subject"]: finding["kind"] for finding in report["findings"]}


def test_a_run_counts_once(opvet_json):
    junit("run.xml", "a")
    opvet_json("history", "add", "run.xml")
    assert opvet_json("history", "add", "run.xml", "./run.xml")["runs"] == 0
    opvet_json("history", "add", "run.xml", "--commit", "abc")
    opvet_json("history", "add", "run.xml", "--commit", "abc", "--machine", cpu("old", ""))
    report = opvet_json("history", "explain")
    assert (report["runs"], report["host_types"], report["commits"]) == (1, 1, 1)


def test_merging_is_free_of_order_and_repeats(opvet_json):
    for i in range(12):
        machine = cpu("old", "") if i % 2 else cpu("new", "avx2")
        run = junit(f"{i}.xml", "a" * (i % 2) + "b" * (i >= 6), second=i)
        opvet_json("history", "add", run, "--machine", machine, "--commit", f"v{i}", "--db", f"{i % 3}.db")
    opvet_json("history", "merge", "0.db", "1.db", "2.db", "--db", "x.db")
    opvet_json("history", "merge", "2.db", "1.db", "--db", "0.db")
    opvet_json("history", "merge", "1.db", "0.db", "1.db", "--db", "1.db")
    report = opvet_json("history", "explain", "--db", "x.db")
    assert report == opvet_json("history", "explain", "--db", "1.db")
    assert kinds(report) == {"S.a": "machine", "S.b": "commit"}
    assert report["findings"][0]["features"] == ["avx2"] and report["findings"][1]["commit"] == "v6"


def test_git_places_an_old_commit_that_is_tested_late(opvet_json):
    subprocess.run(["git", "init", "-q"], check=True)
    commits = []
    for day in (1, 2):
        date = {"GIT_COMMITTER_DATE": f"2026-01-0{day}T00:00:00"}
        commit = ["git", "-c", "user.name=x", "-c", "user.email=x@example.com", "commit", "-qm.", "--allow-empty"]
        subprocess.run(commit, env=os.environ | date, check=True)
        commits.append(subprocess.check_output(["git", "rev-parse", "HEAD"], text=True).strip())
    opvet_json("history", "add", *[junit(f"new{i}.xml", "a") for i in range(6)], "--commit", commits[1])
    opvet_json("history", "add", *[junit(f"old{i}.xml", second=9) for i in range(6)], "--commit", commits[0])
    [finding] = opvet_json("history", "explain")["findings"]
    assert (finding["previous_commit"], finding["commit"]) == tuple(commits)


def test_concurrent_writers_lose_nothing(opvet_json):
    writers = [subprocess.Popen(["opvet", "history", "add", junit(f"{i}.xml")]) for i in range(16)]
    assert [writer.wait() for writer in writers] == [0] * 16
    assert opvet_json("history", "explain")["runs"] == 16


def test_a_killed_writer_loses_nothing_acknowledged(opvet_json):
    opvet_json("history", "add", junit("small.xml", "a"), "--db", "h.db")
    large = junit("large.xml", tests=[f"t{i}" for i in range(50_000)])
    writer = subprocess.Popen(["opvet", "history", "add", large, "--db", "h.db"])
    while writer.poll() is None and not os.path.exists("h.db-journal"):
        time.sleep(0.001)
    writer.send_signal(signal.SIGKILL)
    writer.wait()
    report = opvet_json("history", "explain", "--db", "h.db")
    assert kinds(report) == {"S.a": "always"} and report["attempts"] in (2, 50_002)
    opvet_json("history", "add", large, "--db", "h.db")
    assert opvet_json("history", "explain", "--db", "h.db")["attempts"] == 50_002


def test_bad_input_changes_nothing(opvet_json, tmp_path):
    (tmp_path / "cut.xml").write_text("<testsuite><testcase name='a'/>")
    report = opvet_json("history", "add", junit("good.xml"), "cut.xml", "--db", "h.db")
    assert (report["verdict"], report["findings"][0]["subject"]) == ("invalid", "cut.xml")
    assert opvet_json("history", "explain", "--db", "h.db")["verdict"] == "invalid"
    assert not (tmp_path / "h.db").exists()
    assert opvet_json("history", "add", "good.xml", "--db", "cut.xml")["verdict"] == "invalid"
    assert (tmp_path / "cut.xml").read_text().startswith("<testsuite>")
    assert opvet_json("history", "add", junit("none.xml", tests=()))["verdict"] == "inconclusive"


@pytest.mark.parametrize(
    ("pragma", "cause"), [("user_version = 99", "upgrade"), ("application_id = 1", "not an opvet")]
)
def test_a_foreign_database_is_refused(opvet_json, pragma, cause):
    opvet_json("history", "add", junit("run.xml"), "--db", "h.db")
    with contextlib.closing(sqlite3.connect("h.db")) as database:
        database.execute(f"PRAGMA {pragma}")
    for command in (["add", "run.xml", "--db", "h.db"], ["explain", "--db", "h.db"], ["merge", "h.db"]):
        assert cause in opvet_json("history", *command)["findings"][0]["message"]


def test_names_stay_text(opvet_json):
    name = "x'); DROP TABLE runs; --"
    opvet_json("history", "add", junit("run.xml", [name], [name]), "--commit", name)
    assert kinds(opvet_json("history", "explain", name)) == {f"S.{name}": "always"}


def test_a_file_that_one_host_cannot_import_follows_the_machine(opvet_json, tmp_path):
    for i in range(10):
        case = 'classname="t" name="test_a">' if i % 2 else 'classname="" name="t"><error/>'
        (tmp_path / "run.xml").write_text(f'<testsuite name="pytest" id="{i}"><testcase {case}</testcase></testsuite>')
        opvet_json("history", "add", "run.xml", "--machine", cpu("new", "avx2") if i % 2 else cpu("old", ""))
    assert kinds(opvet_json("history", "explain")) == {"t.py": "machine"}


def test_the_pytest_plugin_embeds_the_fingerprint_and_ids(opvet_json, tmp_path):
    (tmp_path / "v1.2").mkdir()
    (tmp_path / "v1.2/test_k.py").write_text(
        "import opvet\ncalls = []\ndef test_once():\n    opvet.fact('mine', 7)\n    calls.append(1)\n"
        "    assert len(calls) > 1\n"
    )
    subprocess.run([sys.executable, "-m", "pytest", "--reruns=2", "--junitxml=run.xml"], check=True)
    opvet_json("history", "add", "run.xml", "--db", "h.db")
    assert kinds(opvet_json("history", "explain", "--db", "h.db")) == {"v1.2/test_k.py::test_once": "intermittent"}
    with contextlib.closing(sqlite3.connect("h.db")) as database:
        [(fingerprint,)] = database.execute("SELECT fingerprint FROM machines")
    assert json.loads(fingerprint)["facts"] == {"mine": "7"}


def test_the_listener_embeds_the_fingerprint_and_hidden_failures(opvet_json, build):
    program = build / "tests/cpp/machine/gated_gtest"
    subprocess.run([program, "--gtest_filter=*First*:*Open", "--gtest_repeat=3", "--gtest_output=xml:run.xml"])
    opvet_json("history", "add", "run.xml")
    report = opvet_json("history", "explain")
    assert kinds(report) == {"Bad.FailsFirstTime": "intermittent"} and report["host_types"] == 1


@pytest.mark.parametrize(
    ("name", "attempts", "failed", "troubled"),
    [
        ("bazel_generated", 1, 1, {"bazel/failing_absl_test": "always"}),
        ("catch2", 1, 1, {"is constant evaluated": "always"}),
        ("ctest_2022", 4, 1, {"fail_test_output": "always", "skipped_test": "never-ran"}),
        ("gtest_2022", 10, 1, {}),
        ("gtest_old_disabled", 3, 2, {"TestSuite.DISABLED_Testcase": "never-ran"}),
        ("local_ctest325_until_pass", 5, 3, {"missing_exe": "always", "disabled": "never-ran"}),
        ("local_gtest112_fail_skip_disabled", 3, 1, {"E.first_fails": "always", "E.skip": "never-ran"}),
        ("local_pytest9_collection_error", 1, 1, {"test_broken.py": "always"}),
        ("local_pytest9_reruns", 6, 4, {"test_k.py::test_fails_once": "intermittent"}),
        ("local_pytest9_xfail_teardown", 9, 4, {"test_k.py::test_fail_and_teardown_error": "always"}),
        ("nextest", 3, 1, {"oxidized_navigation::parry3d test_failure": "always"}),
        ("pytest62_xfail", 3, 2, {"test_example.py::test_xfail": "never-ran"}),
        ("pytest_horovod_fail", 4, 1, {"test/test_spark.py::SparkTests::test_rsh_events": "always"}),
        ("pytest_horovod_mpi", 24, 0, {}),
        ("surefire_calc", 2, 2, {}),
        ("surefire_flaky", 2, 1, {}),
    ],
)
def test_real_files(opvet_json, samples, name, attempts, failed, troubled):
    opvet_json("history", "add", samples / "junit" / f"{name}.xml")
    report = opvet_json("history", "explain")
    assert (report["attempts"], report["failed_attempts"]) == (attempts, failed)
    assert troubled.items() <= kinds(report).items()
