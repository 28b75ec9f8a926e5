"""`opvet flaky` on Catch2 v3, whose listing, report and default order all differ from v2's."""

import os
import subprocess
from pathlib import Path


def test_finds_a_polluter(opvet_json, root, tmp_path):
    prefix = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "opvet" / "catch2-v3"
    if not (prefix / "lib" / "libCatch2Main.so").exists():
        subprocess.run(["micromamba", "create", "-qy", "-p", prefix, "-c", "conda-forge", "catch2=3"], check=True)
    program = tmp_path / "sample"
    command = ["c++", "-std=c++20", root / "tests/cpp/process/sample_catch2.cpp", "-isystem", prefix / "include"]
    command += [f"-L{prefix}/lib", f"-Wl,-rpath,{prefix}/lib", "-Wl,--no-as-needed", "-lCatch2Main", "-lCatch2"]
    subprocess.run([*command, "-o", program], check=True)

    findings = opvet_json("flaky", "--", program, "~has mishap")["findings"]
    assert [(f["subject"], f["kind"], f["culprits"], f["replay_failed"]) for f in findings] == [
        ("passes", "order", ['-odd, "name" [x] ~\\'], True),
        ("fails", "always", [], True),
    ]
