"""The device and the host must give the same Reports and the same random bytes."""

import pytest
import torch

import opvet

FLOATS = ["float16", "bfloat16", "float32", "float64", "complex64", "complex128", "float8_e4m3fn", "float8_e5m2"]
DTYPES = [*FLOATS, "float8_e4m3fnuz", "float8_e5m2fnuz", "float8_e8m0fnu", "bool", "int8", "int16", "int32", "int64"]
DTYPES += ["uint8", "uint16", "uint32", "uint64"]
RULES = [{}, {"equal_nan": True}, {"rtol": 0.5, "atol": 0}, {"rtol": 0, "atol": 1}, {"ulp": 1}, {"bitwise": True}]
VIEWS = [lambda x: x, lambda x: x.T, lambda x: x[1:, 3::2], lambda x: x[:1].expand(5, -1), lambda x: x[2, 3]]


def made(shape, dtype, **options):
    return opvet.make_tensor(shape, dtype, framework="torch", **options)


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("size", [0, 1, 257, 1_000_003])
def test_generated_bytes_are_the_hosts(dtype, size):
    on_device = made(size, dtype, seed=size, device="cuda")
    assert on_device.is_cuda
    assert size == 0 or torch.equal(on_device.view(torch.uint8).cpu(), made(size, dtype, seed=size).view(torch.uint8))


@pytest.mark.parametrize("dtype", DTYPES)
def test_reports_are_the_hosts(dtype):
    expected = made((301, 515), dtype, device="cuda")
    nudged, broken = expected.clone(), expected.clone()
    nudged.view(torch.uint8)[:, :: expected.element_size()] ^= 1
    broken.view(torch.uint8)[-1, -1] ^= 1 if dtype == "bool" else 0x7F
    for actual in (expected.clone(), nudged, broken):
        for view in VIEWS:
            for rule in RULES:
                on_device = opvet.compare(view(actual), view(expected), on_device=True, **rule)
                assert str(on_device) == str(opvet.compare(view(actual), view(expected), **rule)), rule


def test_positions_past_32_bits_are_reached():
    expected = torch.zeros(2**32 + 17, dtype=torch.int8, device="cuda")
    actual = expected.clone()
    assert opvet.compare(actual, expected, on_device=True)
    actual[-1] = 1
    assert opvet.compare(actual, expected, on_device=True).findings[0].mismatches == 1


class OnlyDLPack:
    def __init__(self, tensor):
        self.__dlpack__, self.__dlpack_device__ = tensor.__dlpack__, tensor.__dlpack_device__


@pytest.mark.parametrize("wrap", [lambda tensor: tensor, OnlyDLPack])
def test_waits_for_a_late_producer(wrap):
    actual, expected = torch.ones(1000, device="cuda"), torch.ones(1000, device="cuda")
    torch.cuda.synchronize()
    with torch.cuda.stream(torch.cuda.Stream()):
        torch.cuda._sleep(200_000_000)
        actual.fill_(2)
        assert opvet.compare(wrap(actual), wrap(expected), on_device=True).verdict == "fail"
