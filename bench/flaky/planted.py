"""Suites with one planted flake, for GoogleTest and pytest, and the answer that each should get."""

import random
from dataclasses import dataclass
from pathlib import Path
from typing import Any

TESTS_PER_GROUP = 25


@dataclass(frozen=True)
class Kind:
    cause: str | None
    culprits: int  # How many of the helpers; -1 for the victim itself.
    victim: str  # In pytest: true when the victim fails.
    helpers: tuple[str, ...] = ()
    imports: str = ""


POLLUTE = "state.polluted = state.by_chance()"
PYTEST_ONLY = ("hidden", "hash-seed")
NOTE = tuple(f"state.ran.add({i})" for i in range(3))
READS_HEAP = "np.empty(3000, np.uint8)[1500] != 0 and state.by_chance()"
NUMPY = "import numpy as np"

KINDS = {
    "polluter": Kind("order", 1, "state.polluted", (POLLUTE,)),
    "hidden": Kind("order", 1, "state.polluted", ("settings.configure()",), "import state as settings"),
    "cleaners": Kind("order", 1, "state.polluted", (POLLUTE, "state.polluted = False", "state.polluted = False")),
    "two": Kind("order", 2, "len(state.ran) == 2 and state.by_chance()", NOTE[:2]),
    "three": Kind("order", 3, "len(state.ran) == 3 and state.by_chance()", NOTE),
    "needs": Kind("order", 1, "not state.ran and state.by_chance()", NOTE[:1]),
    "second-run": Kind("order", -1, "next(state.counter) > 0 and state.by_chance()"),
    "uninitialized": Kind("uninitialized", 0, READS_HEAP, imports=NUMPY),
    "dirty-memory": Kind(
        "uninitialized", 0, "np.empty(776, np.uint8)[500] != 0 and state.by_chance()", ("np.full(776, 9, 'u1')",), NUMPY
    ),
    "race": Kind("threads", 0, "state.loses_an_update()"),
    "randomness": Kind("randomness", 0, "np.random.rand() < state.RATE", imports=NUMPY),
    "hash-seed": Kind("hash-seed", 0, "hash('label') % 1000 < 1000 * state.RATE"),
    "instruction-set": Kind("instruction-set", 0, "state.numpy_uses_avx2(np) and state.by_chance()", imports=NUMPY),
    "always": Kind("always", 0, "True"),
    "coin": Kind("unexplained", 0, "state.by_chance()"),
    "healthy": Kind(None, 0, "False"),
}

STATE = """
import itertools, os, random, threading, time

polluted = False
ran = set()
counter = itertools.count()

def by_chance():
    return random.SystemRandom().random() < RATE

def configure():
    global polluted
    polluted = by_chance()

def numpy_uses_avx2(np):
    features = np._core._multiarray_umath.__cpu_features__
    return features.get("X86_V3", features["AVX2"])

def loses_an_update():
    total, pause = [0], 0.001 * by_chance()
    def add():
        seen = total[0]
        if pause:
            time.sleep(pause)
        total[0] = seen + 1
    count = int(os.environ.get("OMP_NUM_THREADS", len(os.sched_getaffinity(0))))
    threads = [threading.Thread(target=add) for _ in range(count)]
    for step in ("start", "join"):
        for thread in threads:
            getattr(thread, step)()
    return total[0] != count
"""


@dataclass(frozen=True)
class Suite:
    """The tests in `parts` are the victim and its three helpers."""

    framework: str
    kind: str
    rate: float
    tests: int
    parts: tuple[int, ...]

    @classmethod
    def at_random(cls, framework: str, kind: str, rate: float, tests: int, seed: object) -> "Suite":
        return cls(framework, kind, rate, tests, tuple(random.Random(str(seed)).sample(range(tests), 4)))

    def id(self, number: int) -> str:
        group = number // TESTS_PER_GROUP
        return f"test_{group:02}.py::test_{number}" if self.framework == "pytest" else f"Group{group}.Test{number}"

    @property
    def victim(self) -> str:
        return self.id(self.parts[0])

    def make(self, folder: Path, build: Path, imports: str = "", work: str = "pass") -> list[str]:
        """Returns the test command, to be run in `folder`. Each pytest file has `imports`, and each test `work`."""
        if self.framework == "googletest":
            plant = " ".join(map(str, (self.kind, self.rate, self.tests, *self.parts)))
            return ["env", f"PLANT={plant}", str(build / "bench/flaky/planted_googletest")]
        kind = KINDS[self.kind]
        bodies = dict(zip(self.parts, (f"assert not ({kind.victim})", *kind.helpers), strict=False))
        (folder / "pytest.ini").write_text("[pytest]\n")
        (folder / "state.py").write_text(f"RATE = {self.rate}\n{STATE}")
        for first in range(0, self.tests, TESTS_PER_GROUP):
            numbers = range(first, min(first + TESTS_PER_GROUP, self.tests))
            tests = (f"def test_{n}():\n    {work}\n    {bodies.get(n, '')}\n" for n in numbers)
            text = "\n".join(["import state", kind.imports, imports, *tests])
            (folder / self.id(first).partition("::")[0]).write_text(text)
        return ["pytest", "-q"]

    def grade(self, report: dict[str, Any]) -> str:
        """Naming no cause is a miss. Another cause, other culprits or another test is wrong."""
        kind = KINDS[self.kind]
        if not report["findings"]:
            return "right" if kind.cause is None and report["verdict"] == "pass" else "missed"
        culprits = self.parts[:1] if kind.culprits < 0 else self.parts[1 : 1 + kind.culprits]
        found = [(f["subject"], f["kind"], sorted(f.get("culprits", []))) for f in report["findings"]]
        if found == [(self.victim, kind.cause, sorted(map(self.id, culprits)))]:
            return "right"
        return "missed" if kind.cause and found == [(self.victim, "unexplained", [])] else "wrong"
