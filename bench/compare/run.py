"""Times compare and make_tensor through Python, beside PyTorch and NumPy.

usage: ./dev bench compare [large] [wrong] [other_failures] [transposed] [small] [generate] [dtypes] [layouts] [memory]
"""

import contextlib
import ctypes
import os
import statistics
import sys
import time
import timeit
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import ml_dtypes
import numpy as np
import torch

import opvet

FLOATS = [torch.float32, torch.float16, torch.bfloat16]
LARGE = (8000, 4200)
MEDIUM = (2000, 2100)

Work = Callable[[], object]


def timer(work: Work) -> Callable[[], float]:
    """Warms up, and returns a function that gives the seconds a call in a batch of about a millisecond."""
    first = timeit.timeit(work, number=1)
    batch = 1 if first > 0.1 else max(1, int(1e-3 / timeit.timeit(work, number=1)))
    return lambda: timeit.timeit(work, number=batch) / batch


def medians(*works: Work, budget: float = 0.5, fewest_turns: int = 3) -> list[float]:
    """They are timed in turns, so that they meet the same noise."""
    timers = [timer(work) for work in works]
    deadline = time.perf_counter() + budget
    turns: list[list[float]] = []
    while len(turns) < fewest_turns or time.perf_counter() < deadline:
        turns.append([measure() for measure in timers])
    return [statistics.median(times) for times in zip(*turns, strict=True)]


def row(label: str, ours: Work, peers: list[tuple[str, Work, float]]) -> None:
    for name, peer, target in peers:
        own, other = medians(ours, peer)
        verdict = f"target {target:g}x {'ok' if other / own >= target else 'MISSED'}" if target else ""
        times = f"{own * 1e6:>9.1f} us  {name:<19}{other * 1e6:>11.1f} us"
        print(f"{label:<38}{times}{other / own:>8.2f}x  {verdict}", flush=True)


def name_of(dtype: torch.dtype) -> str:
    return str(dtype).removeprefix("torch.")


def close_pair(shape: tuple[int, ...], dtype: torch.dtype) -> tuple[torch.Tensor, torch.Tensor]:
    """Tensors in PyTorch's own memory. About half the elements of a float one are a unit in the last place apart."""
    expected = opvet.make_tensor(shape, dtype, framework="torch").clone()
    actual = expected.clone()
    if dtype.itemsize > 1 and (dtype.is_floating_point or dtype.is_complex):
        actual.view(torch.uint8)[..., :: dtype.itemsize] ^= opvet.make_tensor(shape, "bool", seed=1, framework="torch")
    return actual, expected


def against_torch(label: str, actual: Any, expected: Any, target: float, **options: Any) -> None:
    peer = ("assert_close", partial(torch.testing.assert_close, actual, expected, **options), target)
    row(label, partial(opvet.assert_close, actual, expected, **options), [peer])


def large() -> None:
    read = ctypes.CDLL(str(Path(os.environ["OPVET_BUILD"]) / "bench/compare/libplain_read.so")).plain_read
    read.argtypes = [ctypes.c_void_p, ctypes.c_void_p, ctypes.c_size_t]
    for dtype in FLOATS:
        actual, expected = close_pair(LARGE, dtype)
        kind = ml_dtypes.bfloat16 if dtype == torch.bfloat16 else name_of(dtype)
        arrays = [tensor.view(torch.uint8).numpy().view(kind) for tensor in (actual, expected)]
        share = 0.8 if dtype.itemsize == 4 else 0.6
        peers: list[tuple[str, Work, float]] = [
            ("two-thread read", partial(read, actual.data_ptr(), expected.data_ptr(), actual.nbytes), share),
            ("assert_close", partial(torch.testing.assert_close, actual, expected), 40),
            ("np.allclose", partial(np.allclose, *arrays, rtol=2e-2, atol=1e-5), 10),
        ]
        row(f"2^25 {name_of(dtype)}, passing", partial(opvet.assert_close, actual, expected), peers)


def failing(assert_close: Callable[..., None], actual: Any, expected: Any) -> None:
    with contextlib.suppress(AssertionError):
        assert_close(actual, expected)
        sys.exit("a wrong tensor passed")


def wrong() -> None:
    for dtype in FLOATS:
        actual, expected = close_pair(LARGE, dtype)
        actual += (torch.rand(LARGE) < 0.1) * (1 + torch.rand(LARGE))
        peer = ("assert_close", partial(failing, torch.testing.assert_close, actual, expected), 20)
        row(f"2^25 {name_of(dtype)}, 10% wrong", partial(failing, opvet.assert_close, actual, expected), [peer])


def other_failures() -> None:
    actual, expected = close_pair(MEDIUM, torch.float32)
    cases = {"2^22 all wrong": (actual.flip(0, 1), expected), "2^22 all NaN": (actual * torch.nan, expected)}
    cases["2^22 int32 all off by one"] = expected.int() + 1, expected.int()
    for label, shape in {"2^16": (250, 263), "2^16 in a line": (65000,), "63": (7, 9)}.items():
        actual, expected = close_pair(shape, torch.float32)
        cases[f"{label}, 10% wrong"] = actual + (torch.rand(shape) < 0.1) * (1 + torch.rand(shape)), expected
    for label, pair in cases.items():
        peer = ("assert_close", partial(failing, torch.testing.assert_close, *pair), 0)
        row(label, partial(failing, opvet.assert_close, *pair), [peer])


def transposed() -> None:
    for dtype, shape in [*((dtype, LARGE) for dtype in FLOATS), (torch.float32, (8192, 4096))]:
        actual, expected = close_pair(shape, dtype)
        against_torch(f"{list(shape)} {name_of(dtype)}, transposed", actual.T.contiguous().T, expected, 10)


def small() -> None:
    for dtype in FLOATS:
        against_torch(f"2^16 {name_of(dtype)}", *close_pair((250, 263), dtype), 8)
        against_torch(f"63 {name_of(dtype)}", *close_pair((7, 9), dtype), 10)
    against_torch("63 float32, NumPy", *(tensor.numpy() for tensor in close_pair((7, 9), torch.float32)), 10)
    actual, expected = close_pair((7, 9), torch.float32)
    against_torch("63 float32, transposed", actual.T.contiguous().T, expected, 4)
    against_torch("dict of 100 x 63 float32", *({str(i): side for i in range(100)} for side in (actual, expected)), 4)
    against_torch("Python floats", 1.0, 1.0 + 1e-9, 4)


def generate() -> None:
    for dtype in FLOATS:
        peer = ("torch make_tensor", partial(torch.testing.make_tensor, LARGE, dtype=dtype, device="cpu"), 5)
        row(f"make_tensor 2^25 {name_of(dtype)}", partial(opvet.make_tensor, LARGE, dtype, framework="torch"), [peer])


def dtypes() -> None:
    for name in ["float64", "complex64", "complex128", "bool", "uint8", "int16", "int32", "int64"]:
        against_torch(f"2^22 {name}", *close_pair(MEDIUM, getattr(torch, name)), 4)
    for name in ["float8_e4m3fn", "float8_e5m2", "float8_e8m0fnu"]:
        against_torch(f"2^22 {name}", *close_pair(MEDIUM, getattr(torch, name)), 4)
    for dtype in (torch.int8, torch.int32, torch.int64):
        expected = close_pair(MEDIUM, dtype)[1]
        against_torch(f"2^22 {name_of(dtype)}, off by one", expected + 1, expected, 4, rtol=0, atol=1)
    expected = close_pair(MEDIUM, torch.float32)[1]
    against_torch("2^22 float16 against float32", expected.half(), expected, 4, check_dtype=False)
    expected[:, ::7] = torch.nan
    against_torch("2^22 float32, equal NaNs", expected.clone(), expected, 4, equal_nan=True)
    against_torch("2^22 float32, all zero", torch.zeros(MEDIUM), torch.zeros(MEDIUM), 4)
    against_torch("2^22 float32, all tiny", *(side * 1e-9 for side in close_pair(MEDIUM, torch.float32)), 4)


def layouts() -> None:
    for dtype in (torch.float32, torch.bfloat16, torch.uint8):
        label = f"2^22 {name_of(dtype)}"
        actual, expected = close_pair((2000, 4200), dtype)
        against_torch(f"{label}, every other", actual[:, ::2], expected[:, ::2], 4)
        against_torch(f"{label}, rows of 3 in 4", actual.view(-1, 4)[:, :3], expected.view(-1, 4)[:, :3], 4)
        against_torch(f"{label}, broadcast", actual[:, :1].expand(MEDIUM), expected[:, :1].repeat(1, MEDIUM[1]), 4)
        for shape in ((28, 3, 224, 224), (16, 64, 64, 64)):
            actual, expected = close_pair(shape, dtype)
            against_torch(
                f"{label}, {shape[1]} channels last", actual.to(memory_format=torch.channels_last), expected, 4
            )
    actual, expected = close_pair(MEDIUM, torch.complex64)
    against_torch("2^22 complex64, lazy conjugate", actual.conj(), expected.conj().resolve_conj(), 4)


def resident_mib(field: str) -> float:
    return int(Path("/proc/self/status").read_text().split(field + ":")[1].split()[0]) / 1024


def memory() -> None:
    actual, expected = close_pair((8192, 8192), torch.float32)
    cases = {"passing": actual, "transposed": actual.T.contiguous().T, "all wrong, transposed": actual.T}
    for label, tensor in cases.items():
        ctypes.CDLL(None).malloc_trim(0)  # Or freed memory would be reused unseen.
        Path("/proc/self/clear_refs").write_text("5")  # Resets the peak.
        before = resident_mib("VmRSS")
        opvet.compare(tensor, expected)
        extra = resident_mib("VmHWM") - before
        print(f"2 x 256 MiB, {label:<25}{extra:9.1f} MiB extra  target 16 MiB {'ok' if extra <= 16 else 'MISSED'}")


if __name__ == "__main__":
    parts = (large, wrong, other_failures, transposed, small, generate, dtypes, layouts, memory)
    sections = {part.__name__: part for part in parts}
    if not set(sys.argv[1:]) <= sections.keys():
        sys.exit(__doc__)
    for section in sys.argv[1:] or sections:
        sections[section]()
