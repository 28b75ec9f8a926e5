"""The slow cases of array intake. `_core` reads plain NumPy arrays and PyTorch tensors itself, and asks here about the
rest. PyTorch is imported only to make a tensor: an object cannot be one of its own unless it is loaded already."""

import sys
from typing import Any

import numpy as np

__all__ = ["dtype_name", "element_strides", "framework_dtype", "is_torch", "plain_framework", "to_host"]

_DLPACK_CPU = 1


def is_torch(value: object) -> bool:
    torch = sys.modules.get("torch")
    return torch is not None and isinstance(value, torch.Tensor)


def dtype_name(dtype: Any) -> str:
    """The name of a NumPy, ml_dtypes, JAX or PyTorch dtype, or of a Python number type. A string is its own name."""
    if isinstance(dtype, str):
        return dtype
    if type(dtype).__module__ == "torch":
        return str(dtype).removeprefix("torch.")
    if dtype is None:
        raise TypeError("None is not a dtype")
    return str(np.dtype(dtype).name)


def framework_dtype(name: str, framework: str) -> Any:
    """The framework's own object for a float dtype that NumPy lacks."""
    if framework == "numpy":
        import ml_dtypes

        return np.dtype(getattr(ml_dtypes, name))
    import torch

    if not hasattr(torch, name):
        raise ValueError(f"PyTorch has no dtype {name}")
    return getattr(torch, name)


def plain_framework(kind: type) -> str:
    """Whose array type this is, if its memory is all there is to it; a subclass may mean anything."""
    if kind is np.ndarray:
        return "numpy"
    torch = sys.modules.get("torch")
    return "torch" if torch is not None and kind in (torch.Tensor, torch.nn.Parameter) else ""


def element_strides(value: Any) -> list[int] | None:
    """The strides of a NumPy array or a dense PyTorch tensor."""
    if isinstance(value, np.ndarray):
        return [stride // value.itemsize for stride in value.strides]
    return list(value.stride()) if is_torch(value) and str(value.layout) == "torch.strided" else None


def to_host(value: Any) -> tuple[Any, bool]:
    """A plain array or DLPack capsule with the same values, and whether each of its bytes holds two float4 values."""
    if is_torch(value):
        return _torch_to_host(value)
    if isinstance(value, np.ma.MaskedArray) and np.ma.is_masked(value):
        raise TypeError("a masked array has no values under its mask; pass array.filled(value)")
    # JAX's arrays go through NumPy, which also gathers those that are spread over several devices.
    if isinstance(value, np.ndarray | np.generic) or type(value).__module__.startswith(("jax.", "jaxlib.")):
        return np.asarray(value), False
    if hasattr(value, "__dlpack__"):
        return _dlpack_to_host(value), False
    if hasattr(value, "__array__"):
        return np.asarray(value), False
    raise TypeError(f"expected an array or a number, but got {type(value).__name__}")


def _dlpack_to_host(array: Any) -> Any:
    if array.__dlpack_device__()[0] != _DLPACK_CPU:
        return array.__dlpack__(max_version=(1, 1), dl_device=(_DLPACK_CPU, 0))
    try:
        return array.__dlpack__(max_version=(1, 1))
    except TypeError:  # The protocol had no keywords before version 1.
        return array.__dlpack__()


def _torch_to_host(tensor: Any) -> tuple[Any, bool]:
    torch = sys.modules["torch"]
    if tensor.is_meta:
        raise TypeError("a tensor on the meta device has no values")
    if tensor.is_nested:
        raise TypeError("a nested tensor has no single shape; pass tensor.unbind()")
    tensor = tensor.detach()
    if tensor.is_quantized:
        tensor = tensor.dequantize()
    if tensor.layout != torch.strided:
        tensor = tensor.to_dense()
    if dtype_name(tensor.dtype) == "complex32":
        tensor = tensor.to(torch.complex64)
    tensor = tensor.cpu().resolve_neg()
    if type(tensor) is not torch.Tensor:
        if type(tensor).__torch_dispatch__ is not torch.Tensor.__torch_dispatch__:
            raise TypeError(f"a {type(tensor).__name__} keeps its values elsewhere; pass a plain tensor")
        tensor = tensor.as_subclass(torch.Tensor)
    if tensor._is_zerotensor():  # Autograd's zeros have no memory.
        tensor = torch.zeros((), dtype=tensor.dtype).expand(tensor.shape)
    if tensor.numel() > 0 and tensor.untyped_storage().nbytes() == 0:
        raise TypeError("the tensor's memory has been freed")
    if dtype_name(tensor.dtype) == "float4_e2m1fn_x2":
        return tensor.view(torch.uint8).contiguous(), True
    return tensor, False
