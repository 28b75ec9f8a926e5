"""How fast `env`, `history` and `stress` are, and how often `explain` is right. Name parts to run only those."""

import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

ATTEMPTS = 1_000_000
FLAGS = ["avx2", "avx2 avx512f avx512bw", "avx2 avx512f avx512bw avx512_bf16"]


def seconds(*command: object) -> float:
    start = time.perf_counter()
    done = subprocess.run([str(word) for word in command], stdout=subprocess.DEVNULL)
    assert done.returncode in (0, 1), command
    return time.perf_counter() - start


def time_env(_folder: Path) -> None:
    print(f"opvet env: {statistics.median(seconds('opvet', 'env') for _ in range(100)) * 1e3:.1f} ms")


def time_stress(folder: Path) -> None:
    runs = 2000
    loop = f"i=0; while [ $i -lt {runs} ]; do /bin/true; i=$((i + 1)); done"
    stress = ["opvet", "stress", "--runs", runs, "--jobs", 1, "--db", folder / "stress.db", "--", "/bin/true"]
    extra = statistics.median(seconds(*stress) - seconds("sh", "-c", loop) for _ in range(3))
    print(f"opvet stress: {extra / runs * 1e3:.2f} ms a run more than a shell loop")


def write_run(path: Path, tests: int, draw: random.Random) -> Path:
    """Every test is intermittent, which is the most work for `explain`."""
    failure = '<failure message="assert 0.25 == 0.5">a traceback</failure>'
    cases = "".join(
        f'<testcase classname="tests.test_ops" name="test_op[{test}]" time="0.012">'
        f"{failure if draw.random() < 0.05 else ''}</testcase>"
        for test in range(tests)
    )
    host = f"host{draw.randrange(50)}"
    path.write_text(f'<testsuite name="pytest" id="{path.stem}" hostname="{host}" tests="{tests}">{cases}</testsuite>')
    return path


def time_history(folder: Path) -> None:
    """Loads in 300 calls at most, each with its own commit and one of three machines."""
    draw = random.Random(0)
    for kind, flags in enumerate(FLAGS):
        (folder / f"cpu{kind}").write_text(f"model name: Type {kind}\nflags: sse2 {flags}\n")
    for tests in (100, 1000, 10_000):
        db = folder / f"{tests}.db"
        files = [write_run(folder / f"{run}.xml", tests, draw) for run in range(ATTEMPTS // tests)]
        calls = min(300, len(files))
        add = ["opvet", "history", "add", "--db", db]
        load = sum(
            seconds(*add, *files[call::calls], "--machine", folder / f"cpu{call % 3}", "--commit", f"c{call}")
            for call in range(calls)
        )
        explain = seconds("opvet", "history", "explain", "--json", "--db", db)
        merge = seconds("opvet", "history", "merge", db, "--db", folder / f"{tests}-merged.db")
        print(
            f"{len(files)} runs of {tests} tests: add {load:.1f} s, explain {explain:.2f} s, merge {merge:.1f} s, "
            f"{db.stat().st_size / 1e6:.0f} MB"
        )


def simulate_fleets(_folder: Path) -> None:
    subprocess.run([Path(os.environ["OPVET_BUILD"]) / "bench/history/bench_fleets"], check=True)


PARTS = {"env": time_env, "stress": time_stress, "history": time_history, "fleets": simulate_fleets}

if __name__ == "__main__":
    sys.stdout.reconfigure(line_buffering=True)
    with tempfile.TemporaryDirectory() as scratch:
        for name in sys.argv[1:] or PARTS:
            PARTS[name](Path(scratch))
