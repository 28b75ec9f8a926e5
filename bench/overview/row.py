"""One row of the table: a piece of work through each interface."""

import json
import statistics
import subprocess
from dataclasses import dataclass, field
from pathlib import Path

from compare.run import Work, medians

BUDGET = 0.15
UNITS = {"s": 1, "ms": 1e-3, "µs": 1e-6, "ns": 1e-9}


def command(*words: object, status: int = 0) -> Work:
    def run() -> None:
        done = subprocess.run([str(word) for word in words], stdout=subprocess.DEVNULL)
        assert done.returncode == status, done

    return run


def show(seconds: float) -> str:
    rounded = float(f"{seconds:.2g}")
    unit = next(unit for unit, size in UNITS.items() if rounded >= size)
    return f"{rounded / UNITS[unit]:g} {unit}"


def cpp_seconds(program: Path, name: str) -> float:
    options = [f"--benchmark_filter=^{name}/real_time", f"--benchmark_min_time={BUDGET / 3}"]
    output = subprocess.check_output([program, *options, "--benchmark_repetitions=3", "--benchmark_format=json"])
    runs = [run for run in json.loads(output)["benchmarks"] if run["run_type"] == "iteration"]
    assert not any(run.get("error_occurred") for run in runs), runs
    return statistics.median(run["real_time"] * UNITS[run["time_unit"]] for run in runs)


@dataclass
class Row:
    feature: str
    input: str
    cpp: str = ""  # The name of a benchmark in overview.cpp.
    python: Work | None = None
    python_peers: dict[str, Work] = field(default_factory=dict)
    command: Work | None = None
    command_peers: dict[str, Work] = field(default_factory=dict)
    fewest_turns: int = 3

    def measure(self, program: Path) -> str:
        cells = [self.feature, self.input, show(cpp_seconds(program, self.cpp)) if self.cpp else ""]
        peer_cells = []
        for work, peers in ((self.python, self.python_peers), (self.command, self.command_peers)):
            if work is None:
                cells.append("")
                continue
            own, *others = medians(work, *peers.values(), budget=BUDGET, fewest_turns=self.fewest_turns)
            cells.append(show(own))
            peer_cells += [f"{name} {show(seconds)}" for name, seconds in zip(peers, others, strict=True)]
        return f"| {' | '.join(cells)} | {'; '.join(peer_cells)} |"
