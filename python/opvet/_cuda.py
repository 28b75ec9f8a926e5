"""Hands arrays that are on a GPU to the engine, where they lie."""

import importlib.util
import sys
from typing import Any

from . import _core
from ._arrays import dtype_name, is_torch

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
