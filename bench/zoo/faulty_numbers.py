"""Python kernels that compute the wrong numbers, most of them only slightly or only sometimes."""

import ml_dtypes
import numpy as np
import references as ref
import scipy.special
from references import Array
from specimen import BF16, F16, F32, F64, FLOATS, HALVES, Zoo

from opvet import OneOf

ZOO = Zoo()
faulty = ZOO.faulty
ROWS = "m n -> m n"
MATMUL = "m k, k n -> m n"
ATTENTION = "q d, k d, k d -> q d"


def single(x: Array) -> Array:
    return x.astype(np.float32)


def padded(x: Array, lanes: int) -> Array:
    return np.pad(x, [(0, 0), (0, -x.shape[1] % lanes)])


@faulty("spare lanes", "values", ref.log_softmax, ROWS, (*F32, *BF16))
def log_softmax_over_zero_padding(x: Array) -> Array:
    return ref.log_softmax(padded(single(x), 4))[:, : x.shape[1]].astype(x.dtype)


@faulty("spare lanes", "values", lambda x: x.mean(-1), "m n -> m")
def long_mean_divided_by_padded_length(x: Array) -> Array:
    return (padded(x, 8) if x.shape[1] > 1024 else x).mean(-1)


@faulty("vector tail", "values", ref.row_sum, "m n -> m", (*F32, *F16))
def long_sum_drops_its_tail(x: Array) -> Array:
    return single(x[:, : x.shape[1] // 16 * 16] if x.shape[1] > 4096 else x).sum(-1).astype(x.dtype)


@faulty("narrow accumulator", "values", ref.softmax, ROWS, HALVES)
def softmax_summed_in_16_bits(x: Array) -> Array:
    e = np.exp(single(x) - single(x).max(-1, keepdims=True))
    return (e / single(np.cumsum(e.astype(x.dtype), -1)[:, -1:])).astype(x.dtype)


@faulty("narrow accumulator", "values", np.matmul, MATMUL, HALVES)
def matmul_rounds_its_sum_every_32_terms(a: Array, b: Array) -> Array:
    parts = [single(a[:, k : k + 32]) @ single(b[k : k + 32]) for k in range(0, max(len(b), 1), 32)]
    total = parts[0].astype(a.dtype)
    for part in parts[1:]:
        total = (single(total) + part).astype(a.dtype)
    return total


@faulty("narrow accumulator", "values", np.matmul, MATMUL)
def large_matmul_in_tf32(a: Array, b: Array) -> Array:
    if min(*a.shape, *b.shape) >= 32:
        a, b = (((x.copy().view(np.uint32) + 0x1000) & 0xFFFFE000).view(np.float32) for x in (a, b))
    return a @ b


@faulty("narrow accumulator", "values", ref.row_sum, "m n -> m", F64)
def float64_sum_through_float32(x: Array) -> Array:
    return x.sum(-1, dtype=np.float32).astype(x.dtype)


@faulty("cancellation", "values", ref.layer_norm, ROWS, (*F32, *F16))
def layer_norm_from_raw_moments(x: Array) -> Array:
    wide = single(x)
    mean = wide.mean(-1, keepdims=True)
    variance = np.maximum((wide * wide).mean(-1, keepdims=True) - mean * mean, 0)
    return ((wide - mean) / np.sqrt(variance + 1e-5)).astype(x.dtype)


@faulty("cancellation", "values", lambda x: x.var(-1), "m n -> m")
def variance_from_raw_moments(x: Array) -> Array:
    return (x * x).mean(-1) - x.mean(-1) ** 2


@faulty("cancellation", "values", np.expm1, "n -> n", (*F32, *BF16))
def expm1_by_subtraction(x: Array) -> Array:
    return (np.exp(single(x)) - 1).astype(x.dtype)


@faulty("overflow", "values", ref.softmax, ROWS)
def softmax_with_no_maximum(x: Array) -> Array:
    return np.exp(x) / np.exp(x).sum(-1, keepdims=True)


@faulty("overflow", "values", ref.softmax, ROWS, BF16)
def softmax_maximum_starts_at_zero(x: Array) -> Array:
    e = np.exp(single(x) - single(x).max(-1, keepdims=True, initial=0))
    return (e / e.sum(-1, keepdims=True)).astype(x.dtype)


@faulty("overflow", "values", ref.rms_norm, "m n, n -> m n", F16)
def rms_norm_squares_in_float16(x: Array, w: Array) -> Array:
    return (x / np.sqrt(single(x * x).mean(-1, keepdims=True) + 1e-6) * w).astype(x.dtype)


@faulty("bad range", "values", ref.softplus, "n -> n")
def softplus_cancels_far_below_zero(x: Array) -> Array:
    return np.where(x < -1e6, x * np.float32(1e-7), np.logaddexp(np.float32(0), x))


@faulty("bad range", "values", np.tanh, "n -> n")
def tanh_as_a_ratio_that_overflows(x: Array) -> Array:
    return np.expm1(2 * x) / (np.expm1(2 * x) + 2)


@faulty("bad range", "values", np.tanh, "n -> n")
def tanh_saturates_early(x: Array) -> Array:
    return np.where(abs(x) > 6, np.sign(x), np.tanh(x))


@faulty("bad range", "values", scipy.special.expit, "n -> n", HALVES)
def sigmoid_table_with_one_wrong_entry(x: Array) -> Array:
    return np.where(x == 0.01171875, 0.48, scipy.special.expit(single(x))).astype(x.dtype)


@faulty("bad range", "values", np.exp, "n -> n")
def exp_clamped_too_soon(x: Array) -> Array:
    return np.exp(np.maximum(x, -60))


@faulty("rounding", "values", lambda x: x, "n -> bfloat16[n]")
def cast_truncates(x: Array) -> Array:
    chopped = (x.copy().view(np.uint32) & 0xFFFF0000).view(np.float32)
    return chopped.astype(ml_dtypes.bfloat16)


@faulty("rounding", "values", np.rint, "n -> n")
def round_half_away_from_zero(x: Array) -> Array:
    return np.trunc(x + np.copysign(np.float64(0.5), x)).astype(x.dtype)


@faulty("subnormals", "values", np.multiply, "n, n -> n", F16)
def product_flushes_subnormals(a: Array, b: Array) -> Array:
    return np.where(abs(a * b) < 2.0**-14, np.float16(0), a * b)


@faulty("NaN lost", "values", np.maximum, "n, n -> n")
def maximum_loses_a_first_nan(a: Array, b: Array) -> Array:
    return np.where(a > b, a, b)


@faulty("NaN lost", "values", lambda x: x.max(-1), "m n -> m")
def row_maximum_loses_nan_in_its_tail(x: Array) -> Array:
    body = x.shape[1] // 16 * 16 or x.shape[1]
    return np.maximum(x[:, :body].max(-1), np.fmax.reduce(x[:, body:], -1, initial=-np.inf))


@faulty("size switch", "values", lambda x: x.max(-1), "m n -> m")
def long_maximum_skips_zeros(x: Array) -> Array:
    return x.max(-1, where=x != 0, initial=-np.inf) if x.shape[1] > 8192 else x.max(-1)


@faulty("ties", "values", lambda x: x.argmax(-1), "m n -> m", (*F32, *BF16))
def argmax_takes_the_last(x: Array) -> Array:
    return x.shape[1] - 1 - x[:, ::-1].argmax(-1)


@faulty("ties", "values", lambda x: np.where(x > 0.5, x, 0), "n -> n")
def threshold_is_inclusive(x: Array) -> Array:
    return np.where(x >= 0.5, x, 0)


@faulty("integers", "values", np.mod, "n, n -> n", ["int32"])
def remainder_takes_the_wrong_sign(a: Array, b: Array) -> Array:
    return np.fmod(a, b)


@faulty("integers", "values", np.maximum, "n, n -> n", ["int64"])
def int64_maximum_through_double(a: Array, b: Array) -> Array:
    return np.maximum(a.astype(float), b.astype(float)).astype(a.dtype)


@faulty("integers", "values", lambda a, b: a.astype(np.int32) @ b, "int8[m k], int8[k n] -> int32[m n]", ["int8"])
def int8_matmul_sums_in_float32(a: Array, b: Array) -> Array:
    return (single(a) @ single(b)).astype(np.int32)


@faulty("formula", "values", ref.gelu, "n -> n", (*F32, *F16))
def gelu_by_tanh(x: Array) -> Array:
    wide = single(x)
    return (wide * scipy.special.expit(1.5957691 * (wide + 0.044715 * wide**3))).astype(x.dtype)


@faulty("formula", "values", ref.rms_norm, "x: m n, w: n, eps: scalar -> m n", FLOATS, args={"eps": OneOf(1e-6)})
def rms_norm_adds_eps_outside_the_root(x: Array, w: Array, eps: float) -> Array:
    return (single(x) / (np.sqrt((single(x) ** 2).mean(-1, keepdims=True)) + eps) * single(w)).astype(x.dtype)


@faulty("formula", "values", ref.layer_norm, ROWS, (*F32, *BF16), sizes={"n": (16, None)})
def layer_norm_with_sample_variance(x: Array) -> Array:
    centred = single(x) - single(x).mean(-1, keepdims=True)
    return (centred / np.sqrt(centred.var(-1, keepdims=True, ddof=1) + 1e-5)).astype(x.dtype)


@faulty("formula", "values", ref.softmax, ROWS)
def softmax_adds_eps_to_its_sum(x: Array) -> Array:
    e = np.exp(x - x.max(-1, keepdims=True))
    return e / (e.sum(-1, keepdims=True) + np.float32(1e-5))


@faulty("formula", "values", ref.attention, ATTENTION, (*F32, *BF16))
def attention_forgets_to_rescale_between_blocks(q: Array, k: Array, v: Array) -> Array:
    scores = single(q) @ single(k).T / max(q.shape[1], 1) ** 0.5
    running = np.maximum.accumulate(scores, -1)[:, np.minimum(np.arange(len(k)) | 63, len(k) - 1)]
    weights = np.exp(scores - running)
    return (weights @ single(v) / weights.sum(-1, keepdims=True)).astype(q.dtype)


@faulty("formula", "values", ref.attention, ATTENTION, HALVES)
def attention_scales_by_the_padded_width(q: Array, k: Array, v: Array) -> Array:
    width = q.shape[1] + (-q.shape[1] % 8 if q.shape[1] > 16 else 0)
    return (ref.softmax(single(q) @ single(k).T / width**0.5) @ single(v)).astype(q.dtype)


@faulty("formula", "values", np.matmul, MATMUL, BF16)
def matmul_is_one_percent_high(a: Array, b: Array) -> Array:
    return (single(a) @ single(b) * 1.01).astype(a.dtype)


@faulty("formula", "values", lambda x: x * np.pi, "n -> n", F64)
def float64_scaled_by_a_float32_constant(x: Array) -> Array:
    return x * float(np.float32(np.pi))
