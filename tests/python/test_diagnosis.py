import ml_dtypes
import numpy as np
import pytest

import opvet

SHAPES = [(33,), (5000,), (64, 64), (37, 120), (6, 40, 40), (700, 300)]
DTYPES = [np.float64, np.float32, np.float16, ml_dtypes.bfloat16]


def changed(values, where, change):
    values = values.copy()
    values[where] = change(values[where])
    return values


def noisy(random):
    return lambda values: values + random.choice([-1, 1], values.shape) * random.uniform(0.5, 2, values.shape)


def middle(values):
    return slice(len(values) // 3, len(values) // 3 + max(2, len(values) // 4))


def scattered(values, random):
    return random.random(values.shape) < 0.2


FAULTS = {
    "tail": [
        lambda e, r: changed(e, (..., -1), noisy(r)),
        lambda e, r: changed(e, (..., slice(-3, None)), lambda x: 0),
        lambda e, r: changed(e, slice(-2, None), lambda x: x + 1),
        lambda e, r: changed(e, (..., slice(8, None)), noisy(r)),
        lambda e, r: changed(e, middle(e), noisy(r)),
    ],
    "shifted": [
        lambda e, r: np.roll(e, 1, -1),
        lambda e, r: np.roll(e, -2, 0),
        lambda e, r: np.roll(e, 5),
        lambda e, r: changed(np.roll(e, 1, 0), 0, lambda x: 0),
    ],
    "scaled": [lambda e, r: e * 2, lambda e, r: -e, lambda e, r: e * 1.05, lambda e, r: e / 8],
    "offset": [lambda e, r: e + 1, lambda e, r: e - 0.1],
    "zeros": [lambda e, r: e * 0, lambda e, r: changed(e, scattered(e, r), lambda x: 0)],
    "permuted": [lambda e, r: r.permutation(e), lambda e, r: e[..., ::-1], lambda e, r: e[[1, 0, *range(2, len(e))]]],
    "non-finite": [
        lambda e, r: changed(e, 3, lambda x: np.nan),
        lambda e, r: changed(e, scattered(e, r), lambda x: np.inf),
    ],
    None: [
        lambda e, r: r.standard_normal(e.shape),
        lambda e, r: e + 0.1 * r.standard_normal(e.shape),
        lambda e, r: changed(e, scattered(e, r), noisy(r)),
        lambda e, r: changed(e, scattered(e, r), lambda x: x + 1),
        lambda e, r: changed(e, (3,) * e.ndim, lambda x: x + 1),
        lambda e, r: changed(e * 2, (3,) * e.ndim, lambda x: x + 100),
        lambda e, r: e * 2 + 1,
        lambda e, r: np.abs(e),
    ],
}


def finding_of(actual, expected, **options):
    finding = opvet.compare(actual, expected, **options).findings[0]
    assert finding.kind == "values"
    return finding


@pytest.mark.parametrize(("pattern", "number"), [(name, i) for name in FAULTS for i in range(len(FAULTS[name]))])
def test_a_pattern_is_named_when_it_fits_and_only_then(pattern, number):
    random = np.random.default_rng(number)
    for shape in SHAPES:
        for dtype in DTYPES:
            expected = random.standard_normal(shape).astype(dtype)
            actual = FAULTS[pattern][number](expected.astype(np.float64), random).astype(dtype)
            finding = finding_of(actual, expected)
            assert finding.pattern == pattern, (shape, dtype, finding.message)


@pytest.mark.parametrize("shape", [(2, 2), (2, 3), (64, 64), (37, 120), (6, 40, 40), (2, 3, 8, 9)])
def test_transposed(shape):
    expected = opvet.make_tensor(shape, "float32")
    honest = np.float32(1 + 2e-7)
    moved = [expected.T, expected.swapaxes(-1, -2), np.moveaxis(expected, 1, 0), expected.reshape(shape[::-1]).T]
    for actual in moved:
        assert finding_of(actual.reshape(shape) * honest, expected).pattern == "transposed"


def test_patterns_in_integers_ramps_and_masks():
    ramp = np.arange(1000, dtype=np.int32)
    assert finding_of(ramp + 1, ramp).pattern == "offset"
    assert finding_of(ramp * 3, ramp).factor == 3
    assert finding_of(np.roll(ramp, 1), ramp).shift == 1
    assert finding_of(changed(ramp, slice(992, None), lambda x: -1), ramp).start == 992
    spikes = changed(ramp % 7, [3, 50, 700], lambda x: 16384)
    assert finding_of(ramp % 7, spikes).pattern is None
    ones = np.ones((100, 100))
    assert finding_of(ones, changed(ones, ([3, 40, 77], [9, 61, 2]), lambda x: [5, 7, 9])).pattern is None
    relu = np.maximum(opvet.make_tensor((50, 70), "float32"), 0)
    assert finding_of(changed(relu, (..., slice(64, None)), lambda x: 0), relu).start == 64
    masked = np.where(relu > 0, relu, -np.inf)
    assert finding_of(masked * 2, masked).pattern == "scaled"
    waves = opvet.make_tensor(100, "complex64")
    assert finding_of(waves * 1j, waves).factor == pytest.approx([0, 1])


def to_tf32(values, half_step=0x1000):
    return ((values.view(np.uint32) + np.uint32(half_step)) & np.uint32(0xFFFFE000)).view(np.float32)


def test_low_precision_is_named():
    random = np.random.default_rng(0)
    x, y = random.standard_normal((2, 96, 96), np.float32)
    bfloat = ml_dtypes.bfloat16
    for actual, expected, name in [
        (x.astype(np.float16), x, "float16"),
        (x.astype(bfloat), x, "bfloat16"),
        (to_tf32(x * 1e5), x * 1e5, "tf32"),
        (np.exp(x.astype(np.float16)), np.exp(x), "float16"),
        (x.astype(bfloat).astype(np.float32) @ y.astype(bfloat).astype(np.float32), x @ y, "bfloat16"),
        (to_tf32(x) @ to_tf32(y), x @ y, "tf32"),
        (to_tf32(x, 0) @ to_tf32(y, 0), x @ y, "tf32"),
    ]:
        finding = finding_of(actual.astype(np.float32), expected)
        assert (finding.pattern, finding.details.get("computed_in")) == ("precision", name)
    for level in (1e-4, 1e-3, 1e-2):
        assert finding_of(x + level * y, x).pattern is None


def test_the_figures_are_those_that_numpy_computes():
    random = np.random.default_rng(0)
    expected = random.uniform(1, 2, (300, 500)).astype(np.float32)
    actual = changed(expected, scattered(expected, random), lambda x: x + random.uniform(0, 0.01, x.shape))
    finding = finding_of(actual, expected)
    wide = expected.astype(np.float64)
    error = np.abs(actual - wide)
    ratio = error / (1e-5 + 1.3e-6 * wide)
    assert finding.mismatches == (ratio > 1).sum()
    assert finding.max_error == error.max()
    assert finding.max_ulp == (actual.view(np.int32) - expected.view(np.int32)).max()
    assert finding.sqnr_db == pytest.approx(10 * np.log10((wide**2).sum() / (error**2).sum()), abs=0.01)
    worst = np.transpose(np.unravel_index(np.argsort(-ratio, None)[:5], ratio.shape))
    assert [entry["index"] for entry in finding.worst] == worst.tolist()
    for key in ("rtol", "atol"):
        bound = finding.details[f"passing_{key}"]
        assert opvet.compare(actual, expected, **{key: bound})
        assert not opvet.compare(actual, expected, **{key: 0.9 * bound})


def test_the_text_of_a_failure():
    expected = np.arange(1, 25, dtype=np.float32).reshape(3, 8)
    actual = changed(expected, (..., 7), lambda x: 0)
    text = str(opvet.compare(actual, expected, name="y")).split("\n  machine")[0]
    assert text.splitlines() == [
        "FAIL y: 3 of 24 elements differ (12.5%): the tail of axis 1, from 7 of 8, holds zeros [values]",
        "  compared    float32[3, 8], for rtol 1.3e-06, atol 1e-05",
        "  worst       [2, 7] is 0, expected 24: off by 24, 5.83e+05x the allowed error",
        "              [1, 7] is 0, expected 16: off by 16, 5.19e+05x the allowed error",
        "              [0, 7] is 0, expected 8: off by 8, 3.92e+05x the allowed error",
        "  overall     max error 24, max 1.1e+09 ULP, SQNR 7.4 dB",
        "  would pass  with rtol=1.3e-06, atol=24",
        "  where       .......#",
        "              .......#",
        "              .......#",
        "              # wrong",
    ]
