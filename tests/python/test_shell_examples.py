"""Runs the manual's shell examples, as they are written, in a small project that has the files they name."""

import os
import re
import subprocess
from pathlib import Path

import numpy as np
import pytest
from safetensors.numpy import save_file

PAGES = sorted((Path(__file__).parents[2] / "docs").glob("*.md"))
# The first builds opvet itself, and tests/full has the cluster that the second needs.
RUN_ELSEWHERE = re.compile(r"^\./dev |--slurm")
STATUS = {"opvet compare actual.safetensors": 1, "opvet flaky --test": 1, "opvet flaky --from": 3}

FILES = {
    "tests/test_gemm.py": "def test_square():\n    assert 2 * 2 == 4\n",
    "tests/test_nms.py": "kept = []\ndef test_counts():\n    assert not kept\ndef test_keep():\n    kept.append(1)\n",
    **dict.fromkeys(["pytest.ini", "old/pytest.ini", "new/pytest.ini"], "[pytest]\ntestpaths = tests\n"),
    "junit.xml": '<testsuite><testcase classname="Gemm" name="Bfloat16"/></testsuite>',
    "ci-report.xml": '<testsuite><testcase classname="Gemm" name="Bfloat16"><failure/></testcase></testsuite>',
    "lscpu.txt": "Architecture: x86_64\nModel name: Old Xeon\nFlags: fpu sse sse2 avx\n",
    **{
        f"{side}/bench/test_speed.py": "import time\nimport pytest\n\n@pytest.mark.benchmark(max_time=0.001)\n"
        f"def test_wait(benchmark):\n    benchmark(time.sleep, {seconds})\n"
        for side, seconds in [("old", 0.01), ("new", 0)]
    },
}


def examples(page):
    """Each command, with the lines that the page shows it printing."""
    for language, block in re.findall(r"^```(sh|console)\n(.*?)^```$", page.read_text(), re.MULTILINE | re.DOTALL):
        lines = [line for line in block.splitlines() if line]
        if language == "console":
            yield lines[0].removeprefix("$ "), [line for line in lines[1:] if line.strip() != "..."]
        else:
            yield from ((line, []) for line in lines if not RUN_ELSEWHERE.search(line))


@pytest.fixture
def project(tmp_path, build):
    bench, tests = build / "tests/cpp/perf/perf_suite", build / "tests/cpp/process/healthy_googletest"
    programs = dict.fromkeys(["build/bench", "old/build/bench", "new/build/bench"], bench)
    programs |= dict.fromkeys(["build/kernel_tests", "kernel_tests"], tests)
    for name in FILES | programs:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
    for name, text in FILES.items():
        (tmp_path / name).write_text(text)
    for name, program in programs.items():
        (tmp_path / name).symlink_to(program)

    ones = np.ones(3, np.float32)
    np.save(tmp_path / "actual.npy", ones)
    np.save(tmp_path / "expected.npy", ones)
    logits = np.linspace(1, 2, 68, dtype=np.float32).reshape(4, 17)
    np.savez(tmp_path / "expected.npz", hidden=ones, logits=logits, mask=ones)
    save_file({"hidden": ones, "logits": np.where(np.arange(17) < 16, logits, 0)}, tmp_path / "actual.safetensors")

    setup = [
        "git init -q && git -c user.name=ci -c user.email=ci@example.com commit -q --allow-empty -m Start",
        "build/bench --benchmark_out=results.json",
    ]
    subprocess.run(" && ".join(setup), shell=True, cwd=tmp_path, check=True, capture_output=True)
    return tmp_path


@pytest.mark.parametrize("page", [page for page in PAGES if any(examples(page))], ids=lambda page: page.stem)
def test_shell_examples(page, project):
    def run(line):
        environment = os.environ | {"GITHUB_STEP_SUMMARY": "summary.md", "XDG_CACHE_HOME": str(project / ".cache")}
        return subprocess.run(line, shell=True, cwd=project, env=environment, capture_output=True, text=True)

    if page.stem == "reports":
        run("opvet perf record results.json --baseline baseline.json").check_returncode()
    for line, shown in examples(page):
        done = run(line)
        expected = next((status for start, status in STATUS.items() if line.startswith(start)), 0)
        assert done.returncode == expected, f"{line}\n{done.stdout}{done.stderr}"
        assert [text for text in shown if text not in done.stdout.splitlines()] == [], done.stdout
