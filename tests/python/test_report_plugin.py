"""--opvet-junit, --opvet-markdown and --opvet-html."""

import subprocess
import sys
from xml.etree import ElementTree

import pytest

SUITE = """
import numpy as np, opvet, pytest

opvet.compare(1.0, 1.0, name="at_import")

def test_passes():
    for _ in range(3):
        opvet.assert_close(np.ones(3), np.ones(3))
    opvet.assert_close({"a": 1, "b": 2}, {"a": 1, "b": 2})

def test_checks():
    opvet.check(lambda x: x, lambda x: x, "n -> n", sizes={"n": [3]}, dtypes=["float32"])

def test_expects_a_failure():
    with pytest.raises(opvet.Failure):
        opvet.assert_close(1.0, 2.0)

@pytest.mark.xfail
def test_known_fault():
    opvet.assert_close(1.0, 2.0)

@pytest.mark.flaky(reruns=1)
def test_second_try(values=[1.0, 2.0]):
    opvet.assert_close(values.pop(), 1.0)

def test_wrong():
    opvet.assert_close(np.zeros(3), np.ones(3), name="<y>")

def test_wrong_otherwise():
    assert 1 == 2, "no kernel"
"""


def run(folder, source, *args):
    (folder / "test_it.py").write_text(source)
    command = [sys.executable, "-m", "pytest", "-q", "--opvet-junit=r.xml", *args]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=120)


def outcomes(folder):
    return [
        (suite.get("name").rpartition("::")[2], suite.find("testcase")[0].tag)
        for suite in ElementTree.parse(folder / "r.xml").getroot()
    ]


def test_every_report_is_gathered(tmp_path):
    assert run(tmp_path, SUITE, "--opvet-html=out/r.html", "--opvet-markdown=r.md").returncode == 1
    assert outcomes(tmp_path) == [
        ("test_it.py", "system-out"),
        ("test_passes (3 times)", "system-out"),
        ("test_passes", "system-out"),
        ("test_checks", "system-out"),
        ("test_expects_a_failure", "system-out"),
        ("test_known_fault", "system-out"),
        ("test_second_try", "system-out"),
        ("test_wrong", "failure"),
        ("test_wrong_otherwise", "failure"),
    ]
    page = (tmp_path / "out/r.html").read_text()
    assert page.index("&lt;y&gt;") < page.index("no kernel") < page.index("test_passes")
    assert "Cases by size, dtype and layout" in page
    assert "Error over allowed error" in page
    assert "9 reports: 2 fail, 7 pass" in (tmp_path / "r.md").read_text()


@pytest.mark.parametrize("body", ["pass", "opvet.compare(1, 1)\ndef test_next(): raise KeyboardInterrupt"])
def test_a_run_without_evidence_is_no_pass(tmp_path, body):
    run(tmp_path, f"import opvet\ndef test_it(): {body}")
    assert outcomes(tmp_path)[-1] == ("pytest", "error")


def test_an_unwritable_file_fails_the_run(tmp_path):
    done = run(tmp_path, "import opvet\ndef test_it(): opvet.assert_close(1, 1)", "--opvet-html=test_it.py/r.html")
    assert done.returncode == pytest.ExitCode.USAGE_ERROR
    assert "1 passed" in done.stdout
    assert "r.html: cannot be written" in done.stdout
    assert outcomes(tmp_path) == [("test_it", "system-out")]
