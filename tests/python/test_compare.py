import subprocess
import sys

import ml_dtypes
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.lib.stride_tricks import as_strided

import opvet
from opvet import assert_close, compare


def only_finding(actual, expected, **options):
    (finding,) = compare(actual, expected, **options).findings
    return finding


def test_nothing_broadcasts():
    finding = only_finding(np.zeros((3, 2)), np.zeros((4, 3, 2)), name="logits")
    assert (finding.kind, finding.subject) == ("shape", "logits")
    assert all(part in finding.message for part in ("logits", "[3, 2]", "[4, 3, 2]"))
    assert only_finding(np.zeros((0, 2)), np.zeros((0, 3))).kind == "shape"
    assert only_finding(np.zeros(()), np.zeros(1)).kind == "shape"


def test_dtypes_must_match_unless_told_otherwise():
    wide = opvet.make_tensor(100, "float32")
    assert only_finding(wide.astype(np.float16), wide).kind == "dtype"
    assert compare(wide.astype(np.float16), wide, check_dtype=False)
    assert not compare(wide.astype(np.float16) + 1, wide, check_dtype=False)


@pytest.mark.parametrize(
    ("dtype", "rtol"), [(np.float16, 1e-3), (ml_dtypes.bfloat16, 1.6e-2), (np.float32, 1.3e-6), (np.float64, 1e-7)]
)
def test_default_tolerances_go_by_dtype(dtype, rtol):
    assert compare(dtype(1024 * (1 + 0.9 * rtol)), dtype(1024))
    assert not compare(dtype(1024 * (1 + 2 * rtol)), dtype(1024))


def test_one_byte_floats_may_be_one_ulp_off_if_they_have_digits_to_spare():
    e4m3, e2m1, e8m0 = ml_dtypes.float8_e4m3fn, ml_dtypes.float4_e2m1fn, ml_dtypes.float8_e8m0fnu
    assert compare(e4m3(1.125), e4m3(1))
    assert not compare(e4m3(1.25), e4m3(1))
    assert not compare(e2m1(1.5), e2m1(1))
    assert not compare(e8m0(2), e8m0(1))


def test_a_python_number_suits_every_dtype_of_its_kind():
    assert compare(np.float32(0.1), 0.1)
    assert compare(3, np.array(3, np.uint8))
    assert only_finding(2**63, -1).kind == "values"
    assert only_finding(1, 1.0).kind == "dtype"
    assert only_finding(np.float32(1), np.float64(1)).kind == "dtype"


def test_special_values():
    values = np.array([1, np.nan, np.inf, -0.0])
    assert only_finding(values, values).pattern == "non-finite"
    assert compare(values, np.abs(values), equal_nan=True)
    finding = only_finding(values, np.array([np.nan, 1, -np.inf, 0]), equal_nan=True)
    assert (finding.mismatches, finding.nans, finding.infinities, finding.expected_nans) == (3, 1, 1, 1)
    assert finding.passing_atol is None


def test_integer_differences_are_exact():
    assert "off by 253" in str(compare(np.uint8(1), np.uint8(254)))
    assert not compare(2**40 + 60000, 2**40, rtol=0, atol=1)
    assert f"off by {2**64 - 1}" in str(compare(2**63 - 1, -(2**63)))
    assert compare(2**62 + 1, 2**62, atol=1)
    assert not compare(2**62 + 2, 2**62, ulp=1)
    assert compare(np.array([2, 0], np.uint8).view(bool), np.array([True, False]))


def test_ulps_count_across_zero_and_stop_at_infinity():
    tiny = np.float32(1e-45)
    assert compare(tiny, -tiny, ulp=2)
    assert only_finding(tiny, -tiny, ulp=1).max_ulp == 2
    assert not compare(np.float32(np.inf), np.finfo(np.float32).max, ulp=10)
    assert not compare(np.float16(65504), 1e6, ulp=10, check_dtype=False)
    assert only_finding(1 + 1j, 1 + 1j + 3j * 2**-52, ulp=2).max_ulp == 3


def test_bitwise_tells_zeros_and_nans_apart():
    assert compare(np.arange(100.0), np.arange(100.0), bitwise=True)
    assert not compare(0.0, -0.0, bitwise=True)
    assert not compare(np.nan, np.nan, bitwise=True)
    assert compare(np.nan, np.nan, bitwise=True, equal_nan=True)
    assert not compare(np.nan, -np.nan, bitwise=True, equal_nan=True)


def test_steps_forgive_the_rounding_of_dequantization():
    counts = np.arange(-120, 120, dtype=np.int8)
    scale = np.float32(0.0137)
    assert compare((counts + 1) * scale, counts * scale, steps=1, scale=0.0137)
    assert only_finding((counts + 2) * scale, counts * scale, steps=1, scale=0.0137).mismatches == 240
    assert "with steps=2" in str(compare((counts + 2) * scale, counts * scale, steps=1, scale=0.0137))
    assert compare(counts + 1, counts, steps=1)
    assert not compare(counts + 2, counts, steps=1)


@pytest.mark.parametrize(
    "options",
    [
        {"rtol": -1},
        {"atol": np.nan},
        {"ulp": -1},
        {"ulp": 2**80},
        {"ulp": 1, "atol": 1},
        {"bitwise": True, "rtol": 0},
        {"steps": 1},
        {"scale": 1},
        {"scale": 0, "steps": 1},
    ],
)
def test_bad_options_are_refused(options):
    with pytest.raises(ValueError, match=next(iter(options))):
        compare(1.0, 1.0, **options)


@pytest.mark.parametrize(
    "value", ["text", object(), [1.0], np.array(["a"]), np.zeros(1, "f4,f4"), np.ma.masked_array([1.0], [True])]
)
def test_what_is_no_array_is_refused(value):
    with pytest.raises(TypeError, match="cannot compare"):
        compare(value, np.ones(1))


def test_a_default_tolerance_that_accepts_zeros_shows_nothing():
    row = np.full(393216, 1 / 393216, np.float32)
    finding = only_finding(np.zeros_like(row), row)
    assert (finding.kind, finding.verdict) == ("weak", "inconclusive")
    with pytest.raises(opvet.Failure, match="give atol=1e-05"):
        assert_close(np.zeros_like(row), row)
    assert compare(np.zeros_like(row), row, atol=finding.atol)
    assert compare(row * np.float32(1 + 1e-6), row)
    assert compare(row, np.zeros_like(row))
    row[12345] = 1
    assert compare(row.round(), row)
    assert compare(np.float16([1e-6, 5e-6]) + np.float16(6e-8), np.float16([1e-6, 5e-6]))
    assert compare(0j, 1e-9j).verdict == "inconclusive"
    assert compare(ml_dtypes.float8_e4m3fn(0), ml_dtypes.float8_e4m3fn(2**-9)).verdict == "inconclusive"


def test_other_empty_passes_are_inconclusive():
    assert compare(1.0, 2.0, atol=np.inf).verdict == "inconclusive"
    assert compare({}, {}).verdict == "inconclusive"
    assert compare({"a": None}, {"a": None}).verdict == "inconclusive"
    assert compare(np.zeros((0, 3)), np.zeros((0, 3)))


def test_every_differing_leaf_is_reported_by_its_path():
    ones = np.ones(3)
    actual = {"gone": None, "layers": [{"w": ones[:2]}, {"w": ones * 2}], "extra": 1, 7: (1.0, None), "same": ones}
    expected = {"gone": 1, "layers": [{"w": ones}, {"w": ones}, 5], 7: [2.0, None], "same": ones}
    assert [(finding.kind, finding.subject) for finding in compare(actual, expected).findings] == [
        ("values", "layers[1].w"),
        ("values", "[7][0]"),
        ("missing", "gone"),
        ("shape", "layers[0].w"),
        ("missing", "layers[2]"),
        ("missing", "extra"),
    ]
    loop = []
    loop.append(loop)
    with pytest.raises(ValueError, match="nested"):
        compare(loop, loop)


def test_messages():
    assert assert_close(1, 1) is None
    with pytest.raises(opvet.Failure, match=r"^context\nFAIL") as caught:
        assert_close(1, 2, msg="context")
    assert caught.value.report.verdict == "fail"
    with pytest.raises(AssertionError, match=r"^<FAIL"):
        assert_close(1, 2, msg=lambda text: f"<{text}>")


def test_strides_and_types_are_checked_on_request():
    values = np.ones((2, 3))
    assert only_finding(np.asfortranarray(values), values, check_stride=True).kind == "stride"
    assert compare(values.view(np.recarray), values)
    with pytest.raises(TypeError, match="allow_subclasses"):
        compare(values.view(np.recarray), values, allow_subclasses=False)


def test_any_dlpack_array_is_taken():
    class Foreign:
        def __init__(self, array):
            self.__dlpack__, self.__dlpack_device__ = array.__dlpack__, array.__dlpack_device__

    class OnDevice(Foreign):
        def __init__(self, array):
            self.__dlpack_device__ = lambda: (2, 0)
            self.__dlpack__ = lambda dl_device, **options: array.__dlpack__(dl_device=dl_device, **options)

    values = opvet.make_tensor((5, 7), "float32")[::-1].T
    values.flags.writeable = False
    for wrap in (Foreign, OnDevice):
        assert compare(wrap(values), values)
        assert only_finding(wrap(values), values + 1).mismatches == 35


@st.composite
def relaid(draw, values):
    """The same values with other strides, alignment and byte order."""
    order = draw(st.permutations(range(values.ndim)))
    steps = [draw(st.sampled_from([1, 1, -1, 2])) for _ in order]
    shape = [values.shape[axis] * abs(step) for axis, step in zip(order, steps, strict=True)]
    dtype = values.dtype.newbyteorder(draw(st.sampled_from("<>")))
    memory = np.zeros(int(np.prod(shape)) * dtype.itemsize + 1, np.uint8)
    memory = memory[1:] if draw(st.booleans()) else memory[:-1]
    view = memory.view(dtype).reshape(shape)[(*(slice(None, None, step) for step in steps), ...)]
    view = view.transpose(np.argsort(order))
    view[...] = values
    return view


@given(
    st.data(),
    st.sampled_from([(), (5,), (70001,), (1, 9, 1), (300, 290), (3, 40000), (40000, 3), (7, 33, 5, 70)]),
    st.sampled_from(["int8", "float16", "float32", "int64", "complex64"]),
)
def test_the_report_does_not_depend_on_the_layout(data, shape, dtype):
    expected = opvet.make_tensor(shape, dtype)
    wrong = opvet.make_tensor(shape, "float32", seed=1) > data.draw(st.sampled_from([-9, 7, 8.99, 9]))
    actual = np.asarray(expected + wrong)
    report = compare(data.draw(relaid(actual)), data.draw(relaid(expected)))
    assert sum(finding.mismatches for finding in report.findings) == wrong.sum()
    assert report.to_json() == compare(actual, expected).to_json()


def test_more_than_2_to_the_31_elements_on_overlapping_strides():
    rows, columns = 2**15 + 1, 2**16
    line = np.zeros(rows + columns - 1, np.uint8)
    line[-1] = 1
    zeros = np.broadcast_to(np.zeros(columns, np.uint8), (rows, columns))
    finding = only_finding(as_strided(line, (rows, columns), (1, 1)), zeros)
    assert (finding.mismatches, finding.elements) == (1, rows * columns)
    assert finding.worst[0]["index"] == [rows - 1, columns - 1]


def test_importing_opvet_imports_no_framework():
    code = "import sys, opvet; opvet.assert_close([1], [1]); print({'torch', 'jax'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
