"""Hands CUDA memory between PyTorch and the engine."""

import contextlib
import dataclasses
import importlib.util
import sys
from typing import Any

from . import _core
from ._arrays import dtype_name, framework_dtype, is_torch
from ._callables import Function

_DLPACK_CUDA = (2, 13)  # Device memory, and managed memory.
_DLPACK_DEFAULT_STREAM = 1


def current_stream(device: int | None = None) -> int:
    """PyTorch's current stream if it has started CUDA, and else 0, the default stream."""
    torch = sys.modules.get("torch")
    return torch.cuda.current_stream(device).cuda_stream if torch and torch.cuda.is_initialized() else 0


def torch_with_device() -> tuple[Any, Any]:
    """PyTorch and its current GPU. Raises ValueError if either is missing."""
    if importlib.util.find_spec("torch") is None:
        raise ValueError('device="cuda" needs PyTorch, which is not installed')
    import torch

    if not torch.cuda.is_available():
        raise ValueError('device="cuda" cannot be used: PyTorch sees no CUDA device')
    return torch, torch.device("cuda", torch.cuda.current_device())


def _device_of(value: Any) -> int | None:
    """The GPU that holds this array's values, in a form that the engine can read there."""
    if not is_torch(value):
        kind, device = value.__dlpack_device__() if hasattr(value, "__dlpack_device__") else (None, None)
        return device if kind in _DLPACK_CUDA else None
    torch = sys.modules["torch"]
    if not value.is_cuda or torch.version.hip or value.layout != torch.strided or value.is_nested or value.is_quantized:
        return None
    plain = type(value).__torch_dispatch__ is torch.Tensor.__torch_dispatch__ and value.dtype != torch.complex32
    return value.device.index if plain and value.data_ptr() != 0 else None


def _export(array: Any, stream: int) -> Any:
    if not is_torch(array):
        # The producer makes this stream wait for the work that it has queued.
        try:
            return array.__dlpack__(stream=stream or _DLPACK_DEFAULT_STREAM, max_version=(1, 1))
        except TypeError:
            return array.__dlpack__(stream=stream or _DLPACK_DEFAULT_STREAM)
    # PyTorch's own `__dlpack__` refuses lazy conjugates, and tensors that need gradients or are on another GPU.
    packed = dtype_name(array.dtype) == "float4_e2m1fn_x2"
    if packed:
        array = array.view(sys.modules["torch"].uint8).contiguous()
    elif not (array.is_floating_point() or array.is_complex()):
        array = array.resolve_neg()
    lazy = (array.is_neg(), array.is_conj())
    return array.data_ptr(), dtype_name(array.dtype), list(array.shape), list(array.stride()), *lazy, packed, array


def export_pair(actual: Any, expected: Any) -> tuple[Any, Any, int] | None:
    """Both arrays as the engine takes them, and the stream on which they are ready. None unless one GPU holds both."""
    device = _device_of(actual)
    if device is None or device != _device_of(expected):
        return None
    stream = current_stream(device)
    return _export(actual, stream), _export(expected, stream), stream


def random_tensor(shape: list[int], dtype: str, seed: int, low: float | None, high: float | None) -> Any:
    torch, device = torch_with_device()
    like = _core.make_tensor([0], dtype, seed, low, high, True)
    tensor = torch.empty(shape, dtype=like.dtype, device=device)
    _core.fill_on_device(_export(tensor, 0), current_stream(), seed, low, high)
    return tensor


@dataclasses.dataclass
class Operand:
    """A tensor in the engine's device memory, which stays valid for as long as this lives."""

    address: int
    extent: int  # In bytes, from the first element to the end of the last.
    dtype: str
    shape: list[int]
    strides: list[int]
    owner: object

    @property
    def __cuda_array_interface__(self) -> dict[str, Any]:
        # As bytes, since the protocol cannot spell bfloat16 or float8. Version 2 asks for no synchronization.
        return {"shape": (self.extent,), "typestr": "|u1", "data": (self.address, False), "version": 2}


class OnDevice:
    """Calls one of a check's functions with PyTorch tensors over the engine's device memory."""

    def __init__(self, function: Function) -> None:
        self._torch, self._device = torch_with_device()
        self._function = function
        self._result_sizes: list[int] = []

    def __call__(
        self, inputs: list[Any], buffers: list[Any], choices: list[int], cotangents: int, stream: int, poison: int
    ) -> list[Any]:
        """Returns host copies of the results. `stream` is the side stream, or 0 to stay on the current one."""
        cuda = self._torch.cuda
        with cuda.stream(cuda.ExternalStream(stream)) if stream else contextlib.nullcontext():
            tensors = [self._tensor(value) if isinstance(value, Operand) else value for value in inputs]
            if not buffers:
                self._soil_cache(self._result_sizes + [x.nbytes for x in tensors if is_torch(x)], poison)
            results = self._function(tensors, [self._tensor(buffer) for buffer in buffers], choices, cotangents)
            if not stream:
                cuda.synchronize()
            self._result_sizes = [result.numel() * result.element_size() for result in results if is_torch(result)]
            return [result.detach().cpu() if is_torch(result) else result for result in results]

    def _tensor(self, operand: Operand) -> Any:
        dtype = framework_dtype(operand.dtype, "torch")
        if operand.extent == 0:
            return self._torch.empty(operand.shape, dtype=dtype, device=self._device)
        memory = self._torch.as_tensor(operand, device=self._device)
        return memory.view(dtype).as_strided(operand.shape, operand.strides)

    def _soil_cache(self, sizes: list[int], poison: int) -> None:
        """Poison the blocks that PyTorch will hand out next for these sizes, where a right answer may still lie."""
        blocks = [self._torch.full((size,), poison, dtype=self._torch.uint8, device=self._device) for size in sizes]
        blocks.clear()
