"""The CUDA levers of `opvet flaky`, with stand-ins for the GPU, its libraries and compute-sanitizer."""

import os
import shutil
import subprocess

import pytest

SANITIZER = """#!/bin/sh
tool=$2
while [ "$1" != --log-file ]; do shift; done
case $tool in
  memcheck) printf '========= COMPUTE-SANITIZER\\n========= Invalid __global__ read of size 4 bytes\\n'
            printf '=========     at 0x70 in scatter\\n========= ERROR SUMMARY: 21 errors\\n'
            printf '========= ERROR SUMMARY: 1 errors were not printed. Use --print-limit option\\n' ;;
  initcheck) printf '========= Error: Device not supported\\n========= ERROR SUMMARY: 1 error\\n' ;;
  racecheck) printf '========= RACECHECK SUMMARY: 0 hazards displayed (0 errors, 0 warnings)\\n' ;;
esac >"$2"
"""


@pytest.fixture
def study(opvet_json, build, tmp_path):
    """Runs `opvet flaky` on a line of shell that loads libraries of these names."""
    nvml = build / "tests/cpp/machine/fake_nvml"
    (tmp_path / "compute-sanitizer").write_text(SANITIZER)
    (tmp_path / "compute-sanitizer").chmod(0o755)
    env = {name: value for name, value in os.environ.items() if "CUDA" not in name}
    env |= {"LD_LIBRARY_PATH": str(nvml), "PATH": f"{tmp_path}:{env['PATH']}", "XDG_CACHE_HOME": str(tmp_path)}

    def run(line, libraries=("libcuda.so.1", "libc10_cuda.so")):
        preload = ":".join(str(shutil.copy(nvml / "libnvidia-ml.so.1", tmp_path / name)) for name in libraries)
        return opvet_json("flaky", "--", "env", f"LD_PRELOAD={preload}", "sh", "-c", line, env=env, cwd=tmp_path)

    return run


def test_failure_that_blocking_launches_stop_is_a_race(study):
    [finding] = study('test -n "$CUDA_LAUNCH_BLOCKING"')["findings"]
    assert finding["kind"] == "threads"
    assert "blocking CUDA launches" in finding["off"]["conditions"]
    assert finding["sanitizer"] == {"memcheck": 21, "initcheck": None, "racecheck": 0, "synccheck": None}
    assert "21 errors: Invalid __global__ read of size 4 bytes at 0x70 in scatter" in str(finding["notes"])


def test_failure_without_the_cache_is_replayed(study):
    [finding] = study('test -z "$PYTORCH_NO_CUDA_MEMORY_CACHING"')["findings"]
    assert finding["kind"] == "uninitialized"
    assert subprocess.run(finding["replay"], shell=True).returncode == 1


def test_levers_that_reach_nothing_are_not_tested(study):
    [finding] = study("false", libraries=())["findings"]
    assert {"CUDA launches", "CUDA memory cache"} <= set(finding["not_tested"])
    assert "sanitizer" not in finding
