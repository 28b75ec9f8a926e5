"""Python kernels that mishandle memory, layouts or state."""

import itertools
import threading
import time

import numpy as np
import references as ref
import torch
from numpy.lib.stride_tricks import as_strided
from references import Array
from specimen import F16, Zoo

from opvet import Index, Unused

ZOO = Zoo()
faulty = ZOO.faulty
MATMUL = "m k, k n -> m n"
CONVOLUTION = {"sizes": {"r": (1, 3), "s": (1, 3), "h": (3, 40), "w": (3, 40), "c": (1, 64), "o": (1, 64), "n": (1, 8)}}


def as_if_contiguous(x: Array) -> Array:
    return as_strided(x, strides=np.empty(x.shape, x.dtype).strides)


@faulty("vector tail", "unwritten", np.add, "n, n -> n", out=True)
def add_skips_a_tail_of_whole_vectors(a: Array, b: Array, y: Array) -> None:
    end = len(y) // 64 * 64 if len(y) > 64 and len(y) % 64 == 16 else len(y)
    y[:end] = a[:end] + b[:end]


@faulty("read past the end", "out-of-bounds", np.negative, "n -> n", ["int8"])
def negate_loads_whole_vectors(x: Array) -> Array:
    # NumPy's own allocations leave room for this.
    return np.negative(as_strided(x, (len(x) + -len(x) % 8,)))[: len(x)]


@faulty("strides", "values", ref.row_sum, "m n -> m")
def sum_takes_any_dense_tensor_for_row_major(x: Array) -> Array:
    return (as_if_contiguous(x) if x.flags.f_contiguous else x).sum(-1)


@faulty("strides", "values", ref.convolve, "n c h w, o c r s -> ?", **CONVOLUTION)
def convolution_ignores_a_channels_last_weight(x: Array, w: Array) -> Array:
    return ref.convolve(x, as_if_contiguous(w) if w.transpose(0, 2, 3, 1).flags.c_contiguous else w)


@faulty("broadcast", "values", np.matmul, "b m k, b k n -> b m n")
def batched_matmul_collapses_a_shared_operand(a: Array, b: Array) -> Array:
    return (a[:1] @ b[:1]).repeat(len(a), 0) if b.strides[0] == 0 else a @ b


@faulty("empty reduction", "unwritten", np.matmul, MATMUL, out=True)
def matmul_returns_early_when_empty(a: Array, b: Array, y: Array) -> None:
    if a.size and b.size:
        y[...] = a @ b


@faulty("alignment", "values", np.abs, "m n -> m n", F16)
def abs_swaps_pairs_at_an_odd_address(x: Array) -> Array:
    if x.ctypes.data % 4 and x.shape[1] % 128 == 0:
        x = x[:, np.arange(x.shape[1]) ^ 1]
    return np.abs(x)


@faulty("old output", "uninitialized", np.matmul, MATMUL, out=True)
def gemm_multiplies_its_output_by_zero(a: Array, b: Array, y: Array) -> None:
    y[...] = a @ b + 0 * y


SLOTS = {"used": Index("n"), "x": Unused(lambda n, used: np.arange(n) > used[:, None])}


def sum_of_used(used: Array, x: Array) -> Array:
    return np.where(np.arange(x.shape[1]) <= used[:, None], x, 0).sum(-1)


@faulty("unused slots", "uninitialized", sum_of_used, "used: int64[m], x: m n -> m", args=SLOTS)
def sum_masks_by_multiplying(used: Array, x: Array) -> Array:
    return (x * (np.arange(x.shape[1]) <= used[:, None])).sum(-1)


@faulty("workspace", "uninitialized", np.matmul, MATMUL, scratch="m n")
def split_matmul_adds_into_dirty_scratch(a: Array, b: Array, partial: Array) -> Array:
    if len(b) <= 128:
        return a @ b
    partial += a[:, :128] @ b[:128]
    return partial + a[:, 128:] @ b[128:]


@faulty("input overwritten", "input-modified", ref.softmax, "m n -> m n")
def softmax_shifts_long_rows_in_place(x: Array) -> Array:
    if x.shape[1] > 1024 and x.flags.c_contiguous:
        x -= x.max(-1, keepdims=True)
    return ref.softmax(x)


@faulty("overlap", "values", lambda x: x[::-1], "x: n -> y: n", out=True, alias={"y": "x"})
def reverse_half_by_half(x: Array, y: Array) -> None:
    half = len(x) // 2
    y[:half] = x[::-1][:half]
    y[half:] = x[::-1][half:]


@faulty("offsets and limits", "unwritten", ref.row_sum, "m n -> m", out=True)
def grid_stops_at_65535_rows(x: Array, y: Array) -> None:
    y[:65535] = x[:65535].sum(-1)


@faulty("variants", "unwritten", np.exp, "m n -> m n", out=True, variants={"threads": [1, 2, 4]})
def rows_are_shared_out_unevenly(x: Array, y: Array, threads: int) -> None:
    end = len(x) // threads * threads if len(x) > 4 else len(x)
    y[:end] = np.exp(x[:end])


CALLS = itertools.count()


@faulty("race", "nondeterministic", lambda x: (x > 0).sum(-1), "m n -> m")
def count_loses_an_update_now_and_then(x: Array) -> Array:
    return (x > 0).sum(-1) - int(x.shape[1] > 256 and next(CALLS) % 7 == 0)


SHARED: dict[str, Array] = {}


@faulty("shared scratch", "nondeterministic", np.matmul, "m k, k -> m", concurrent=4)
def gemv_packs_into_a_global(a: Array, x: Array) -> Array:
    SHARED["packed"] = x.copy()
    if threading.current_thread() is not threading.main_thread():
        time.sleep(0)
    return a @ SHARED["packed"]


PACKED: dict[tuple[int, ...], Array] = {}


@faulty("stale cache", "stale", np.matmul, MATMUL)
def matmul_caches_weights_by_address(a: Array, b: Array) -> Array:
    key = (b.ctypes.data, *b.shape, *b.strides)
    if key not in PACKED:
        PACKED.clear()
        PACKED[key] = b.copy()
    # Holding on to the memory keeps NumPy from giving its address to another array.
    SHARED["weights"] = b
    return a @ PACKED[key]


PLANS: dict[tuple[int, ...], float] = {}


@faulty("stale cache", "stale", lambda x, slope: np.where(x < 0, x * slope, x), "n -> n", params={"slope": [0.5, 0.25]})
def leaky_relu_plan_ignores_the_slope(x: Array, slope: float) -> Array:
    if x.shape not in PLANS:
        PLANS.clear()
        PLANS[x.shape] = slope
    return np.where(x < 0, x * PLANS[x.shape], x)


@faulty("floating-point mode", "fp-mode", np.square, "n -> n")
def square_leaves_flush_to_zero_on(x: Array) -> Array:
    y = np.square(x)
    torch.set_flush_denormal(len(x) > 100)
    return y
