"""`check` with example inputs, builders and stages, on NumPy."""

import dataclasses

import numpy as np
import pytest

import opvet


def normal(*shape, seed=0):
    return np.random.default_rng(seed).standard_normal(shape).astype(np.float32)


def failure(*args, **options):
    with pytest.raises(opvet.Failure) as caught:
        opvet.check(*args, **options)
    return caught.value.report


def calls_of(function, **options):
    """Copies of the arguments of each call of the kernel, in a check that passes."""
    calls = []

    def kernel(*inputs):
        calls.append([np.array(x) for x in inputs])
        return function(*inputs)

    opvet.check(kernel, function, **options)
    return calls


def test_examples_run_first_and_unchanged():
    examples = (normal(3, 5), normal(5, 2, seed=1))
    first = calls_of(np.matmul, examples=examples)[0]
    for got, example, original in zip(first, examples, (normal(3, 5), normal(5, 2, seed=1)), strict=True):
        assert got.dtype == np.float32
        assert got.tobytes() == example.tobytes() == original.tobytes()


def test_an_example_keeps_its_layout():
    strides = []
    opvet.check(lambda x: strides.append(x.strides) or x * 2, lambda x: x * 2, examples=normal(3, 5).T)
    assert strides[0] == (4, 20)


def test_a_fault_on_the_example_alone_is_caught():
    x = normal(4, 6)
    report = failure(lambda a: np.tanh(a) + np.float32(np.array_equal(a, x)), np.tanh, examples=x)
    assert report.findings[0].kind == "values"


def test_further_floats_stay_in_the_range_of_their_example():
    x, y = np.linspace(2, 3, 24, dtype=np.float32).reshape(4, 6), np.linspace(-9, -5, 6, dtype=np.float32)
    calls = calls_of(lambda a, b: np.log(a) * b, examples=(x, y))
    assert all(a.min() >= 2 and a.max() <= 3 and b.min() >= -9 and b.max() <= -5 for a, b in calls)
    assert len({a.tobytes() for a, _ in calls}) > 10


def test_integers_and_booleans_are_redrawn_from_their_own_values():
    ids, mask, always = np.array([0, 7, 7, 3, 0, 3], np.int32), np.arange(6) % 2 == 0, np.ones(6, bool)
    calls = calls_of(lambda t, i, m, a: t[i] * (m & a)[:, None], examples=(normal(8, 4), ids, mask, always))
    assert {int(i) for call in calls for i in call[1]} == {0, 3, 7}
    assert all(call[1].dtype == np.int32 and call[3].all() for call in calls)
    assert len({call[1].tobytes() for call in calls}) > 10
    assert len({call[2].tobytes() for call in calls}) > 5


def test_a_mask_of_infinities_keeps_its_values():
    mask = np.where(np.arange(24).reshape(4, 6) % 5 == 1, -np.inf, 0).astype(np.float32)
    calls = calls_of(lambda x, m: np.exp(x + m), examples=(normal(4, 6), mask))
    assert {float(value) for _, m in calls for value in m.flat} == {0, -np.inf}


def test_numbers_and_other_arguments_stay_as_they_are():
    seen = set()

    def scaled(x, factor, axis, mode, bias):
        seen.add((factor, axis, mode, bias))
        return x.sum(axis) * factor

    opvet.check(scaled, scaled, examples=(normal(4, 6), 0.1, 1, "fast", None))
    assert seen == {(0.1, 1, "fast", None)}


def test_examples_may_be_nested_or_named():
    def blend(pair, *, weight):
        return pair[0] * weight + pair[1]

    examples = {"pair": [normal(3, 4), normal(3, 4, seed=1)], "weight": normal(4)}
    opvet.check(blend, blend, examples=examples, dynamic={"pair_0": {0: "n"}, "pair_1": {0: "n"}})
    assert failure(lambda pair, weight: blend(pair[::-1], weight=weight), blend, examples=examples).verdict == "fail"


def test_shapes_stay_fixed():
    calls = calls_of(np.matmul, examples=(normal(3, 5), normal(5, 2)))
    assert {(a.shape, b.shape) for a, b in calls} == {((3, 5), (5, 2))}


def test_dynamic_dimensions_vary_together_within_their_limits():
    dynamic = {"a": {-1: "k"}, 1: {0: "k"}}
    calls = calls_of(lambda a, b: a @ b, examples=(normal(3, 5), normal(5, 2)), dynamic=dynamic, sizes={"k": (2, 99)})
    assert calls[0][0].shape == (3, 5)
    assert all(a.shape[0] == 3 and a.shape[1] == b.shape[0] and b.shape[1] == 2 for a, b in calls)
    sizes = {len(b) for _, b in calls}
    assert (min(sizes), max(sizes)) == (2, 99)


def test_a_fault_at_another_size_shows_only_when_dynamic():
    def first_rows(x):
        return x[:32].sum(0)

    opvet.check(first_rows, lambda x: x.sum(0), examples=normal(4, 3))
    report = failure(first_rows, lambda x: x.sum(0), examples=normal(4, 3), dynamic={"x": {0: "n"}})
    assert report.findings[0].kind == "values"


def test_examples_that_hide_the_operation_are_inconclusive():
    report = failure(lambda x: x.copy(), lambda x: np.maximum(x, 0), examples=np.abs(normal(4, 6)))
    assert (report.verdict, report.findings[0].kind) == ("inconclusive", "weak")


def test_placeholders_are_inconclusive_unless_given_a_range():
    def mirrored(x):
        return np.tanh(x)[:, ::-1]

    ones = np.ones((3, 4), np.float32)
    assert failure(mirrored, np.tanh, examples=ones).verdict == "inconclusive"
    assert failure(mirrored, lambda x: np.tanh(x), examples=ones, args={"x": opvet.Range(-1, 1)}).verdict == "fail"


def test_a_reference_that_raises_is_inconclusive():
    report = failure(np.tanh, lambda x: x.reshape(7), examples=normal(4, 6))
    assert report.verdict == "inconclusive"
    assert "cannot reshape" in str(report)


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        (dict(examples=()), TypeError, "no array"),
        (dict(examples=normal(3), dynamic={"y": {0: "n"}}), ValueError, "the inputs are: x"),
        (dict(examples=normal(3), dynamic={0: {1: "n"}}), ValueError, "axis 1"),
        (dict(examples=normal(3), dynamic={0: "n"}), TypeError, "map axes to names"),
        (dict(examples=normal(3, 4), dynamic={0: {0: "n", 1: "n"}}), ValueError, "does not fit"),
        (dict(examples=normal(3), signature="n -> n", dynamic={0: {0: "n"}}), ValueError, "leave `dynamic` out"),
        ({}, TypeError, "or examples"),
    ],
)
def test_misuse(options, error, message):
    with pytest.raises(error, match=message):
        opvet.check(np.tanh, lambda x: np.tanh(x), **options)


@dataclasses.dataclass
class Moments:
    mean: np.ndarray
    deviation: np.ndarray


def moments(x):
    return {"mean": x.mean(0), "deviation": x.std(0)}


@pytest.mark.parametrize("options", [dict(examples=normal(9, 4)), dict(signature="9 4 -> mean: 4, deviation: 4")])
def test_results_pair_by_key_or_else_by_position(options):
    opvet.check(lambda x: {"deviation": x.std(0), "mean": x.mean(0)}, moments, **options)
    opvet.check(lambda x: [x.mean(0), x.std(0)], moments, **options)
    opvet.check(lambda x: Moments(**moments(x)), moments, **options)
    report = failure(lambda x: {"deviation": x.std(0, ddof=1), "mean": x.mean(0)}, moments, **options)
    assert [finding.subject for finding in report.findings] == ["deviation"]


def test_an_output_named_like_an_input_is_not_in_place():
    assert opvet.check(lambda x: {"x": x.sum(0)}, lambda x: {"x": x.sum(0)}, examples=normal(3, 4)).verdict == "pass"


def test_one_rule_can_serve_all_outputs():
    def coarse(x):
        return [np.round(value * 64) / 64 for value in moments(x).values()]

    opvet.check(coarse, moments, examples=normal(9, 4), outputs=opvet.Within(steps=1, scale=1 / 64))
    assert failure(coarse, moments, examples=normal(9, 4)).verdict == "fail"


def test_a_builder_runs_once_for_each_of_a_few_shapes():
    built = []

    def build(sample, axis):
        built.append((sample.shape, axis))

        def kernel(x):
            assert x.shape == sample.shape
            return x.sum(axis)

        return kernel

    opvet.check(opvet.Builder(build), lambda x, axis: x.sum(axis), "m n -> ?", params={"axis": [0, 1]})
    assert len(built) == len(set(built))
    assert 3 <= len({shape for shape, _ in built}) <= 6
    assert {axis for _, axis in built} == {0, 1}


def test_a_builder_with_a_fault_in_its_tail_is_caught():
    def build(sample):
        whole = max(len(sample) // 8 * 8, min(len(sample), 8))
        return lambda x: x[:whole].sum(0)

    report = failure(opvet.Builder(build), lambda x: x.sum(0), examples=normal(8, 3), dynamic={0: {0: "n"}})
    assert report.findings[0].kind == "values"


def test_a_builder_that_raises_fails_and_is_not_tried_again():
    built = []

    def build(sample):
        built.append(sample.shape)
        raise RuntimeError("no such operator")

    report = failure(opvet.Builder(build), np.tanh, examples=normal(3, 4))
    assert (report.findings[0].kind, built) == ("raised", [(3, 4)])
    assert "no such operator" in report.findings[0].message


def test_a_builder_must_return_a_callable():
    with pytest.raises(ValueError, match="must return the kernel"):
        opvet.check(opvet.Builder(np.tanh), np.tanh, examples=normal(3, 4))


def test_the_first_stage_that_diverges_is_named():
    stages = {"eager": np.tanh, "exported": lambda x: np.tanh(x * 1.001), "lowered": np.sin}
    report = failure(stages, np.tanh, examples=normal(3, 4))
    assert report.stage == report.findings[0].stage == "exported"
    assert "'exported' is the first to diverge" in str(report)
    assert "lowered" not in str(report)


def test_stages_that_agree_pass():
    report = opvet.check({"eager": np.tanh, "built": opvet.Builder(lambda _: np.tanh)}, np.tanh, examples=normal(3, 4))
    assert report.stage is None
    assert "eager, built" in str(report)


@pytest.mark.parametrize(("stages", "error"), [({}, ValueError), ({"": np.tanh}, TypeError), ({"a": 1}, TypeError)])
def test_stages_need_names_and_callables(stages, error):
    with pytest.raises(error, match="stage"):
        opvet.check(stages, np.tanh, examples=normal(3))
