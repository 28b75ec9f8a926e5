import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

import opvet

ABSENT = "cuda>=29"


def python(folder, *args, **variables):
    command = [sys.executable, *args]
    return subprocess.run(command, cwd=folder, env=os.environ | variables, capture_output=True, text=True)


def test_env_agrees_with_the_kernel(opvet_json):
    listed = re.search(r"^(flags|Features)\s*:(.*)", Path("/proc/cpuinfo").read_text(), re.M)[2].split()
    report = opvet_json("env")
    assert set(listed) <= set(report["features"])
    assert report["cores"] == len(os.sched_getaffinity(0))
    assert opvet_json("env", "--require", *listed)["verdict"] == "pass"


def test_env_saves_only_listed_variables(opvet_json, tmp_path):
    saved = tmp_path / "machine.json"
    opvet_json("env", "--save", saved, env=os.environ | {"OMP_NUM_THREADS": "3", "API_TOKEN": "hush"})
    assert "hush" not in saved.read_text()
    assert opvet_json("env", "--from", saved)["settings"]["OMP_NUM_THREADS"] == "3"


def test_require_tells_absent_from_unknown(opvet_json):
    assert opvet_json("env", "--require", ABSENT)["verdict"] == "fail"
    report = opvet_json("env", "--require", ABSENT, "bf61")
    assert report["verdict"] == "invalid"
    assert "Did you mean bf16?" in report["findings"][0]["message"]


def test_gpus_come_from_the_management_library(opvet_json, build):
    env = os.environ | {"LD_LIBRARY_PATH": str(build / "tests/cpp/machine/fake_nvml")}
    env.pop("CUDA_VISIBLE_DEVICES", None)
    report = opvet_json("env", "--require", "cuda:bf16", "cuda>=9.0", env=env)
    assert (report["verdict"], report["gpu_driver"]) == ("pass", "570.1")
    assert report["gpus"][0] == {"name": "Fake T4", "compute_capability": "7.5"}
    assert opvet_json("env", "--require", "cuda:bf16", env=env | {"CUDA_VISIBLE_DEVICES": "0"})["verdict"] == "fail"


@pytest.mark.parametrize(
    ("name", "capabilities"),
    [
        ("arrowlake_ultra9_285.cpuinfo", "bf16 f16"),
        ("broadwell_e5-2680v4.lscpu", ""),
        ("broadwell_e5-2690v4.cpuinfo", ""),
        ("cascadelake_8260m.cpuinfo", "bf16"),
        ("graviton2_neoverse_n1.cpuinfo", "f16"),
        ("graviton3_neoverse_v1.cpuinfo", "bf16 bf16-native f16"),
        ("sapphirerapids_8480.cpuinfo", "bf16 bf16-native f16 amx"),
        ("skylake_gold6132.cpuinfo", "bf16"),
        ("zen4_epyc9654.cpuinfo", "bf16 bf16-native"),
    ],
)
def test_real_cpus(opvet_json, samples, name, capabilities):
    report = opvet_json("env", "--from", samples / "cpuinfo" / f"{name}.txt")
    assert report["capabilities"] == capabilities.split()
    # Every name is known here too, whatever this machine has.
    assert opvet_json("env", "--require", *report["features"])["verdict"] != "invalid"


def test_cpu_text_is_judged_under_the_cap_in_force(opvet_json, tmp_path):
    (tmp_path / "cpu").write_text("model name: Chip\nflags: sse2 avx2 avx512f avx512bw avx512vl avx512dq\n")
    ask = ["env", "--from", tmp_path / "cpu", "--require", "bf16"]
    assert opvet_json(*ask)["verdict"] == "pass"
    assert opvet_json(*ask, env=os.environ | {"ONEDNN_MAX_CPU_ISA": "AVX2"})["verdict"] == "fail"


def test_python_adds_loaded_frameworks_and_facts(opvet_json, tmp_path):
    script = "import json, numpy, opvet; opvet.fact('mkldnn', True); print(json.dumps(opvet.env()))"
    (tmp_path / "machine.json").write_text(python(tmp_path, "-c", script).stdout)
    report = opvet_json("env", "--from", tmp_path / "machine.json")
    assert report["facts"] == {"mkldnn": "True"}
    assert {"python", "numpy"} <= report["versions"].keys() and "torch" not in report["versions"]


def test_requires_refuses_misuse_at_once():
    with pytest.raises(ValueError, match="bf61"):
        opvet.requires("bf61")
    for arguments in [(), (True,), (test_requires_refuses_misuse_at_once,)]:
        with pytest.raises(TypeError):
            opvet.requires(*arguments)


GATED = f"""
import unittest, opvet

def licence():
    return False

class TestGates(unittest.TestCase):
    @opvet.requires(lambda: True)
    def test_open(self):
        pass

    @opvet.requires(licence)
    def test_predicate(self):
        raise SystemError

@opvet.requires("{ABSENT}")
class TestClosed(unittest.TestCase):
    def test_closed(self):
        raise SystemError
"""


def test_gates_in_pytest(tmp_path):
    (tmp_path / "test_gated.py").write_text(GATED)
    output = python(tmp_path, "-m", "pytest", "-rs").stdout
    assert "1 passed, 2 skipped" in output
    assert re.search(r"test_gated.py:\d+: needs licence", output)
    output = python(tmp_path, "-m", "pytest", OPVET_MUST_HAVE=ABSENT).stdout
    assert "1 failed, 1 passed, 1 skipped" in output and "SystemError" not in output
    assert "bf61" in python(tmp_path, "-m", "pytest", OPVET_MUST_HAVE="bf61").stderr


def test_gates_in_unittest(tmp_path):
    (tmp_path / "test_gated.py").write_text(GATED)
    assert "OK (skipped=2)" in python(tmp_path, "-m", "unittest").stderr
    assert "FAILED (failures=2)" in python(tmp_path, "-m", "unittest", OPVET_MUST_HAVE=f"{ABSENT},user:licence").stderr


def test_gates_in_googletest(build):
    def run(name, **variables):
        command = [build / "tests/cpp/machine/gated_gtest", f"--gtest_filter={name}"]
        return subprocess.run(command, env=os.environ | variables, capture_output=True, text=True)

    assert "[  SKIPPED ] Gate.Closed" in run("Gate.*").stdout and run("Gate.*").returncode == 0
    assert "OPVET_MUST_HAVE lists" in run("Gate.Closed", OPVET_MUST_HAVE=ABSENT).stdout
    assert run("Gate.Closed", OPVET_MUST_HAVE=ABSENT).returncode == 1
    assert run("Bad.Mistyped").returncode == 1


def test_gates_in_catch2(opvet_json, build, tmp_path):
    program = build / "tests/cpp/machine/gated_catch2"
    subprocess.run([program, "-r", "junit", "-o", tmp_path / "catch.xml"], check=True)
    opvet_json("history", "add", "catch.xml", cwd=tmp_path)
    [finding] = opvet_json("history", "explain", cwd=tmp_path)["findings"]
    assert (finding["kind"], finding["subject"]) == ("never-ran", "closed")
    assert f"needs {ABSENT}" in json.dumps(finding)
    assert subprocess.run([program], env=os.environ | {"OPVET_MUST_HAVE": ABSENT}, capture_output=True).returncode == 1
