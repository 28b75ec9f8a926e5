"""Each kind of fault is caught, and named for what it is."""

import ctypes
import ctypes.util
import itertools
import platform
import time

import ml_dtypes
import numpy as np
import pytest
from numpy.lib.stride_tricks import as_strided

import opvet


def double(x):
    return x * 2


def test_honest_kernels_pass():
    report = opvet.check(np.matmul, np.matmul, "m k, k n -> m n", dtypes=["float16", "float32", "float64"])
    assert report.verdict == "pass"
    assert report.cases > 500
    assert 0 < report.tolerance_used <= 1
    assert report.not_covered == []


def test_a_matmul_that_drops_the_last_k_fails(fault):
    finding = fault("values", lambda a, b: a[:, :-1] @ b[:-1], np.matmul, "m k, k n -> m n")
    assert finding.sizes == {"m": 1, "k": 1, "n": 1}


def test_nothing_broadcasts(fault):
    finding = fault("shape", lambda x: x.sum(-1, keepdims=True), lambda x: x.sum(-1), "m n -> m")
    assert (finding.actual, finding.expected) == ([1, 1], [1])


def test_a_widened_result_is_the_wrong_dtype(fault):
    assert fault("dtype", lambda x: x.astype(np.float64), lambda x: x, "n -> n").actual == "float64"


def test_a_tail_that_is_left_out_is_unwritten(fault):
    def kernel(x, y):
        whole = len(x) if len(x) < 16 else len(x) // 16 * 16
        y[:whole] = 2 * x[:whole]

    finding = fault("unwritten", kernel, double, "n -> y: n", out=True)
    assert (finding.subject, finding.sizes, finding.mismatches) == ("y", {"n": 17}, 1)
    assert "n % 16 != 0" in finding.condition


def test_a_result_that_the_kernel_allocates_is_poisoned_too(fault):
    def kernel(x):
        y = np.empty_like(x)
        y[:-1] = 2 * x[:-1]
        return y

    assert fault("unwritten", kernel, double, "n -> n").sizes == {"n": 1}


@pytest.mark.parametrize("update", [lambda y, x: np.add(y, x, out=y), lambda y, x: np.add(0 * y, x, out=y)])
def test_reading_the_old_output_is_uninitialized(fault, update):
    fault("uninitialized", lambda x, y: update(y, 2 * x), double, "n -> n", out=True)


def test_scratch_that_is_not_cleared_is_named(fault):
    def kernel(x, total):
        total += x.sum(-1)
        return total.copy()

    finding = fault("uninitialized", kernel, lambda x: x.sum(-1), "m n -> m", scratch="total: m")
    assert finding.subject == "total"


@pytest.mark.parametrize("start", [0, -1])
def test_a_read_at_either_end_is_reported_and_survived(fault, start):
    def kernel(x):
        beyond = (ctypes.c_float * (len(x) + 1)).from_address(x.ctypes.data + 4 * start)
        np.frombuffer(beyond, np.float32).copy()
        return 2 * x

    finding = fault("out-of-bounds", kernel, double, "x: n -> n", assume=["contiguous", "nonempty"])
    assert finding.subject == "x"
    assert finding.offset < 0 if start else finding.offset >= 4 * finding.sizes["n"]


def test_a_write_past_the_end_is_out_of_bounds(fault):
    def kernel(x, y):
        as_strided(y, [len(y) + 1], [4])[:] = 0
        y[:] = 2 * x

    assert (
        fault("out-of-bounds", kernel, double, "n -> n", out=True, assume=["contiguous", "nonempty"]).access == "wrote"
    )


def test_ignored_strides_are_blamed_on_the_operand(fault):
    def kernel(a, b):
        return a + (b.T.reshape(b.shape) if b.flags.f_contiguous else b)

    assert fault("values", kernel, np.add, "a: m n, b: m n -> m n").condition.startswith("b is transposed")


def test_a_changed_input_is_named(fault):
    assert fault("input-modified", lambda a, b: np.add(a, b, out=b), np.add, "a: n, b: n -> n").subject == "b"


def test_results_that_change_are_nondeterministic(fault):
    calls = itertools.count()
    finding = fault("nondeterministic", lambda x: x * np.float32(2 + next(calls) % 2 * 3e-7), double, "n -> n")
    assert "within the tolerance" in finding.message


@pytest.mark.parametrize("key", [lambda w: w.shape, lambda w: (w.ctypes.data, w.shape)])
def test_a_cache_that_misses_new_data_is_stale(fault, key):
    cache = {}
    finding = fault("stale", lambda x, w: x * cache.setdefault(key(w), w.copy()), np.multiply, "x: n, w: n -> n")
    assert finding.subject == "w"


def test_a_changed_rounding_mode_is_reported_and_restored(fault):
    libm = ctypes.CDLL(ctypes.util.find_library("m"))

    def kernel(x):
        y = 2 * x
        libm.fesetround(0xC00 if platform.machine() == "x86_64" else 0xC00000)  # toward zero
        return y

    fault("fp-mode", kernel, double, "n -> n")
    assert libm.fegetround() == 0


@pytest.mark.parametrize(("bias", "words"), [(0, "toward zero"), (0x8000, "not to even")])
def test_a_wrong_rounding_shows_though_it_is_within_one_ulp(fault, bias, words):
    def kernel(x):
        return ((x.view(np.uint32) + bias) >> 16).astype(np.uint16).view(ml_dtypes.bfloat16)

    assert words in fault("values", kernel, lambda x: x, "n -> bfloat16[n]", assume=["finite"]).message


def test_a_fault_past_a_size_switch_is_shrunk_to_the_switch(fault):
    finding = fault("values", lambda x: x[:, :5000].sum(-1), lambda x: x.sum(-1), "m n -> m")
    assert finding.sizes["m"] == 1
    assert 5000 < finding.sizes["n"] < 5010
    assert finding.condition.startswith("n > ")


def test_a_fault_in_one_dtype_says_so(fault):
    def kernel(x):
        return x * (3 if x.dtype == np.float16 else 2)

    assert fault("values", kernel, double, "n -> n", dtypes=["float32", "float16"]).condition == "the dtype is float16"


def test_a_lost_nan_is_caught(fault):
    finding = fault("values", lambda x: np.where(x > 0, x, 0), lambda x: np.maximum(x, 0), "n -> n")
    assert "NaN" in finding.case


def test_raising_on_an_ordinary_input_fails(fault):
    def kernel(x):
        if len(x) > 100:
            raise OverflowError("too long")
        return 2 * x

    finding = fault("raised", kernel, double, "n -> n")
    assert "OverflowError: too long" in finding.message
    assert finding.sizes == {"n": 101}


def test_declining_a_layout_or_an_empty_input_is_listed():
    def kernel(x):
        if not x.flags.c_contiguous or x.size == 0:
            raise ValueError("dense, non-empty inputs only")
        return 2 * x

    gaps = " ".join(opvet.check(kernel, double, "m n -> m n").not_covered)
    assert "non-contiguous" in gaps
    assert "empty inputs" in gaps


def test_raising_on_large_values_is_declining_only_if_the_reference_does_in_float32(fault):
    def fussy(x):
        if x.dtype == np.float32 and np.abs(x).max(initial=0) > 500:
            raise ValueError("singular")
        return 2 * x

    assert opvet.check(fussy, fussy, "m n -> m n", dtypes=["float32"]).declined > 0
    fault("raised", fussy, double, "m n -> m n", dtypes=["float32"])


def test_overlap_is_tried_where_it_is_declared(fault):
    def reverse(x, y):
        for start in range(0, len(x), 4):
            y[start : start + 4] = x[::-1][start : start + 4]

    options = dict(out=True, sizes={"n": (1, 300)})
    opvet.check(reverse, lambda x: x[::-1], "x: n -> y: n", **options)
    finding = fault("values", reverse, lambda x: x[::-1], "x: n -> y: n", alias={"y": "x"}, **options)
    assert "y in the memory of x" in finding.case


def test_shared_scratch_fails_under_concurrent_callers(fault):
    shared = {}

    def kernel(x):
        shared["x"] = x.copy()
        time.sleep(1e-4)  # lets another caller in
        return 2 * shared["x"]

    opvet.check(double, double, "n -> n", concurrent=3)
    assert (
        "threads at once" in fault("nondeterministic", kernel, double, "n -> n", concurrent=2, sizes={"n": [9]}).message
    )


def test_a_32_bit_offset_fails_on_huge_strides(fault):
    def kernel(x):
        step = x.strides[0] // 4
        offsets = (np.arange(len(x)) * step).astype(np.int32).tolist()
        return np.array([2 * ctypes.c_float.from_address(x.ctypes.data + 4 * at).value for at in offsets], np.float32)

    opvet.check(kernel, double, "n -> n", sizes={"n": (1, 200)})
    assert "huge stride" in fault("values", kernel, double, "n -> n", sizes={"n": (1, 200)}, huge_strides=True).case


def test_every_variant_runs_every_case(fault):
    def kernel(x, threads):
        return np.where(np.arange(len(x)) < len(x) // threads * threads, 2 * x, x)

    finding = fault("values", kernel, double, "n -> n", variants={"threads": [1, 2]})
    assert "threads is 2" in finding.condition
    assert "n % 2 != 0" in finding.condition


def test_one_bad_16_bit_pattern_is_found(fault):
    def kernel(x):
        return np.where(x == np.float16(1234), x, -x)

    fault("values", kernel, np.negative, "n -> n", dtypes=["float16"])


def test_one_bad_pair_of_bytes_is_found_when_exhaustive(fault):
    def kernel(a, b):
        return np.where((a == 201) & (b == 177), a, a ^ b)

    fault("values", kernel, np.bitwise_xor, "uint8[n], uint8[n] -> n", exhaustive=True)
