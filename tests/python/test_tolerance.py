"""Each term of the derived tolerance: an honest kernel that needs it, and a fault that it must not hide."""

import ml_dtypes
import numpy as np
import pytest

import opvet

ROWS = "m n -> m n"
MATMUL = "m k, k n -> m n"


def refuses(*args, **options):
    with pytest.raises(opvet.Failure) as caught:
        opvet.check(*args, **options)
    return [finding.kind for finding in caught.value.report.findings] == ["values"]


def in_float32(function):
    return lambda *inputs: function(*(x.astype(np.float32) for x in inputs)).astype(inputs[0].dtype)


def layer_norm(x):
    """In float64 whatever it is given, so it shows nothing of what float32 loses."""
    centred = x.astype(np.float64) - x.mean(-1, keepdims=True, dtype=np.float64)
    return centred / np.sqrt((centred**2).mean(-1, keepdims=True) + 1e-5)


def layer_norm_that_scales_first(x):
    scale = 1 / np.sqrt(x.var(-1, keepdims=True) + np.float32(1e-5))
    # As a fused multiply-add does, the first product keeps what the second rounds away.
    return (x.astype(np.float64) * scale - x.mean(-1, keepdims=True) * scale).astype(x.dtype)


def test_noise_is_read_off_a_reference_that_has_no_float32_form():
    assert opvet.check(layer_norm_that_scales_first, layer_norm, ROWS, sizes={"n": [2]}).passed


def test_an_input_that_cancels_exactly_may_leave_a_residue():
    assert opvet.check(layer_norm_that_scales_first, layer_norm, ROWS, sizes={"n": [1, 5]}).passed


@pytest.mark.parametrize("dtype", ["float32", "bfloat16"])
def test_variance_from_raw_moments_is_refused(dtype):
    def kernel(x):
        mean = x.mean(-1, keepdims=True)
        return (x - mean) / np.sqrt((x * x).mean(-1, keepdims=True) - mean * mean + np.float32(1e-5))

    assert refuses(in_float32(kernel), layer_norm, ROWS, dtypes=[dtype])


def test_one_percent_too_much_is_refused_in_bfloat16():
    assert refuses(in_float32(lambda a, b: a @ b * 1.01), np.matmul, MATMUL, dtypes=["bfloat16"])


def test_partial_sums_in_bfloat16_are_refused():
    def kernel(x):
        total = np.zeros(len(x), ml_dtypes.bfloat16)
        for start in range(0, x.shape[1], 128):
            total += x[:, start : start + 128].sum(-1).astype(total.dtype)
        return total

    assert refuses(in_float32(kernel), lambda x: x.sum(-1), "m n -> m", dtypes=["bfloat16"])


def test_a_maximum_that_starts_at_a_large_constant_is_refused():
    assert refuses(lambda x: x.max(-1, initial=-65504), lambda x: x.max(-1), "m n -> m")


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("loser", range(3))
def test_nan_goes_into_each_input(loser, seed):
    def kernel(*inputs):
        lost = [np.nan_to_num(x) if i == loser and len(x) == 64 else x for i, x in enumerate(inputs)]
        return lost[0] + lost[1] + lost[2]

    assert refuses(kernel, lambda a, b, c: a + b + c, "n, n, n -> n", seed=seed)


def test_nan_may_spread_further_through_a_transform():
    def kernel(x, w):
        size = len(x) + len(w) - 1
        return np.fft.irfft(np.fft.rfft(x, size) * np.fft.rfft(w, size), size).astype(x.dtype)

    assert opvet.check(kernel, np.convolve, "n, k -> ?", sizes={"n": (1, 300), "k": (1, 9)}).passed


def test_a_rounded_constant_is_no_wrong_rounding_mode():
    def add(a, b):
        return (a + b * np.float64(np.float32(0.3))).astype(a.dtype)

    assert opvet.check(add, lambda a, b: a + 0.3 * b, "n, n -> n").passed


def test_a_function_that_swings_fast_still_has_a_slope():
    def reference(x):
        return np.sin(x.astype(np.float64) * 3)

    assert opvet.check(lambda x: np.sin(x * 3), reference, "x: n -> n", args={"x": (2e4, 6e4)}).passed
