import ml_dtypes
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from opvet import make_scalar, make_tensor

NARROW = ["float16", "bfloat16", "float8_e4m3fn", "float8_e4m3fnuz", "float8_e5m2", "float8_e5m2fnuz"]
NARROW += ["float8_e8m0fnu", "float4_e2m1fn"]


def test_a_seed_gives_the_values_that_it_gives_in_cpp():
    assert make_scalar("float32", seed=1) == float.fromhex("0x1.c1941cp+2")
    assert make_scalar("int64", seed=1, low=0, high=1_000_000) == 894684
    assert not np.array_equal(make_tensor(9, "float32", seed=1), make_tensor(9, "float32", seed=2))


@pytest.mark.parametrize("dtype", ["bf16", np.float32, np.dtype("uint16"), ml_dtypes.float8_e5m2, complex, bool])
@pytest.mark.parametrize("shape", [(), (0, 3), (2, 3)])
def test_shapes_and_spellings_of_dtypes(dtype, shape):
    values = make_tensor(shape, dtype)
    assert (values.shape, values.dtype) == (shape, ml_dtypes.bfloat16 if dtype == "bf16" else dtype)
    assert values.flags.writeable


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@given(st.sampled_from(NARROW), st.floats(-1e5, 1e5), st.floats(0, 1e5))
def test_bounds_hold_after_rounding(name, low, width):
    dtype = np.dtype(getattr(ml_dtypes, name, name))
    every = np.arange(2 ** ml_dtypes.finfo(dtype).bits).astype(f"u{dtype.itemsize}").view(dtype).astype(np.float64)
    high = low + width
    if not ((every >= low) & (every < high)).any():
        with pytest.raises(ValueError, match="has no value"):
            make_tensor(1, name, low=low, high=high)
        return
    for size in (1, 2000):
        values = make_tensor(size, name, low=low, high=high).astype(np.float64)
        assert low <= values.min() <= values.max() < high


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_floats_are_uniform_up_to_the_widest_bounds(dtype):
    counts, _ = np.histogram(make_tensor(180_000, dtype), 18, (-9, 9))
    assert np.abs(counts - 10_000).max() < 400
    values = make_tensor(1000, dtype, low=-np.inf, high=np.inf)
    assert np.isfinite(values).all()
    assert values.min() < -1e38 < 1e38 < values.max()
    assert (make_tensor(100, dtype, low=1, high=np.nextafter(1, 2)) == 1).all()


def test_integers_are_drawn_as_integers():
    assert set(make_tensor(1000, "int8").tolist()) == set(range(-9, 10))
    assert set(make_tensor(9000, "uint8", low=-5, high=1000).tolist()) == set(range(256))
    assert set(make_tensor(100, "int32", low=0.5, high=2.5).tolist()) == {1, 2}
    assert set(make_tensor(100, "uint64", low=2**64 - 3, high=2**64).tolist()) == {2**64 - 3, 2**64 - 2, 2**64 - 1}
    whole = make_tensor(1000, "int64", low=-(2**63), high=2**63)
    assert whole.min() < -(2**62) < 2**62 < whole.max()
    assert 400 < (whole & 1).sum() < 600
    assert make_tensor(100, "int32", low=100).min() >= 100


def test_scalars_have_fractions_and_booleans_are_mixed():
    for seed in range(100):
        assert make_tensor(2, bool, seed=seed).sum() == 1
        assert all(make_scalar(dtype, seed=seed) % 1 != 0 for dtype in NARROW)
        assert make_scalar("float32", seed=seed, low=0, high=1e12) % 1 != 0
    assert make_scalar("bfloat16", low=1000, high=2000) >= 1000


@pytest.mark.parametrize(
    "options",
    [
        {"shape": (-1,)},
        {"shape": (2**70,)},
        {"dtype": "float33"},
        {"seed": -1},
        {"low": 2, "high": 1},
        {"low": np.nan},
        {"framework": "jax"},
    ],
)
def test_misuse_is_refused(options):
    with pytest.raises(ValueError, match=r"\w"):
        make_tensor(**{"shape": (2,), "dtype": "float32", **options})
