"""Measures `opvet flaky`: its accuracy on simulated and on real planted suites, and its speed beside a peer."""

import argparse
import collections
import json
import os
import subprocess
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from planted import KINDS, PYTEST_ONLY, Suite

BUILD = Path(os.environ["OPVET_BUILD"])
RATES = (1.0, 0.5, 0.1)

# The planted suites need no plugin, and loading those that happen to be installed would slow both tools.
ENVIRONMENT = {**os.environ, "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1", "PYTEST_PLUGINS": "", "PYTHONDONTWRITEBYTECODE": ""}


def timed(command: list[str], folder: str) -> tuple[float, str]:
    start = time.perf_counter()
    done = subprocess.run(command, cwd=folder, env=ENVIRONMENT, capture_output=True, text=True)
    return time.perf_counter() - start, done.stdout


def search(command: list[str], folder: str, *options: str) -> tuple[float, dict[str, Any]]:
    seconds, output = timed(["opvet", "flaky", "--json", *options, "--", *command], folder)
    return seconds, json.loads(output)


def rates_for(kind: str) -> tuple[float, ...]:
    if kind in ("always", "healthy"):
        return (1.0,)
    # At 100% these would be tests that always fail.
    return (0.8, 0.5, 0.1) if kind in ("randomness", "hash-seed", "coin") else RATES


def planted_suites(args: argparse.Namespace) -> Iterator[Suite]:
    for framework in args.frameworks:
        for kind in args.kinds:
            if framework != "pytest" and kind in PYTEST_ONLY:
                continue
            for rate in rates_for(kind):
                for tests in args.tests:
                    yield Suite.at_random(framework, kind, rate, tests, (args.seed, framework, kind, rate, tests))


def accuracy(args: argparse.Namespace) -> None:
    grades: collections.Counter[str] = collections.Counter()
    for suite in planted_suites(args):
        options = ["--budget", args.budget] if args.budget else []
        options += [] if args.hunt else ["--test", suite.victim]
        with tempfile.TemporaryDirectory() as folder:
            seconds, report = search(suite.make(Path(folder), BUILD), folder, *options)
        grade = suite.grade(report)
        grades[grade] += 1
        found = ", ".join(f["kind"] + ("" if f["replay_failed"] else " (no replay)") for f in report["findings"])
        setup = f"{suite.framework:10} {suite.kind:15} {suite.rate:4.0%} {suite.tests:4} tests"
        print(f"{setup} {seconds:6.1f} s {report['runs']:5} runs  {grade:6} {found or report['verdict']}", flush=True)
    counts = ", ".join(f"{grades[grade]} {grade}" for grade in ("right", "missed", "wrong"))
    print(f"planted: {grades.total()} trials, {counts}")


SPEED_SUITES = {
    "torch": {"imports": "import torch", "work": "torch.ones(4).sum()"},
    "10ms": {"imports": "import time", "work": "time.sleep(0.01)"},
}


def speed(args: argparse.Namespace) -> None:
    for name in args.suites:
        for polluter in args.polluters:
            suite = Suite("pytest", "hidden" if args.hidden else "polluter", 1.0, 1000, (999, polluter))
            with tempfile.TemporaryDirectory() as folder:
                command = suite.make(Path(folder), BUILD, **SPEED_SUITES[name])
                timed([*command, "--collect-only"], folder)  # Both tools find the bytecode cached.
                ours, report = search(command, folder, "--test", suite.victim)
                theirs, output = timed(
                    ["detect-test-pollution", "--failing-test", suite.victim, "--tests", "."], folder
                )
            assert suite.grade(report) == "right" and output.strip().endswith(suite.id(polluter)), (report, output)
            times = f"opvet {ours:5.1f} s, detect-test-pollution {theirs:5.1f} s, ratio {ours / theirs:.2f}"
            print(f"{name:5} polluter at {polluter:3}: {times}", flush=True)


def kernels(args: argparse.Namespace) -> None:
    program = str(BUILD / "bench/flaky/get_valid_counts_test")
    for kernel in ("Right", "DirtyScratch", "RacyCounter", "PartialBarrier"):
        seconds, report = search(
            [program, f"--gtest_filter={kernel}/*"], ".", *(["--budget", args.budget] if args.budget else [])
        )
        print(f"get_valid_counts, {kernel}: {report['verdict']} after {report['runs']} runs in {seconds:.1f} s")
        for finding in report["findings"]:
            print(f"  {finding['subject']}: {finding['message']} [{finding['kind']}]", flush=True)


def simulated(args: argparse.Namespace) -> None:
    subprocess.run([BUILD / "bench/flaky/flaky_simulate", str(args.trials), str(args.seed)], check=True)


def main() -> None:
    parts = {"simulated": simulated, "planted": accuracy, "kernels": kernels, "speed": speed}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", nargs="?", choices=parts, help="default: all")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--trials", type=int, default=10, help="simulated: for each setup")
    parser.add_argument("--frameworks", nargs="+", default=["googletest", "pytest"])
    parser.add_argument("--kinds", nargs="+", default=list(KINDS), choices=KINDS)
    parser.add_argument("--tests", nargs="+", type=int, default=[100], help="planted: the sizes of the suites")
    parser.add_argument("--hunt", action="store_true", help="planted: do not name the test")
    parser.add_argument("--budget", help="planted: seconds for each trial")
    parser.add_argument("--suites", nargs="+", default=list(SPEED_SUITES), choices=SPEED_SUITES)
    parser.add_argument("--hidden", action="store_true", help="speed: the polluter's code gives no hint")
    parser.add_argument("--polluters", nargs="+", type=int, default=[3, 500], help="speed: positions before test 999")
    args = parser.parse_args()
    for part in [parts[args.part]] if args.part else parts.values():
        part(args)


if __name__ == "__main__":
    main()
