"""Times each feature through each of its interfaces, beside its peers, and prints the table of docs/speed.md.

usage: ./dev bench overview [FEATURE...]   compare generate check compare_speed perf_gate env history stress flaky
       ./dev bench overview gate           hold the C++ timings to a stored baseline
       ./dev bench overview gate BUILD [OPTION...]   or to another build, with `opvet perf compare`
"""

import os
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

BENCH = Path(__file__).parents[1]
BUILD = Path(os.environ["OPVET_BUILD"])
PROGRAM = "bench/overview/bench_overview"
BASELINE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "opvet" / "overview-baseline.json"

# Its time is set by the least evidence that a verdict needs, not by the speed of the code.
UNGATED = "compare_speed"


def gate_paired(old_build: Path, options: list[str]) -> int:
    programs = [shlex.quote(str(build.resolve() / PROGRAM)) for build in (old_build, BUILD)]
    options = options or ["--margin", "10", "--budget", "300"]
    return subprocess.call(["opvet", "perf", "compare", *programs, "--skip", f"{UNGATED}/*", *options])


def gate_stored(folder: Path) -> int:
    results, machine = folder / "results.json", folder / "machine.json"
    options = [f"--benchmark_out={results}", f"--benchmark_filter=-{UNGATED}", "--benchmark_min_time=0.2"]
    subprocess.run([BUILD / PROGRAM, *options], check=True)
    subprocess.run(["opvet", "env", "--save", machine], check=True, stdout=subprocess.DEVNULL)
    BASELINE.parent.mkdir(parents=True, exist_ok=True)
    action = ["gate", "--update"] if BASELINE.exists() else ["record"]
    return subprocess.call(["opvet", "perf", *action, results, "--baseline", BASELINE, "--machine", machine])


def print_table(names: list[str], folder: Path) -> None:
    # The features borrow from the other benchmarks, and load PyTorch, which a gate does without.
    sys.path += [str(BENCH), str(BENCH / "flaky")]
    from features import FEATURES

    if not set(names) <= FEATURES.keys():
        sys.exit(__doc__)
    print("| Feature | Input | C++ | Python | Command | Peers |\n|---|---|---|---|---|---|")
    for name in names or FEATURES:
        for row in FEATURES[name](folder):
            print(row.measure(BUILD / PROGRAM), flush=True)


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["gate", old_build, *options]:
            sys.exit(gate_paired(Path(old_build), options))
        case ["gate"]:
            # The folder stays, as the commands that a finding offers name the results in it.
            (BUILD / "overview").mkdir(exist_ok=True)
            sys.exit(gate_stored(BUILD / "overview"))
        case names:
            with tempfile.TemporaryDirectory() as scratch:
                print_table(names, Path(scratch))
