"""The Catch2 matchers against v3, which Debian 12 lacks and conda-forge has."""

import os
import subprocess
from pathlib import Path


def test_the_matchers_work_with_v3(root, build, tmp_path):
    prefix = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "opvet" / "catch2-v3"
    if not (prefix / "lib" / "libCatch2Main.so").exists():
        subprocess.run(["micromamba", "create", "-qy", "-p", prefix, "-c", "conda-forge", "catch2=3"], check=True)
    program = tmp_path / "matchers"
    command = ["c++", "-std=c++20", "-Wall", "-Wextra", "-Wno-missing-field-initializers", "-Werror", "-o", program]
    command += [root / "tests/cpp/catch2/matchers.cpp", "-I", root / "include", "-isystem", prefix / "include"]
    for folder in (prefix / "lib", build):
        command += [f"-L{folder}", f"-Wl,-rpath,{folder}"]
    subprocess.run([*command, "-Wl,--no-as-needed", "-lCatch2Main", "-lCatch2", "-lopvet"], check=True)

    assert subprocess.run([program]).returncode == 0
    failed = subprocess.run([program, "[output]"], capture_output=True, text=True)
    assert failed.returncode != 0
    assert "Catch2 v3" in failed.stdout
    assert "FAIL softmax: the last column is wrong [values]" in failed.stdout
    assert "fails when  n % 16 != 0" in failed.stdout
