"""Gradients, through PyTorch's autograd."""

from typing import Any

from ._callables import Function
from ._modules import is_inexact


def with_gradients(function: Function) -> Function:
    """Takes a cotangent for each output after the inputs, and gives each float input's gradient after the outputs."""
    import torch

    def call(inputs: list[Any], buffers: list[Any], choices: list[int], cotangents: int) -> list[Any]:
        if cotangents == 0:
            return function(inputs, buffers, choices, 0)
        primals = inputs[:-cotangents]
        leaves = [x.requires_grad_() for x in primals if is_inexact(x)]
        with torch.enable_grad():
            outputs = function(primals, buffers, choices, 0)
            if len(outputs) != cotangents:
                raise RuntimeError(f"it gave {len(outputs)} outputs where {cotangents} are expected")
            pairs = [(y, dy.to(y.dtype)) for y, dy in zip(outputs, inputs[-cotangents:], strict=True) if is_inexact(y)]
            followed = [pair for pair in pairs if pair[0].requires_grad]
            if not followed:
                raise RuntimeError("no output has a gradient")
            ys, dys = zip(*followed, strict=True)
            return [*outputs, *torch.autograd.grad(ys, leaves, dys, materialize_grads=True)]

    return call
