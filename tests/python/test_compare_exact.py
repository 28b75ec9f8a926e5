"""The verdict against exact arithmetic and ml_dtypes, on every Highway target that this processor has."""

import ctypes
import math
from fractions import Fraction
from functools import partial

import ml_dtypes
import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

import opvet

NARROW = ["float4_e2m1fn", "float8_e4m3fn", "float8_e4m3fnuz", "float8_e5m2", "float8_e5m2fnuz", "float8_e8m0fnu"]
NARROW += ["float16", "bfloat16"]
INTEGERS = [f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)]

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")

# Highway's own test hooks, found among the libraries that opvet has loaded.
libraries = ctypes.CDLL(opvet._core.__file__)
supported_targets = libraries._ZN3hwy16SupportedTargetsEv
supported_targets.restype = ctypes.c_int64
set_targets = libraries._ZN3hwy26SetSupportedTargetsForTestEl
set_targets.argtypes = [ctypes.c_int64]
TARGETS = [1 << bit for bit in range(63) if supported_targets() >> bit & 1]


def on_every_target(work):
    """The answer of `work`, which all targets must share."""
    answers = set()
    try:
        for target in TARGETS:
            set_targets(target)
            answers.add(work())
    finally:
        set_targets(0)
    assert len(answers) == 1, answers
    return answers.pop()


def mismatches(actual, expected, **options):
    def count():
        report = opvet.compare(actual, expected, **options)
        return 0 if report.passed else report.findings[0].mismatches

    return on_every_target(count)


def max_ulp(actual, expected):
    return opvet.compare(actual, expected, rtol=0, atol=0).findings[0].max_ulp


def is_close(actual, expected, rtol, atol):
    """The rule in rational arithmetic, with the roots of a complex modulus squared away."""
    if actual == expected:
        return True
    parts = [actual.real, actual.imag, expected.real, expected.imag]
    if not all(map(math.isfinite, parts)):
        return False
    a, b, c, d, rtol, atol = map(Fraction, [*parts, rtol, atol])
    if b == d == 0:
        return abs(a - c) <= atol + rtol * abs(c)
    relative = rtol**2 * (c**2 + d**2)
    excess = (a - c) ** 2 + (b - d) ** 2 - atol**2 - relative
    return excess <= 0 or excess**2 <= 4 * atol**2 * relative


def every_pattern(name):
    dtype = np.dtype(getattr(ml_dtypes, name, name))
    return np.arange(2 ** ml_dtypes.finfo(dtype).bits).astype(f"u{dtype.itemsize}").view(dtype)


@pytest.mark.parametrize("name", NARROW)
def test_every_bit_pattern_means_what_it_means_to_ml_dtypes(name):
    values = np.tile(every_pattern(name), 1 if "16" in name else 8)
    wide = values.astype(np.float64)
    nans = int(np.isnan(wide).sum())
    assert mismatches(values, wide, rtol=0, atol=0, check_dtype=False, equal_nan=True) == 0
    assert mismatches(values, wide, rtol=0, atol=0, check_dtype=False) == nans
    assert mismatches(values, values) == nans
    # One pattern at a time, so that the screens decide alone.
    for special in values[~np.isfinite(wide)][:: max(1, nans // 8)]:
        assert mismatches(np.full(128, special), np.full(128, special)) == (128 if np.isnan(special) else 0)
        assert mismatches(np.full(128, special), np.full(128, ml_dtypes.finfo(values.dtype).max), ulp=200) == 128
        assert mismatches(np.full(128, special), np.full(128, values[1]), rtol=1e30, atol=1e30) == 128


@pytest.mark.parametrize("name", NARROW)
def test_neighbouring_values_are_one_ulp_apart(name):
    values = every_pattern(name)
    wide = values.astype(np.float64)
    ladder = np.unique(wide[np.isfinite(wide)]).astype(values.dtype)
    for gap in (1, 2, 3):
        low, high = np.resize(ladder[:-gap], 65536), np.resize(ladder[gap:], 65536)
        assert mismatches(low, high, ulp=gap) == 0
        assert mismatches(high, low, ulp=gap - 1) == 65536
        assert on_every_target(partial(max_ulp, high, low)) == gap
        assert mismatches(high, low.astype(np.float64), ulp=gap - 1, check_dtype=False) == 65536


@st.composite
def elements(draw, name):
    dtype = np.dtype(getattr(ml_dtypes, name, name))
    if dtype.kind in "iu":
        return np.array(draw(st.integers(np.iinfo(dtype).min, np.iinfo(dtype).max)), dtype)
    if draw(st.booleans()):
        return np.frombuffer(draw(st.binary(min_size=dtype.itemsize, max_size=dtype.itemsize)), dtype).reshape(())
    return np.array(draw(st.complex_numbers() if dtype.kind == "c" else st.floats())).astype(dtype)


@st.composite
def borderline_cases(draw):
    """A pair of any dtypes, and a tolerance that is within a few roundings of their distance."""
    names = st.sampled_from([*NARROW[1:], *INTEGERS, *["float32", "float64", "complex64", "complex128"] * 3])
    name = draw(names)
    expected = draw(elements(name))
    actual = draw(elements(draw(st.one_of(st.just(name), names))))
    if draw(st.booleans()):
        nearby = np.frombuffer(expected.tobytes(), np.uint8).copy()
        nearby[0] ^= draw(st.integers(0, 255))
        actual = nearby.view(expected.dtype).reshape(())
    a, e = actual.item(), expected.item()
    share = draw(st.sampled_from([0, 0.5, 1]))
    distance, size = math.hypot((a - e).real, (a - e).imag), math.hypot(e.real, e.imag)
    nudge = 1 + draw(st.integers(-2, 2)) * draw(st.sampled_from([2**-52, 2**-24, 2**-10]))
    rtol, atol = (distance * share / size * nudge if size else 0), distance * (1 - share) * nudge
    return actual, expected, *(bound if 0 <= bound < 8e307 else 1.0 for bound in (rtol, atol))


@settings(max_examples=1200)
@given(borderline_cases())
@example((np.array(1e308), np.array(-1e308), 2.0, 0.0))
@example((np.array(1e308), np.array(-1e308), 1.9999999999999998, 5e-324))
@example((np.array(1.0), np.array(-1e-300), 0.0, 1.0))
@example((np.array(complex(1, math.inf)), np.array(complex(0, math.inf)), 0.0, 9.0))
@example((np.array(3 + 4j), np.array(0j), 0.0, 5.0))
@example((np.array(6 + 8j), np.array(3 + 4j), 0.5, 2.5))
@example((np.array(5e-324j), np.array(1e308 + 0j), 1.0, 0.0))
@example((np.array(2**53 + 1), np.array(2.0**53), 0.0, 0.5))
@example((np.array(2**64 - 1, np.uint64), np.array(-(2**63)), 0.0, 3.0 * 2**63))
@example((np.float32(1e-45), np.float32(3e-45), 0.49, 0.0))
def test_the_verdict_is_that_of_exact_arithmetic(case):
    actual, expected, rtol, atol = case
    wrong = 0 if is_close(actual.item(), expected.item(), rtol, atol) else 1
    for count in (1, 64):
        pair = np.full(count, actual), np.full(count, expected)
        assert mismatches(*pair, rtol=rtol, atol=atol, check_dtype=False) == wrong * count


@pytest.mark.parametrize("dtype", ["float16", "bfloat16", "float32", "float64", "complex64", "int8", "e4m3", "bool"])
def test_one_wrong_element_is_found_wherever_it_lies(dtype):
    for size in (1, 17, 64, 513, 8192 + 65):
        expected = opvet.make_tensor(size, dtype, low=1)
        for position in {0, size // 2, max(size - 2, 0), size - 1}:
            actual = expected.copy()
            actual[position] = 0
            assert mismatches(actual, expected) == 1


def test_the_diagnosis_is_the_same_on_every_target():
    expected = opvet.make_tensor((300, 301), "float32")
    actual = expected + (opvet.make_tensor(expected.shape, "float32", seed=1) > 7)
    assert '"values"' in on_every_target(lambda: opvet.compare(actual, expected).to_json())
