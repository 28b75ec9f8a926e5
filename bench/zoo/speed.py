"""How long a default check takes from Python, how much of that is opvet's own, and how much memory it adds."""

import statistics
import time
from typing import Any

import torch
from specimen import FLOATS, Function

import opvet

OPERATIONS = {
    "add": (torch.add, "m n, m n -> m n"),
    "gelu": (torch.nn.functional.gelu, "m n -> m n"),
    "softmax": (lambda x: x.softmax(-1), "m n -> m n"),
    "matmul": (torch.matmul, "m k, k n -> m n"),
}


def time_check(operation: Function, signature: str, dtype: str, seed: int) -> tuple[float, float]:
    """Seconds in all, and outside the kernel and the reference."""
    inside = 0.0

    def timed(*inputs: Any) -> Any:
        nonlocal inside
        start = time.perf_counter()
        result = operation(*inputs)
        inside += time.perf_counter() - start
        return result

    start = time.perf_counter()
    opvet.check(timed, timed, signature, dtypes=[dtype], framework="torch", seed=seed)
    total = time.perf_counter() - start
    return total, total - inside


def resident_mib(field: str) -> float:
    with open("/proc/self/status") as status:
        return next(int(line.split()[1]) for line in status if line.startswith(field)) / 1024


def main() -> None:
    print(f"{'median of 5 seeds':20}{'seconds':>10}{'in opvet':>10}{'added MiB':>12}")
    for name, (operation, signature) in OPERATIONS.items():
        for dtype in FLOATS:
            with open("/proc/self/clear_refs", "w") as peak:
                peak.write("5")  # Starts this process's peak of resident memory again.
            before = resident_mib("VmRSS")
            times = [time_check(operation, signature, dtype, seed) for seed in range(5)]
            total, own = map(statistics.median, zip(*times, strict=True))
            print(f"{f'{name}, {dtype}':20}{total:10.3f}{own:10.3f}{resident_mib('VmHWM') - before:12.0f}")
