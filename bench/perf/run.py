"""Measures opvet perf beside Google Benchmark's U test and PyTorch's z rule."""

import argparse
import math
import os
import subprocess
import tempfile
import time
from collections import Counter
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
from scipy import stats

import opvet

SERIES = Path(__file__).resolve().parents[3] / "shared" / "samples" / "benchmarks" / "unchanged-kernels"


def u_test_fails(old, new):
    return np.median(new) > np.median(old) and stats.mannwhitneyu(old, new, alternative="two-sided").pvalue < 0.05


def z_rule_fails(old_mean, old_sigma, new_mean):
    return (new_mean - old_mean) / np.maximum(old_sigma, 0.1 * old_mean) >= 3


def paired(options):
    program = Path(os.environ["OPVET_BUILD"]) / "bench" / "perf" / "bench_paired"
    print(f"\nPaired, a 0.5 ms kernel, {options.trials} trials a row")
    print("other core  slowdown  pass  fail  inconclusive  median s  longest s  U test fails  z rule fails")
    for load in [options.load] if options.load else ["idle", "busy"]:
        for slowdown in [0, 2] if options.slowdown is None else [options.slowdown]:
            lines = subprocess.check_output([program, str(options.trials), str(slowdown), load], text=True)
            rows = [line.split() for line in lines.splitlines()]
            verdicts = Counter(row[0] for row in rows)
            seconds = [float(row[1]) for row in rows]
            blocks = np.array([row[2:] for row in rows], float).reshape(len(rows), 2, -1)
            u_fails = sum(u_test_fails(old, new) for old, new in blocks)
            z_fails = sum(z_rule_fails(old.mean(), old.std(), new.mean()) for old, new in blocks)
            print(
                f"{load:10}  {slowdown:7}%  {verdicts['pass']:4}  {verdicts['fail']:4}  {verdicts['inconclusive']:12}"
                f"  {np.median(seconds):8.2f}  {max(seconds):9.2f}  {u_fails:12}  {z_fails:12}"
            )


class Gate:
    """A baseline in a scratch folder, fed with arrays of times."""

    def __init__(self, folder, runs):
        self.results, self.baseline = Path(folder) / "run.csv", Path(folder) / "baseline.json"
        self.baseline.unlink(missing_ok=True)
        for times in runs:
            assert opvet.record_speed(self.write(times), self.baseline)

    def write(self, times):
        self.results.write_text("".join(f"b{i:05},{value}\n" for i, value in enumerate(times)))
        return self.results

    def judge(self, times, update=False):
        return opvet.gate_speed(self.write(times), self.baseline, update=update)

    def catches(self, times, index, factor):
        slowed = times.copy()
        slowed[index] *= factor
        return any(f.kind == "slower" and f.subject == f"b{index:05}" for f in self.judge(slowed).findings)


def replay(folder, means):
    """The unchanged runs that pass after the first, and the share of doublings of one kernel that are caught."""
    gate, passed, caught = Gate(folder, means[:1]), 0, []
    for times in means[1:]:
        caught += [gate.catches(times, index, 2) for index in range(len(times))]
        passed += gate.judge(times, update=True).passed
    return passed, np.mean(caught)


def replay_rival(means, sigmas, fails):
    """Likewise for a rule that holds each run to the one before."""
    passed, caught = 0, []
    for run in range(1, len(means)):
        before = means[run - 1], sigmas[run - 1]
        caught += list(fails(*before, 2 * means[run], 2 * sigmas[run]))
        passed += not fails(*before, means[run], sigmas[run]).any()
    return passed, np.mean(caught)


def u_rule(old_mean, old_sigma, new_mean, new_sigma):
    """The files keep no samples, so these are 100 evenly spaced quantiles of a normal with their mean and sigma."""
    spread = stats.norm.ppf((np.arange(100) + 0.5) / 100)
    rows = zip(old_mean, old_sigma, new_mean, new_sigma, strict=True)
    return np.array([u_test_fails(a + s * spread, b + t * spread) for a, s, b, t in rows])


def series(options, folder):
    if not options.series.is_dir():
        print(f"\nThe real series is left out: {options.series} is absent")
        return
    runs = [list(ElementTree.parse(file).iter("BenchmarkResults")) for file in sorted(options.series.glob("*.xml"))]
    means, sigmas = (
        np.array([[float(row.find(tag).get("value")) for row in run] for run in runs])
        for tag in ("mean", "standardDeviation")
    )
    print(f"\nStored, {len(means) - 1} real CI runs of {means.shape[1]} unchanged kernels after a first")
    rows = {
        "opvet": replay(folder, means),
        "z rule": replay_rival(means, sigmas, lambda a, s, b, _: z_rule_fails(a, s, b)),
        "U test": replay_rival(means, sigmas, u_rule),
    }
    for name, (passed, caught) in rows.items():
        print(f"{name:8}{passed:3} pass, {caught:.0%} of doublings caught")
    random = np.random.default_rng(0)
    passed, caught = np.array([replay(folder, random.permutation(means)) for _ in range(options.trials // 5)]).T
    print(
        f"opvet, in {len(passed)} shuffled orders: {passed.mean():.1f} pass on average and {passed.min():.0f} at worst,"
        f" {caught.mean():.0%} caught on average and {caught.min():.0%} at worst"
    )


def normal(sigma):
    return lambda random, runs, count: sigma * random.standard_normal((runs, count))


def mixed(random, runs, count):
    return np.geomspace(0.003, 0.1, count) * random.standard_normal((runs, count))


def heavy_tails(random, runs, count):
    return 0.01 * random.standard_t(3, (runs, count))


def shifting(random, runs, count):
    return 0.005 * random.standard_normal((runs, count)) + 0.05 * random.standard_normal((runs, 1))


def three_hosts(random, runs, count):
    hosts = 0.08 * random.standard_normal((3, count)) + 0.05 * random.standard_normal((3, 1))
    return hosts[random.choice(3, runs, p=[0.6, 0.3, 0.1])] + 0.01 * random.standard_normal((runs, count))


def simulated(options, folder):
    print(f"\nStored, simulated: 12 runs recorded and then 20 gated with --update, {options.trials // 5} series a row")
    print("noise              benchmarks  false alarms  slowdown  caught")
    for name, noise, count, factor in [
        *(("0.5%", normal(0.005), count, 1.05) for count in (1, 5, 36, 500)),
        ("5%", normal(0.05), 36, 1.5),
        ("0.3% to 10%", mixed, 36, 1.5),
        ("1%, Student's t(3)", heavy_tails, 36, 1.5),
        ("5% for the suite", shifting, 36, 1.5),
        ("three hosts", three_hosts, 36, 2),
    ]:
        random, alarms, caught = np.random.default_rng(1), [], []
        for _ in range(options.trials // 5):
            runs = np.exp(noise(random, 32, count))
            gate = Gate(folder, runs[:12])
            caught += [gate.catches(times, random.integers(count), factor) for times in runs[12:]]
            alarms += [not gate.judge(times, update=True) for times in runs[12:]]
        print(f"{name:18} {count:10}  {np.mean(alarms):12.1%}  {factor - 1:8.0%}  {np.mean(caught):6.1%}")


def scale(folder):
    runs = np.exp(0.01 * np.random.default_rng(2).standard_normal((101, 10_000))) * np.geomspace(1e-8, 1, 10_000)
    gate = Gate(folder, [])
    files = [gate.write(times).rename(Path(folder) / f"{i}.csv") for i, times in enumerate(runs)]
    assert opvet.record_speed(files[:100], gate.baseline)
    print(f"\n10,000 benchmarks against 100 stored runs ({gate.baseline.stat().st_size / 1e6:.0f} MB), best of 3")
    for flags in ([], ["--json"], ["--update"]):
        best = math.inf
        for _ in range(3):
            start = time.perf_counter()
            command = ["opvet", "perf", "gate", files[100], "--baseline", gate.baseline, *flags]
            subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
            best = min(best, time.perf_counter() - start)
        print(f"opvet perf gate {' '.join(flags):9} {best:.2f} s")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", nargs="?", choices=["paired", "series", "simulated", "scale"])
    parser.add_argument("--trials", type=int, default=200)
    parser.add_argument("--load", choices=["idle", "busy"])
    parser.add_argument("--slowdown", type=int)
    parser.add_argument("--series", type=Path, default=SERIES, help="a folder of Catch2 XML files, one for each run")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        parts = {
            "series": lambda: series(options, folder),
            "simulated": lambda: simulated(options, folder),
            "scale": lambda: scale(folder),
            "paired": lambda: paired(options),
        }
        for part in [options.part] if options.part else parts:
            parts[part]()


if __name__ == "__main__":
    main()
