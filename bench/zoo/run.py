"""Counts the faulty kernels that `check` catches and the honest ones that it refuses, beside fixed tolerances."""

import argparse
import dataclasses
import importlib
import json
import os
import re
import subprocess
from collections.abc import Callable, Iterator
from pathlib import Path

import libraries
import peers
import speed
import torch
from specimen import Result, vet

PYTHON_PARTS = {
    "faulty": ["faulty_numbers", "faulty_memory"],
    "honest": ["honest"],
    "further": ["further", "further_still", "further_faults"],
}
PARTS = [*PYTHON_PARTS, "cpp", "libraries", "speed"]


def run_python(part: str, seed: int, only: str) -> Iterator[Result]:
    for module in PYTHON_PARTS[part]:
        for specimen in importlib.import_module(module).ZOO:
            if re.search(only, f"{specimen.name}, {specimen.dtype}"):
                others = {} if part == "further" else peers.judge(specimen, seed)
                yield dataclasses.replace(vet(specimen, seed), **others)


def run_cpp(seed: int, only: str) -> Iterator[Result]:
    program = Path(os.environ["OPVET_BUILD"], "bench/zoo/zoo")
    done = subprocess.run([program, str(seed), only], stdout=subprocess.PIPE, text=True, check=True)
    return (Result(**fields) for fields in json.loads(done.stdout))


def print_table(results: list[Result]) -> None:
    faulty = [result for result in results if result.fault]
    honest = [result for result in results if not result.fault]
    judges: dict[str, Callable[[Result], bool]] = {
        "opvet.check": lambda result: result.verdict != "pass",
        "assert_close, 12 inputs": lambda result: not result.assert_close_passes,
        "tolerance 1e-2, 12 inputs": lambda result: not result.loose_passes,
    }
    seeds = len({result.seed for result in results})
    print(f"{len(faulty) // seeds} faulty and {len(honest) // seeds} honest pairs of kernel and dtype; seeds: {seeds}")
    print(f"{'':28}{'faulty caught':>16}{'honest refused':>18}")
    for name, objects in judges.items():
        caught, refused = (f"{sum(map(objects, group))} of {len(group)}" for group in (faulty, honest))
        print(f"{name:28}{caught:>16}{refused:>18}")
    named = sum(result.is_right for result in faulty)
    print(f"opvet gave the expected finding for {named}, in {len({result.fault for result in faulty})} kinds of fault")


def is_shown_wrong(result: Result) -> bool:
    return f"{result.name}, {result.dtype}" in libraries.SHOWN_WRONG


def print_further(results: list[Result]) -> None:
    stock = [result for result in results if not result.fault]
    refused = [result for result in stock if not result.is_right]
    operations, wrong = len({result.name for result in stock}), sum(map(is_shown_wrong, refused))
    print(f"{operations} further operations: {len(refused)} of {len(stock)} pairs refused, {wrong} of them rightly")
    print(f"further faults: {sum(r.is_right for r in results if r.fault)} of {len(results) - len(stock)} caught")


def show(result: Result, detail: int) -> None:
    surprise = not result.is_right and not is_shown_wrong(result)
    if detail > 1 or surprise:
        outcome = "right" if not surprise else "MISSED" if result.fault else "REFUSED"
        figures = f"{result.kinds or f'{result.used or 0:.0%} of the tolerance'}, {result.seconds:.2f} s"
        print(f"{outcome:8}{result.name}, {result.dtype}, seed {result.seed}: {figures}", flush=True)
    if detail > 0 and surprise:
        print(result.text)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--seeds", type=int, default=20, help="how many; the further operations take the first alone")
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--only", default="", help="a regular expression for 'name, dtype'")
    parser.add_argument("-v", action="count", default=0, help="print wrong Reports; twice, list every result too")
    options = parser.parse_args()
    torch.set_num_threads(1)

    def collect(parts: list[str], seeds: int) -> list[Result]:
        results = []
        for seed in range(options.first_seed, options.first_seed + seeds):
            for part in (part for part in parts if part in options.parts):
                for result in run_cpp(seed, options.only) if part == "cpp" else run_python(part, seed, options.only):
                    show(result, options.v)
                    results.append(result)
        return results

    if results := collect(["cpp", "faulty", "honest"], options.seeds):
        print_table(results)
    if results := collect(["further"], 1):
        print_further(results)
    if "libraries" in options.parts:
        libraries.main()
    if "speed" in options.parts:
        speed.main()


if __name__ == "__main__":
    main()
