"""A check that could not have failed is inconclusive."""

import numpy as np
import pytest

import opvet
from opvet import Custom, OneOf, Range


def relu(x):
    return np.maximum(x, 0)


def refuse_most(x):
    if len(x) > 3:
        raise NotImplementedError(f"no room for {len(x)}")
    return -x


@pytest.mark.parametrize(
    ("function", "signature", "options", "words"),
    [
        (np.tanh, "n -> n", {"atol": 2, "rtol": 0}, "accepts all zeros"),
        (np.exp, "n -> n", {"atol": 1e30}, "accepts all zeros"),
        (np.negative, "n -> n", {"atol": 0, "rtol": 0.5}, "accepts the reference scaled"),
        (relu, "x: n -> n", {"args": {"x": Range(0, 1)}}, "a copy of the input is the right answer"),
        (np.floor, "x: n -> n", {"args": {"x": Range(0, 1)}}, "all zeros is the right answer"),
        (np.log, "x: n -> n", {"args": {"x": Range(None, -1)}}, "no finite value"),
        (np.negative, "n -> n", {"sizes": {"n": [0]}}, "no finite value"),
        (np.negative, "n -> n", {"where": lambda z: False}, "no case ran"),
        (np.tanh, None, {"examples": np.ones((3, 4), "float32")}, "each holds a single value"),
        (refuse_most, "n -> n", {}, "NotImplementedError: no room for"),
        (np.multiply, "n, a: scalar -> n", {"args": {"a": OneOf(2, 3)}}, "whole number in every case"),
        (np.square, "x: int32[n] -> n", {"args": {"x": Custom(lambda rng, n: np.trunc(rng.random(n)))}}, "only zeros"),
    ],
)
def test_inconclusive(function, signature, options, words):
    with pytest.raises(opvet.Failure, match=words) as raised:
        opvet.check(function, function, signature, **options)
    assert raised.value.report.verdict == "inconclusive"
    assert {finding.kind for finding in raised.value.report.findings} == {"weak"}


@pytest.mark.parametrize("function", [np.copy, np.zeros_like, np.ones_like, relu, np.isnan])
def test_a_decoy_that_is_itself_right_is_ignored(function):
    assert opvet.check(function, function, "m n -> m n").passed


def test_a_copy_passes_on_a_narrow_range():
    assert opvet.check(np.copy, np.copy, "x: n -> n", args={"x": Range(0, 1)}).passed


def test_a_reference_that_always_raises_may_be_written_for_pytorch():
    with pytest.raises(opvet.Failure, match='needs framework="torch"'):
        opvet.check(relu, lambda x: x.relu(), "n -> n")


def test_what_the_reference_refuses_is_skipped_whatever_the_kernel_did():
    report = opvet.check(lambda x: x.max() if x.size else "nonsense", np.max, "n -> []")
    assert report.skipped > 0
    assert "zero-size array" in report.not_covered[0]
