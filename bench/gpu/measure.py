"""Comparison on a GPU, beside PyTorch and the device's own bandwidth. `./dev test gpu` runs it.

Exits 1 if a target is missed: 5 times PyTorch's speed, 80% of the bandwidth, and under 16 MiB of device memory.
"""

import statistics
import sys
import time
from collections.abc import Callable

import torch

import opvet

ELEMENTS = 2**28


def seconds(work: Callable[[], object]) -> float:
    """The median wall time of 20 calls, each waited for."""
    times = []
    for _ in range(21):
        torch.cuda.synchronize()
        start = time.perf_counter()
        work()
        torch.cuda.synchronize()
        times.append(time.perf_counter() - start)
    return statistics.median(times[1:])


def measure(dtype: torch.dtype) -> bool:
    expected = torch.randn(ELEMENTS, dtype=dtype, device="cuda")
    actual = expected * (1 + torch.finfo(dtype).eps)
    spare = torch.empty_like(expected)
    torch.cuda.synchronize()
    free_before = torch.cuda.mem_get_info()[0]
    torch.cuda.reset_peak_memory_stats()
    ours = seconds(lambda: opvet.assert_close(actual, expected, on_device=True))
    extra = (
        free_before - torch.cuda.mem_get_info()[0] + torch.cuda.max_memory_allocated() - torch.cuda.memory_allocated()
    )
    # A copy reads one tensor and writes one, so it moves as many bytes as a comparison reads.
    copy = seconds(lambda: spare.copy_(expected))
    theirs = seconds(lambda: torch.testing.assert_close(actual, expected))
    print(
        f"{dtype}: opvet {ours * 1e3:.3f} ms, PyTorch {theirs * 1e3:.3f} ms ({theirs / ours:.1f}x); "
        f"{copy / ours:.0%} of a copy's {2 * expected.nbytes / copy / 1e9:.0f} GB/s; {extra / 2**20:.1f} MiB extra"
    )
    return theirs / ours >= 5 and copy / ours >= 0.8 and extra < 16 << 20


if __name__ == "__main__":
    print(f"{torch.cuda.get_device_name()}, PyTorch {torch.__version__}, {ELEMENTS} elements")
    met = [measure(dtype) for dtype in (torch.float32, torch.bfloat16)]
    sys.exit(0 if all(met) else "a target was missed")
