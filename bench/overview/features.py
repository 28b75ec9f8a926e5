"""The work that is timed. Each row is measured before the next is made, so rows may share files."""

import itertools
import random
import shlex
import sys
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import torch
from compare.run import failing
from files.run import NUMPY_PEER
from flaky.run import BUILD, search, timed
from history.run import write_run
from perf.run import Gate
from planted import Suite
from row import Row, command

import opvet

COLUMNS = 250


def compare(folder: Path) -> Iterator[Row]:
    files = folder / "actual.npy", folder / "expected.npy"
    for wrong, size in itertools.product((False, True), (1000, 50_000, 4_000_000)):
        expected = opvet.make_tensor((size // COLUMNS, COLUMNS), "float32")
        chance = opvet.make_tensor(expected.shape, "float32", seed=1, low=0, high=1)
        actual = np.where(wrong & (chance < 0.1), expected + 1 + 10 * chance, np.nextafter(expected, np.inf))
        np.save(files[0], actual)
        np.save(files[1], expected)
        pair = torch.from_numpy(actual), torch.from_numpy(expected)
        ours, peer = (
            partial(failing, check, *pair) if wrong else partial(check, *pair)
            for check in (opvet.assert_close, torch.testing.assert_close)
        )
        yield Row(
            "compare, 10% wrong" if wrong else "compare, passing",
            f"{size:,} elements",
            cpp=f"compare_{'failing' if wrong else 'passing'}/{size}",
            python=ours,
            python_peers={"PyTorch": peer},
            command=command("opvet", "compare", *files, status=wrong),
            command_peers={"NumPy script": command(sys.executable, "-c", NUMPY_PEER, *files, status=wrong)},
        )


def generate(_folder: Path) -> Iterator[Row]:
    for size in (1000, 4_000_000):
        shape = size // COLUMNS, COLUMNS
        yield Row(
            "make_tensor",
            f"{size:,} elements",
            cpp=f"make_tensor/{size}",
            python=partial(opvet.make_tensor, shape, torch.float32, framework="torch"),
            python_peers={"PyTorch": partial(torch.testing.make_tensor, shape, dtype=torch.float32, device="cpu")},
        )


def check(_folder: Path) -> Iterator[Row]:
    kernels = {"scale": (lambda x: 3 * x, "n -> n"), "matmul": (lambda a, b: a @ b, "m k, k n -> m n")}
    for name, (kernel, signature) in kernels.items():
        work = partial(opvet.check, kernel, kernel, signature, dtypes=["float32"])
        yield Row("check", f"{name}, `{signature}`", cpp=f"check_{name}", python=work)


def spin(seconds: float) -> None:
    end = time.perf_counter() + seconds
    while time.perf_counter() < end:
        pass


def compare_speed(_folder: Path) -> Iterator[Row]:
    for label, microseconds in {"10 µs": 10, "10 ms": 10_000}.items():
        call, line = partial(spin, microseconds / 1e6), f"sleep {microseconds / 1e6:f}"
        yield Row(
            "paired timing",
            f"a wait of {label}",
            cpp=f"compare_speed/{microseconds}",
            python=partial(opvet.assert_not_slower, call, call, margin=0.1),
            command=command("opvet", "perf", "compare", line, line, "--margin", 10),
        )


def perf_gate(folder: Path) -> Iterator[Row]:
    for size in (10, 1000):
        gate = Gate(folder, [opvet.make_tensor((size,), "float64", seed=run, low=1, high=1.01) for run in range(10)])
        yield Row(
            "perf gate",
            f"{size:,} benchmarks",
            cpp=f"gate/{size}",
            python=partial(opvet.gate_speed, gate.results, gate.baseline),
            command=command("opvet", "perf", "gate", gate.results, "--baseline", gate.baseline),
        )


def env(_folder: Path) -> Iterator[Row]:
    peers = {"lscpu": command("lscpu")}
    yield Row("env", "no GPU", cpp="env", python=opvet.env, command=command("opvet", "env"), command_peers=peers)


def history(folder: Path) -> Iterator[Row]:
    draw = random.Random(0)
    commits = itertools.count()

    def add(db: Path, *files: Path) -> None:
        """At a new commit, or the runs would be known already."""
        command("opvet", "history", "add", *files, "--db", db, "--commit", f"c{next(commits)}")()

    for tests in (10, 10_000):
        db = folder / f"history-{tests}.db"
        files = [write_run(folder / f"{run}.xml", tests, draw) for run in range(20)]
        add(db, *files)
        explain = command("opvet", "history", "explain", "--db", db, status=1)
        yield Row("history explain", f"20 runs of {tests:,} tests", command=explain)
        yield Row("history add", f"1 run of {tests:,} tests", command=partial(add, db, files[0]))


def stress(folder: Path) -> Iterator[Row]:
    for tests in (10, 1000):
        suite = Suite("googletest", "healthy", 1.0, tests, (0, 1, 2, 3)).make(folder, BUILD)
        options = ["--runs", 20, "--jobs", 1, "--db", folder / f"stress-{tests}.db"]
        yield Row(
            "stress",
            f"20 runs of {tests:,} GoogleTests",
            command=command("opvet", "stress", *options, "--", *suite),
            command_peers={"shell loop": command("sh", "-ec", f"for _ in $(seq 20); do {shlex.join(suite)}; done")},
        )


def flaky(folder: Path) -> Iterator[Row]:
    def ours(suite: Suite, words: list[str], place: Path) -> None:
        assert suite.grade(search(words, str(place), "--test", suite.victim)[1]) == "right"

    def peer(suite: Suite, place: Path) -> None:
        _, output = timed(["detect-test-pollution", "--failing-test", suite.victim, "--tests", "."], str(place))
        assert output.strip().endswith(suite.id(suite.parts[1])), output

    for tests in (10, 100):
        place = folder / f"flaky-{tests}"
        place.mkdir()
        suite = Suite("pytest", "hidden", 1.0, tests, (tests - 1, tests // 2))
        yield Row(
            "flaky",
            f"a polluter among {tests} pytest tests",
            command=partial(ours, suite, suite.make(place, BUILD), place),
            command_peers={"detect-test-pollution": partial(peer, suite, place)},
            fewest_turns=1,
        )


FEATURES = {
    feature.__name__: feature
    for feature in (compare, generate, check, compare_speed, perf_gate, env, history, stress, flaky)
}
