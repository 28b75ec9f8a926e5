import numpy as np
import pytest
import torch

import opvet
from opvet import compare

DTYPES = ["bool", "uint8", "uint16", "int32", "int64", "float16", "bfloat16", "float32", "float64", "complex64"]
DTYPES += ["complex128", "float8_e4m3fn", "float8_e4m3fnuz", "float8_e5m2", "float8_e5m2fnuz", "float8_e8m0fnu"]

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def make(shape, dtype=torch.float32, **options):
    return opvet.make_tensor(shape, dtype, framework="torch", **options)


def kinds(actual, expected, **options):
    return [finding.kind for finding in compare(actual, expected, **options).findings]


@pytest.mark.parametrize("name", DTYPES)
@pytest.mark.parametrize("shape", [(), (0, 2), (5, 7)])
def test_a_seed_gives_the_same_values_in_both_frameworks(name, shape):
    tensor = make(shape, getattr(torch, name))
    array = opvet.make_tensor(shape, name)
    assert (tensor.dtype, tensor.shape) == (getattr(torch, name), shape)
    assert tensor.to(torch.complex128).tolist() == array.astype(np.complex128).tolist()
    assert compare(tensor, array, bitwise=True)


@pytest.mark.parametrize("dtype", [torch.float32, torch.float64, torch.complex64, torch.int16])
def test_verdicts_agree_with_pytorchs_away_from_the_bound(dtype):
    expected = make((20, 30), dtype)
    verdicts = set()
    for error in (0, 1e-9, 1e-6, 1e-3, 1):
        actual = (expected + error).to(dtype)
        try:
            torch.testing.assert_close(actual, expected)
            verdict = "pass"
        except AssertionError:
            verdict = "fail"
        assert compare(actual, expected).verdict == verdict
        verdicts.add(verdict)
    assert verdicts == {"pass", "fail"}


def test_autograd_and_subclasses():
    class Tagged(torch.Tensor):
        pass

    values = make((3, 4))
    assert compare(torch.nn.Parameter(values) * 1, values.as_subclass(Tagged))
    assert compare(torch._efficientzerotensor(3), torch.zeros(3))
    with pytest.raises(TypeError, match="allow_subclasses"):
        compare(torch.nn.Parameter(values), values, allow_subclasses=False)
    with pytest.raises(TypeError, match="meta"):
        compare(values.to("meta"), values.to("meta"))


def test_tensors_without_memory_of_their_own_are_refused():
    from torch._subclasses.fake_tensor import FakeTensorMode

    with FakeTensorMode():
        fake = torch.ones(3)
    freed = torch.ones(3)
    freed.untyped_storage().resize_(0)
    for tensor in (fake, freed, torch.nested.nested_tensor([torch.ones(3)])):
        with pytest.raises(TypeError):
            compare(tensor, torch.ones(3))


def test_lazy_views_count_by_their_values():
    values = make((40, 50), torch.complex64)
    for view in (values.conj(), values.mH, values.conj().imag, torch._neg_view(values).conj()):
        assert compare(view, view.resolve_conj().resolve_neg())
    assert kinds(values.conj(), values) == ["values"]
    assert compare(values.conj().imag, values.imag).findings[0].factor == -1
    assert compare(torch._neg_view(torch.arange(5)), -torch.arange(5))


def test_sparse_tensors_go_by_way_of_dense():
    values = make((6, 8)).relu()
    for sparse in (values.to_sparse(), values.to_sparse_csr(), values.to_sparse_bsc((2, 2)), values.to_mkldnn()):
        assert compare(sparse, sparse)
        assert kinds(sparse, values) == ["layout"]
        assert compare(sparse, values, check_layout=False)
        assert kinds(sparse, values + 1, check_layout=False) == ["values"]


def test_quantized_tensors_bring_their_scale():
    counts = torch.arange(-100.0, 100.0)
    exact, one_off, two_off = (torch.quantize_per_tensor((counts + k) * 0.03, 0.03, 0, torch.qint8) for k in range(3))
    assert compare(exact, exact)
    assert kinds(one_off, exact) == ["values"]
    assert compare(one_off, exact, steps=1)
    assert kinds(two_off, exact, steps=1) == ["values"]
    assert kinds(exact, exact.dequantize()) == ["dtype"]
    assert compare(exact, exact.dequantize(), check_dtype=False)


def test_complex32_has_the_tolerance_of_float16():
    values = torch.full((3,), 1 + 1j)
    assert compare((values + 2**-10).to(torch.complex32), values.to(torch.complex32))
    assert kinds((values + 2**-8).to(torch.complex32), values.to(torch.complex32)) == ["values"]
    assert kinds(values.to(torch.complex32), values) == ["dtype"]


def test_packed_float4_holds_two_values_a_byte():
    values = opvet.make_tensor((5, 8), "float4_e2m1fn")
    halves = values.view(np.uint8)
    packed = torch.from_numpy(halves[:, ::2] | halves[:, 1::2] << 4).view(torch.float4_e2m1fn_x2)
    assert compare(packed, values, bitwise=True)
    values[3, 5] = -6 if values[3, 5] > 0 else 6
    assert compare(packed, values).findings[0].worst[0]["index"] == [3, 5]


def test_strides_are_checked_on_request():
    values = make((3, 4))
    assert compare(values.T.contiguous().T, values)
    assert kinds(values.T.contiguous().T, values, check_stride=True) == ["stride"]


def test_subnormals_count_though_the_process_flushes_them():
    tiny, zeros = torch.full((64,), 1e-40), torch.zeros(64)
    assert torch.set_flush_denormal(True)
    try:
        assert kinds(zeros, tiny, rtol=0, atol=0) == ["values"]
        assert (tiny * 1.5 == 0).all()
    finally:
        torch.set_flush_denormal(False)
