"""`opvet flaky` on real suites. The search's accuracy is tested without processes, in tests/cpp/flaky."""

import json
import os
import runpy
import signal
import subprocess
import textwrap
import time
from pathlib import Path

import pytest


@pytest.fixture(autouse=True)
def plain_python(tmp_path, monkeypatch):
    """The suites run in a Python that cannot import opvet."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("PYTHONPATH", raising=False)
    monkeypatch.delenv("PYTEST_PLUGINS", raising=False)
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / ".cache"))


@pytest.fixture
def plant(root, build, tmp_path):
    suite_class = runpy.run_path(root / "bench/flaky/planted.py")["Suite"]

    def make(framework, kind, rate=1.0, parts=(5, 2, 8, 9)):
        suite = suite_class(framework, kind, rate, 10, parts)
        return suite, suite.make(tmp_path, build)

    return make


def write(**modules):
    for name, text in modules.items():
        Path(f"{name}.py").write_text(textwrap.dedent(text))


def replay(finding):
    return subprocess.run(finding["replay"], shell=True, capture_output=True, text=True)


@pytest.mark.parametrize(
    ("framework", "kind", "rate"),
    [
        *(("googletest", kind, 1.0) for kind in ("two", "needs", "second-run", "dirty-memory", "race", "always")),
        ("googletest", "instruction-set", 1.0),
        ("pytest", "two", 1.0),
        ("pytest", "second-run", 1.0),
        ("pytest", "randomness", 0.5),
    ],
)
def test_names_the_planted_cause_and_its_replay_fails(opvet_json, plant, framework, kind, rate):
    suite, command = plant(framework, kind, rate)
    report = opvet_json("flaky", "--test", suite.victim, "--", *command)
    assert suite.grade(report) == "right", report
    done = replay(report["findings"][0])
    assert done.returncode == 1
    assert suite.victim in done.stdout


def test_a_hunt_finds_a_polluter_that_is_declared_later(opvet_json, plant):
    suite, command = plant("googletest", "polluter", parts=(2, 7, 8, 9))
    assert suite.grade(opvet_json("flaky", "--", *command)) == "right"


def test_a_pass_says_which_levers_had_no_effect(opvet_json, plant):
    suite, command = plant("googletest", "healthy")
    report = opvet_json("flaky", "--test", suite.victim, "--", *command)
    assert (report["verdict"], report["findings"]) == ("pass", [])
    assert report["bound"] < 0.01
    assert {"heap", "order"} <= set(report["tried"])
    assert "hash seed" in report["not_tested"]


def test_catch2_names_are_quoted(opvet_json, build):
    report = opvet_json("flaky", "--test", "passes", "--", build / "tests/cpp/process/sample_catch2")
    assert report["findings"][0]["culprits"] == ['-odd, "name" [x] ~\\']
    assert "100 < 100" in replay(report["findings"][0]).stdout


def test_a_plain_command_gets_the_other_levers(opvet_json):
    (finding,) = opvet_json("flaky", "--", "sh", "-c", 'test "$OMP_NUM_THREADS" != 3', "it's")["findings"]
    assert (finding["kind"], replay(finding).returncode) == ("threads", 1)


def test_awkward_pytest_suite(opvet_json):
    """A crashing victim, an id to quote, a crashing bystander, retries, and a report that must survive."""
    write(
        test_a="""
        import os, pytest, unittest
        seen = []
        @pytest.mark.parametrize("word", ["it's $HOME"])
        def test_polluter(word): seen.append(word)
        def test_bystander(): os._exit(1)
        class Case(unittest.TestCase):
            def test_victim(self):
                if seen: os.abort()
        """
    )
    Path("ci.xml").write_text("precious")
    command = ["pytest", "-p", "pytest_rerunfailures", "--reruns", "2", "-x", "--junitxml", "ci.xml", "."]
    (finding,) = opvet_json("flaky", "--test", "test_a.py::Case::test_victim", "--", *command)["findings"]
    assert finding["culprits"] == ["test_a.py::test_polluter[it's $HOME]"]
    assert "SIGABRT" in finding["error"]
    assert "test_victim" in replay(finding).stderr
    assert Path("ci.xml").read_text() == "precious"


def test_a_suite_that_seeds_itself_is_left_so():
    """Its forks must draw what a process of its own would, though Python reseeds `random` at a fork."""
    write(
        conftest="import random; random.seed(0)",
        test_a="""
        import random
        def test_draws(): open("draws", "a").write(f"{random.random()}\\n")
        """,
    )
    with subprocess.Popen(["opvet", "flaky", "--test", "test_a.py::test_draws", "--", "pytest"]) as search:
        wait_for(lambda: Path("draws").exists() and len(Path("draws").read_text().split()) > 30)
        search.send_signal(signal.SIGINT)
    draws = Path("draws").read_text().split()
    assert len(set(draws)) <= 2, "one for the first run in a process, and one for the second"


def test_from_replays_the_order_and_seed(opvet_json, plant):
    suite, command = plant("googletest", "three")
    for seed in range(1, 100):
        if subprocess.run(
            [*command, "--gtest_shuffle", f"--gtest_random_seed={seed}", "--gtest_output=xml:ci.xml"]
        ).returncode:
            break
    report = opvet_json("flaky", "--from", "ci.xml", "--", *command)
    assert suite.grade(report) == "right"
    assert f"--gtest_random_seed={seed} " in report["findings"][0]["replay"]
    _, mended = plant("googletest", "healthy")
    assert opvet_json("flaky", "--from", "ci.xml", "--budget", 1, "--", *mended)["verdict"] == "inconclusive"


def test_from_imitates_and_compares_the_machine(opvet_json):
    subprocess.run(["opvet", "env", "--save", "ci.json"], env={**os.environ, "OMP_NUM_THREADS": "37"}, check=True)
    Path("CTestTestfile.cmake").write_text('add_test(sum sh -c "test x$OMP_NUM_THREADS != x37")')
    Path("ci.xml").write_text(
        f"""<testsuite><properties><property name="opvet_machine" value='{Path("ci.json").read_text()}'/></properties>
        <testcase name="sum" classname="sum" status="fail"><failure/></testcase></testsuite>"""
    )
    report = opvet_json("flaky", "--from", "ci.xml", "--", "ctest")
    assert [(f["subject"], f["kind"]) for f in report["findings"]] == [("sum", "threads")]
    assert any(d["name"].endswith("OMP_NUM_THREADS") and d["there"] == "37" for d in report["differences"])


def test_bad_input_is_invalid(opvet_json, plant):
    _, command = plant("googletest", "healthy")
    write(test_broken="import no_such_module")
    for arguments, words in [
        (["--test", "group0.test3", "--", *command], "did you mean Group0.Test3?"),
        (["--budget", "nan", "--", *command], "positive"),
        (["--from", "absent.xml", "--", *command], "cannot be read"),
        (["--", "./absent"], "cannot be run"),
        (["--", "pytest"], "no_such_module"),
    ]:
        report = opvet_json("flaky", *arguments)
        assert report["verdict"] == "invalid"
        assert words in report["findings"][0]["message"]


def test_the_end_of_the_budget_is_no_failure(opvet_json):
    report = opvet_json("flaky", "--budget", 0.3, "--", "sleep", "600")
    assert (report["verdict"], report["findings"]) == ("inconclusive", [])


def test_a_test_that_only_skips_shows_nothing(opvet_json, build):
    command = build / "tests/cpp/process/sample_googletest"
    assert opvet_json("flaky", "--test", "Sample.Skips", "--budget", 0.5, "--", command)["verdict"] == "inconclusive"


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def test_ctrl_c_leaves_no_child_and_the_search_resumes(opvet_json):
    script = 'echo >>runs; if [ "$(wc -l <runs)" = 40 ]; then echo $$ >pid; exec sleep 600; fi'
    with subprocess.Popen(["opvet", "flaky", "--json", "--", "sh", "-c", script], stdout=subprocess.PIPE) as search:
        wait_for(lambda: Path("pid").exists() and Path("pid").read_text())
        search.send_signal(signal.SIGINT)
        first = json.load(search.stdout)
    assert (first["verdict"], first["runs"], first["interrupted"]) == ("inconclusive", 39, True)
    assert not Path("/proc", Path("pid").read_text().strip()).exists()
    second = opvet_json("flaky", "--budget", 0.5, "--", "sh", "-c", script)
    assert (second["verdict"], second["resumed_runs"]) == ("pass", 39)
    assert len(Path("runs").read_text()) - second["runs"] in (1, 2), "only runs that were cut short are lost"
    assert not list(Path(".cache").rglob("flaky-*"))


def test_a_hang_is_a_failure_whose_replay_ends(opvet_json):
    script = 'test "$OMP_NUM_THREADS" != 3 || exec sleep 600'
    (finding,) = opvet_json("flaky", "--timeout", 1, "--jobs", 16, "--", "sh", "-c", script)["findings"]
    assert (finding["kind"], replay(finding).returncode) == ("threads", 124)


def test_a_module_that_pollutes_when_imported_is_found(opvet_json):
    write(test_a="import os; os.marked = 1\ndef test_idle(): pass")
    write(test_b="import os\ndef test_victim(): assert not hasattr(os, 'marked')")
    (finding,) = opvet_json("flaky", "--test", "test_b.py::test_victim", "--", "pytest")["findings"]
    assert finding["culprits"] == ["test_a.py::test_idle"]
