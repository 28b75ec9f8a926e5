"""The Python side of the CUDA path, with the CPU playing the device. tests/gpu does the same on a real one."""

import contextlib
import ctypes
from types import SimpleNamespace

import numpy as np
import pytest
import torch

import opvet
from opvet import _cuda

SIZES = {"m": [0, 1, 3], "n": [1, 17]}


class Device:
    """tests/cpp/cuda/host_backend.cpp, and as much of `torch.cuda` as opvet uses."""

    def __init__(self, build):
        self.library = ctypes.CDLL(str(build / "tests/cpp/cuda/libhost_backend.so"))
        self.library.host_backend_start.restype = self.library.host_backend_allocate.restype = ctypes.c_void_p
        self.handle = ctypes.c_void_p(self.library.host_backend_start())
        self.current = 0

    def join_current_stream(self):
        """A CPU kernel that calls this first acts like one launched on the current stream."""
        self.library.host_backend_wait(self.handle, ctypes.c_void_p(self.current))

    @contextlib.contextmanager
    def stream(self, stream):
        self.current = stream
        try:
            yield
        finally:
            self.current = 0

    def copy_of(self, tensor):
        """A CPU tensor in the device's memory."""
        address = self.library.host_backend_allocate(self.handle, ctypes.c_size_t(tensor.nbytes))
        memory = torch.frombuffer((ctypes.c_char * tensor.nbytes).from_address(address), dtype=tensor.dtype)
        return memory.view(tensor.shape).copy_(tensor)

    def bytes_to_host(self):
        return self.library.host_backend_bytes_to_host(self.handle)

    def torch(self):
        def as_tensor(operand, device):
            interface = operand.__cuda_array_interface__ | {"version": 3}
            return torch.from_numpy(np.asarray(SimpleNamespace(__array_interface__=interface, owner=operand)))

        cuda = SimpleNamespace(stream=self.stream, ExternalStream=int, synchronize=lambda: None)
        return SimpleNamespace(cuda=cuda, as_tensor=as_tensor, empty=torch.empty, full=torch.full, uint8=torch.uint8)


@pytest.fixture
def device(build, monkeypatch):
    device = Device(build)
    monkeypatch.setattr(_cuda, "torch_with_device", lambda: (device.torch(), "cpu"))
    yield device
    device.library.host_backend_stop(device.handle)


@pytest.mark.parametrize("reference_device", ["cpu", "cuda"])
def test_right_kernel_passes_on_every_layout(device, reference_device):
    def scale(x, factor, mask):
        device.join_current_stream()
        return torch.where(mask, x * factor, 0)

    signature = "x: m n, factor: scalar, mask: bool[m n] -> m n"
    options = dict(dtypes=["float32", "bfloat16"], sizes=SIZES, reference_device=reference_device)
    assert opvet.check(scale, scale, signature, device="cuda", **options).side_stream_runs >= 6


def test_kernel_that_ignores_the_current_stream_fails(device):
    with pytest.raises(opvet.Failure, match='assume=\\["default-stream"\\]') as caught:
        opvet.check(torch.exp, torch.exp, "m n -> m n", sizes=SIZES, device="cuda")
    assert [finding.kind for finding in caught.value.report.findings] == ["stream"]


def test_given_outputs_are_poisoned(device):
    def lazy(x, y):
        device.join_current_stream()
        y[:, :16] = -x[:, :16]

    with pytest.raises(opvet.Failure) as caught:
        opvet.check(lazy, torch.neg, "m n -> m n", sizes=SIZES, device="cuda", out=True)
    assert [finding.kind for finding in caught.value.report.findings] == ["unwritten"]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"device": "cuda", "framework": "numpy"}, 'needs framework="torch"'),
        ({"device": "cuda", "huge_strides": True}, "huge_strides"),
        ({"device": "cuda:1"}, "the current GPU"),
        ({"reference_device": "cuda", "framework": "torch"}, 'needs device="cuda"'),
    ],
)
def test_misuse_is_named(device, options, cause):
    with pytest.raises(ValueError, match=cause):
        opvet.check(torch.neg, torch.neg, "n -> n", **options)


class Foreign:
    """Another library's CUDA array."""

    def __init__(self, tensor):
        self.tensor, self.streams = tensor, []

    def __dlpack_device__(self):
        return 2, 0

    def __dlpack__(self, *, stream):
        self.streams.append(stream)
        return self.tensor.__dlpack__()


def test_dlpack_arrays_are_compared_where_they_are(device):
    expected = opvet.make_tensor((40, 50), "bfloat16", framework="torch")
    left, right = Foreign(device.copy_of(expected).T), Foreign(device.copy_of(expected.T.contiguous()))
    opvet.assert_close(
        {"on the device": left, "on the host": 1}, {"on the device": right, "on the host": 1}, on_device=True
    )
    assert left.streams == right.streams == [1]
    assert 0 < device.bytes_to_host() < 100
    left.tensor[3, 4] += 1
    assert str(opvet.compare(left, right, on_device=True)) == str(opvet.compare(left.tensor, right.tensor))


def test_lazy_views_of_pytorch_are_read_in_place(device, monkeypatch):
    monkeypatch.setattr(_cuda, "_device_of", lambda tensor: 0)
    values = opvet.make_tensor(999, "complex64", framework="torch")
    lazy, resolved = device.copy_of(values).conj(), device.copy_of(values.conj())
    opvet.assert_close([lazy, lazy.imag, lazy[5]], [resolved, resolved.imag, resolved[5]], on_device=True, bitwise=True)
    assert 0 < device.bytes_to_host() < 100


def test_random_bytes_are_the_hosts(device, monkeypatch):
    fake = SimpleNamespace(empty=lambda shape, dtype, **_: device.copy_of(torch.empty(shape, dtype=dtype)))
    monkeypatch.setattr(_cuda, "torch_with_device", lambda: (fake, None))
    options = dict(seed=7, low=-3, framework="torch")
    assert torch.equal(
        opvet.make_tensor(999, "bf16", device="cuda", **options), opvet.make_tensor(999, "bf16", **options)
    )


def test_speed_is_read_from_the_devices_events(device):
    def launch(seconds):
        return lambda: device.library.host_backend_delay(device.handle, ctypes.c_double(seconds))

    report = opvet.compare_speed(launch(1), launch(3), device="cuda")
    assert (report.verdict, report.ratio) == ("fail", pytest.approx(3))


def test_no_device_is_an_error(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    with pytest.raises(ValueError, match="PyTorch sees no CUDA device"):
        opvet.check(torch.neg, torch.neg, "n -> n", device="cuda")
