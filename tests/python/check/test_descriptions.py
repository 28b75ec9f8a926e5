"""Real kernels can be described: signatures, arguments, rules and declarations."""

import itertools

import numpy as np
import pytest
from numpy.lib.stride_tricks import as_strided, sliding_window_view

import opvet
from opvet import AnyOrder, Arg, Custom, Derived, Exact, Index, OneOf, Range, Unused, Within, check


def double(x):
    return x * 2


def recorder(function):
    """The function, and the list of the arguments that it gets."""
    calls = []

    def record(*args, **params):
        calls.append((*args, *params.values()))
        return function(*args, **params)

    return record, calls


def test_the_kernel_runs_first_on_copies_of_its_own():
    order = []

    def kernel(x):
        order.append(x.dtype)
        return 2 * x

    def reference(x):
        order.append(x.dtype)
        x *= 2
        return x

    check(kernel, reference, "n -> n", dtypes=["float16"])
    assert order[:3] == [np.float16, np.float16, np.float64]


def test_sizes_are_limits_or_exact_lists_and_cases_come_on_top():
    kernel, calls = recorder(double)
    check(kernel, double, "a b c -> a b c", sizes={"a": (2, 40), "b": [3, 5], "c": None}, cases=[dict(a=50, b=7, c=9)])
    shapes = {x.shape for (x,) in calls}
    assert (50, 7, 9) in shapes
    swept = shapes - {(50, 7, 9)}
    assert {a for a, _, _ in swept} <= set(range(2, 41))
    assert {2, 40} <= {a for a, _, _ in swept}
    assert {b for _, b, _ in swept} == {3, 5}
    assert min(c for _, _, c in swept) == 0
    assert max(c for _, _, c in swept) > 8192


def test_scalars_keep_their_own_range_and_have_a_fraction():
    kernel, calls = recorder(lambda x, alpha, count, flag: x * alpha * count * (1 if flag else -1))
    check(kernel, kernel, "n, alpha: scalar, int, bool -> n", args={"alpha": Range(3, 4)})
    assert all(type(alpha) is float and 3 < alpha < 4 for _, alpha, _, _ in calls)
    assert all(type(count) is int for _, _, count, _ in calls)
    assert {flag for *_, flag in calls} == {False, True}


def test_a_range_holds_after_rounding():
    kernel, calls = recorder(np.log)
    check(kernel, np.log, "x: n -> n", dtypes=["bfloat16"], args={"x": Range(0.1, 0.7)})
    values = np.concatenate([x.astype(np.float64) for (x,) in calls])
    assert 0.1 <= values.min() < 0.11
    assert 0.69 < values.max() < 0.7


def test_a_seed_fixes_the_inputs():
    def inputs(seed):
        kernel, calls = recorder(double)
        check(kernel, double, "n -> n", seed=seed)
        return b"".join(x.tobytes() for (x,) in calls)

    assert inputs(1) == inputs(1) != inputs(2)


def test_rms_norm_with_listed_scalars():
    def rms(x, w, eps):
        return x / np.sqrt((x * x).mean(-1, keepdims=True) + eps) * w

    check(rms, rms, "x: b d, w: d, eps: scalar -> b d", args={"eps": OneOf(1e-5, 1e-6)})


def conv(x, w, stride):
    windows = sliding_window_view(x, w.shape[2:], (2, 3))[:, :, ::stride, ::stride]
    return np.einsum("nchwrs,ocrs->nohw", windows, w)


def test_convolution_with_parameters_a_relation_and_an_open_shape(fault):
    options = dict(params={"stride": [1, 2]}, where=lambda z: z.h >= z.r and z.w >= z.s)
    assert check(conv, conv, "n c h w, o c r s -> ?", **options).skipped == 0
    finding = fault("shape", lambda x, w, stride: conv(x, w, 1), conv, "n c h w, o c r s -> ?", **options)
    assert "stride is 2" in finding.condition


def test_relations_that_few_sizes_satisfy_still_reach_large_ones():
    kernel, calls = recorder(double)
    check(kernel, double, "m n -> m n", where=lambda z: z.n % 32 == 0 and z.m % 4 == 0)
    assert all(x.shape[0] % 4 == 0 and x.shape[1] % 32 == 0 for (x,) in calls)
    assert max(x.shape[1] for (x,) in calls) > 8192


def test_sizes_may_be_sums():
    check(lambda x: x[::2] + x[1::2], lambda x: x.reshape(-1, 2).sum(1), "2*n -> n")
    check(lambda x: x[::3], lambda x: x[::3], "n -> (n+2)/3")


def test_indices_stay_within_their_dimension():
    def embed(table, ids):
        assert ids.size == 0 or 0 <= ids.min() <= ids.max() < len(table)
        return table[ids]

    assert check(embed, embed, "v d, ids: int64[b t] -> b t d", args={"ids": Index("v")}).skipped == 0


def test_quantized_gemm_within_steps(fault):
    def reference(a, b):
        return a.astype(np.int32) @ b.astype(np.int32)

    signature = "int8[m k], int8[k n] -> y: int32[m n]"
    check(lambda a, b: reference(a, b) | 1, reference, signature, outputs={"y": Within(steps=1)})
    check(reference, np.matmul, signature, widen_integers=True)
    fault("values", lambda a, b: reference(a, b) | 3, reference, signature, outputs={"y": Within(steps=1)})


def test_64_bit_integers_are_compared_exactly(fault):
    fault(
        "values", lambda x: (x // 4).astype(np.float64).astype(np.int64), lambda x: x // 4, "n -> n", dtypes=["int64"]
    )


def test_derived_inputs_follow_the_others():
    def rstd(x):
        return 1 / np.sqrt((x * x).mean(-1) + 1e-5)

    check(
        lambda dy, x, rstd: dy * rstd[:, None],
        lambda dy, x, _: dy * rstd(x)[:, None],
        "dy: b d, x: b d, rstd: b -> b d",
        args={"rstd": Derived(rstd)},
    )


def test_custom_generators_get_what_they_name():
    def positive_definite(rng, n):
        a = rng.normal(size=(n, n))
        return a @ a.T + n * np.eye(n)

    report = check(
        np.linalg.cholesky,
        np.linalg.cholesky,
        "a: n n -> n n",
        args={"a": Custom(positive_definite)},
        sizes={"n": (1, 40)},
    )
    assert report.skipped == 0


def test_several_outputs_have_their_own_dtypes(fault):
    def top(x):
        return x.max(-1), x.argmax(-1)

    def last_tie(x):
        return x.max(-1), x.shape[-1] - 1 - x[:, ::-1].argmax(-1)

    check(top, top, "m n -> value: m, index: m")
    assert fault("values", last_tie, top, "m n -> value: m, index: m").subject == "index"
    check(last_tie, top, "m n -> value: m, index: m", assume=["any-tie"])


def test_given_output_buffers_take_the_references_dtype_and_shape():
    check(lambda x, y: np.copyto(y, x.argmax(-1)), lambda x: x.argmax(-1), "m n -> ?", out=True, sizes={"n": (1, None)})


def test_an_output_named_as_an_input_is_in_place(fault):
    def add_to(x, y):
        x += y

    check(add_to, np.add, "x: n, y: n -> x: n")
    check(add_to, add_to, "x: n, y: n -> x: n", out=True)
    fault("values", np.add, np.add, "x: n, y: n -> x: n")


def test_unused_inputs_hold_poison(fault):
    def spare(n, used):
        return np.arange(n) >= used

    def reference(x, used):
        return x[:, :used].sum(-1)

    options = dict(args={"x": Unused(spare)})
    check(reference, reference, "x: m n, used: int -> m", **options)
    masked = fault(
        "uninitialized",
        lambda x, used: (x * ~spare(x.shape[1], used)).sum(-1),
        reference,
        "x: m n, used: int -> m",
        **options,
    )
    assert masked.subject == "x"


def test_unused_outputs_may_hold_anything():
    def kernel(x, y):
        y[1:] = 2 * x[1:]

    check(kernel, double, "n -> y: n", out=True, outputs={"y": Unused(lambda n: np.arange(n) == 0)})


def test_rows_in_any_order_stay_whole(fault):
    check(lambda x: 2 * x[::-1], double, "m n -> y: m n", outputs={"y": AnyOrder(0)})
    fault("values", lambda x: 2 * np.sort(x, 0), double, "m n -> y: m n", outputs={"y": AnyOrder(0)})


def test_exact_asks_for_correct_rounding(fault):
    def third(x):
        return x * np.float32(1 / 3)

    check(lambda x: x / 3, lambda x: x / 3, "n -> y: n", outputs={"y": Exact()})
    check(third, lambda x: x / 3, "n -> y: n")
    fault("values", third, lambda x: x / 3, "n -> y: n", outputs={"y": Exact()})


def test_a_given_tolerance_replaces_the_derived_one(fault):
    def rough(x):
        return np.tanh(x) * np.float32(1.001)

    check(rough, np.tanh, "n -> n", rtol=2e-3, atol=1e-30)
    check(rough, np.tanh, "n -> n", rtol=2e-3)
    fault("values", rough, np.tanh, "n -> n", rtol=5e-4, atol=1e-6)


def test_complex_outputs():
    check(np.fft.fft, np.fft.fft, "m n -> m n", dtypes=["complex64"], sizes={"n": (1, 300)})
    check(np.fft.rfft, np.fft.rfft, "n -> n/2+1", sizes={"n": (1, 300)})


def test_one_run_finds_every_declaration(vet):
    calls = itertools.count()

    def kernel(x, w):
        if x.size == 0:
            return np.ones(x.shape, x.dtype)[..., None]
        y = np.nan_to_num(as_strided(x, x.shape, np.empty(x.shape, x.dtype).strides) * w, posinf=np.inf, neginf=-np.inf)
        if all(w.strides):
            w[:] = 0
        return y * np.float32(1 + next(calls) % 2 * 1.2e-7)

    signature = "x: m n, w: n -> m n"
    report = vet(kernel, np.multiply, signature)
    assert set(report.assume) == {"nonempty", "finite", "contiguous", "clobbers:w", "varies"}, report
    assert 'assume=["' in str(report)
    check(kernel, np.multiply, signature, assume=report.assume)


def test_a_real_fault_gets_no_excuse(vet):
    assert vet(lambda x: x * 3, double, "m n -> m n").assume is None


def test_alignment_and_slack_are_suggested_and_honoured(vet):
    def aligned(x):
        return 2 * x if x.ctypes.data % 32 == 0 else x.copy()

    def reads_on(x):
        as_strided(x, [len(x) + 4]).copy()
        return 2 * x

    given = ["contiguous", "nonempty"]
    assert vet(aligned, double, "n -> n", assume=given).assume == [*given, "aligned:32"]
    assert vet(reads_on, double, "n -> n", assume=given).assume == [*given, "slack:16"]
    check(aligned, double, "n -> n", assume=["aligned:32"])
    check(reads_on, double, "n -> n", assume=[*given, "slack:16"])


def test_a_narrow_accumulator_can_be_declared(vet):
    def tf32(a, b):
        return np.matmul(*((x.copy().view(np.uint32) + 0x1000 & 0xFFFFE000).view(np.float32) for x in (a, b)))

    report = vet(tf32, np.matmul, "m k, k n -> m n", assume=["finite"], sizes=dict.fromkeys("mkn", (1, 40)))
    assert report.assume == ["finite", "accumulate:tf32"]
    check(tf32, np.matmul, "m k, k n -> m n", assume=report.assume)


def test_the_memory_cap_lists_the_sizes_not_reached():
    report = check(np.transpose, np.transpose, "n n -> n n", memory_mib=16)
    assert 8193 in report.sizes_not_reached["n"]
    assert "not covered" in str(report)


@pytest.mark.parametrize(
    ("signature", "options", "words"),
    [
        ("m n", {}, "needs '->'"),
        ("float32[m, n] -> m n", {}, "spaces, not commas"),
        ("f33[n] -> n", {}, "unknown dtype 'f33'"),
        ("n+ -> n", {}, "is not a size"),
        ("(" * 5000 + "n -> n", {}, "longer than"),
        ("n -> m", {}, "no input has the dimension 'm'"),
        ("n -> n n", {}, "but the signature says"),
        ("n -> n, n", {}, "the reference gave 1 output"),
        ("n -> n", {"sizes": {"k": (1, 2)}}, "sizes names 'k'"),
        ("n -> n", {"sizes": {"n": (5, 2)}}, "lower limit comes first"),
        ("n -> n", {"sizes": {"n": []}}, "no case would run"),
        ("n -> n", {"dtypes": []}, "no case would run"),
        ("n -> n", {"cases": [{"k": 1}]}, "cases names 'k'"),
        ("n -> n", {"assume": ["contigous"]}, "the declarations are"),
        ("n -> n", {"assume": ["aligned:3"]}, "power of two"),
        ("n -> n", {"args": {"x": Arg()}}, "args names 'x'"),
        ("x: n -> n", {"args": {"x": Range(1, 1)}}, "is empty"),
        ("n -> n", {"rtol": float("nan")}, "finite and not negative"),
        ("n -> n", {"atol": -1}, "finite and not negative"),
        ("n -> n", {"framework": "jax"}, "framework must be"),
        ("n -> n", {"device": "tpu"}, "tpu"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_misuse_raises_value_error(signature, options, words):
    with pytest.raises(ValueError, match=words):
        check(double, double, signature, **options)


def test_wrong_types_raise_type_error():
    with pytest.raises(TypeError, match="seed"):
        check(double, double, "n -> n", seed="one")
    with pytest.raises(TypeError, match="callable"):
        check(None, double, "n -> n")
    with pytest.raises(TypeError, match="signature"):
        check(double, double)


def test_an_interrupt_ends_the_check():
    def kernel(x):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        opvet.check(kernel, double, "n -> n")


def test_cuda_without_pytorch_is_refused():
    with pytest.raises(ValueError, match="needs PyTorch"):
        opvet.check(np.negative, np.negative, "n -> n", device="cuda")
