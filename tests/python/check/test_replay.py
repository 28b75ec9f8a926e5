"""A failure can be run again, saved, and named even when the process dies."""

import platform
import re
import shlex
import subprocess
import sys

import numpy as np
import pytest
from safetensors.numpy import load_file

import opvet

SUITE = """
import ctypes, time
import pytest
import opvet

def double(x):
    return 2 * x

@pytest.mark.parametrize("label", ["it's <odd>"])
def test_tail(label):
    opvet.check(lambda x: 2 * x + (len(x) % 7 == 5), double, "n -> n")

def test_crash():
    opvet.check(lambda x: ctypes.string_at(8) if len(x) == 33 else 2 * x, double, "x: n -> n")

def test_wild_pointer():
    opvet.check(lambda x: ctypes.string_at(1 << 62), double, "x: n -> n")

def test_hang():
    opvet.check(lambda x: time.sleep(60) if len(x) == 33 else 2 * x, double, "x: n -> n", timeout=1)

def test_seed():
    assert opvet.check(double, double, "n -> n", seed=2).seed == 42
"""


def wrong_at_five(x):
    return -x + (len(x) % 7 == 5)


@pytest.fixture
def shell(tmp_path):
    (tmp_path / "test_suite.py").write_text(SUITE)

    def run(command):
        done = subprocess.run(command, shell=True, cwd=tmp_path, capture_output=True, text=True, timeout=120)
        return done.returncode, done.stdout + done.stderr

    return run


PYTEST = f"{shlex.quote(sys.executable)} -m pytest -q test_suite.py"


def test_the_replay_line_runs_just_that_case(shell):
    _, output = shell(f"{PYTEST}::test_tail")
    code, again = shell(re.search(r"replay +(OPVET_CASE=.*)", output)[1])
    assert code == 1
    assert "the one case that OPVET_CASE names fails" in again
    assert "input 0 [5]" in again


@pytest.mark.parametrize(
    ("test", "words"), [("test_crash", "crashed with SIGSEGV"), ("test_hang", "within the timeout")]
)
def test_a_crash_or_hang_names_its_case_despite_capture(shell, test, words):
    code, output = shell(f"{PYTEST}::{test}")
    assert code not in (0, 1)
    assert words in output
    assert re.search(rf"case +x\[33\].*\n +replay +OPVET_CASE=\w+ .*::{test}", output)


def test_only_a_protection_fault_points_to_alignment(shell):
    # On x86-64, an address that is not canonical gives the same fault as an aligned load from an unaligned one.
    assert ("an aligned load" in shell(f"{PYTEST}::test_wild_pointer")[1]) == (platform.machine() == "x86_64")
    assert "an aligned load" not in shell(f"{PYTEST}::test_crash")[1]


def test_the_seed_option_moves_every_check(shell):
    assert shell(f"{PYTEST}::test_seed --opvet-seed 40")[0] == 0


def test_other_checks_run_in_full_during_a_replay(fault, monkeypatch):
    finding = fault("values", wrong_at_five, np.negative, "n -> n")
    monkeypatch.setenv("OPVET_CASE", finding.replay.split()[0].removeprefix("OPVET_CASE="))
    assert fault("values", wrong_at_five, np.negative, "n -> n").case == finding.case
    assert opvet.check(np.negative, np.negative, "m n -> m n").cases > 100


@pytest.mark.parametrize("token", ["nonsense", "12", "ee9d711100000000dbacd1f9"])
def test_a_mangled_token_is_misuse(monkeypatch, token):
    monkeypatch.setenv("OPVET_CASE", token)
    with pytest.raises(ValueError, match="copy it whole"):
        opvet.check(np.negative, np.negative, "n -> n")


def test_the_smallest_case_is_saved(fault, tmp_path):
    fault("values", wrong_at_five, np.negative, "x: n -> y: n", save=tmp_path / "case.safetensors")
    saved = load_file(tmp_path / "case.safetensors")
    assert saved["x"].shape == (5,)
    assert np.array_equal(saved["expected/y"], -saved["x"])
    assert np.array_equal(saved["actual/y"], wrong_at_five(saved["x"]))


def test_a_case_that_cannot_be_saved_keeps_its_verdict(vet):
    report = vet(wrong_at_five, np.negative, "n -> n", save="/proc/case.safetensors")
    assert report.verdict == "fail"
    assert "not saved" in str(report)
