"""Calls a check's functions on a GPU, with PyTorch tensors over the engine's device memory."""

import contextlib
import dataclasses
from typing import Any

from . import _cuda
from ._arrays import framework_dtype, is_torch
from ._callables import Function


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
        self._torch, self._device = _cuda.torch_with_device()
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
