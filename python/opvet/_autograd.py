"""PyTorch's part in `check`: modules as references, and gradients."""

import copy
import sys
from typing import Any

from ._arrays import is_torch
from ._callables import Function, flatten
from ._declare import Callback


def is_module(value: object) -> bool:
    torch = sys.modules.get("torch")
    return torch is not None and isinstance(value, torch.nn.Module)


def _is_inexact(value: object) -> bool:
    tensor: Any = value
    return is_torch(tensor) and bool(tensor.is_floating_point() or tensor.is_complex())


class ModuleReference:
    """Runs a copy of a module in the precision of its inputs, and leaves the user's own untouched."""

    def __init__(self, module: Any) -> None:
        self._single = copy.deepcopy(module).float()
        self._double = copy.deepcopy(module).double()

    def in_float32(self, *inputs: Any, **params: Any) -> Any:
        return self._single(*(_narrowed(x) for x in inputs), **params)

    def __call__(self, *inputs: Any, **params: Any) -> Any:
        try:
            return self._double(*inputs, **params)
        except (RuntimeError, TypeError):
            # Some layers have no float64 form. The engine sees a float32 result, and allows for its rounding.
            return self.in_float32(*inputs, **params)


def _narrowed(value: Any) -> Any:
    if not _is_inexact(value):
        return value
    return value.cfloat() if value.is_complex() else value.float()


def module_dtype(module: Any) -> list[Any]:
    """The dtype of its first float parameter, if it has one."""
    return [parameter.dtype for parameter in module.parameters() if parameter.is_floating_point()][:1]


def with_gradients(function: Function) -> Function:
    """Takes a cotangent for each output after the inputs, and gives each float input's gradient after the outputs."""
    import torch

    def call(inputs: list[Any], buffers: list[Any], choices: list[int], cotangents: int) -> list[Any]:
        if cotangents == 0:
            return function(inputs, buffers, choices, 0)
        primals = inputs[:-cotangents]
        leaves = [x.requires_grad_() for x in primals if _is_inexact(x)]
        with torch.enable_grad():
            outputs = function(primals, buffers, choices, 0)
            pairs = [(y, dy.to(y.dtype)) for y, dy in zip(outputs, inputs[-cotangents:], strict=True) if _is_inexact(y)]
            followed = [pair for pair in pairs if pair[0].requires_grad]
            if not followed:
                raise RuntimeError("no output has a gradient")
            ys, dys = zip(*followed, strict=True)
            return [*outputs, *torch.autograd.grad(ys, leaves, dys, materialize_grads=True)]

    return call


def count_outputs(reference: Callback, examples: list[Any], params: dict[str, Any]) -> int:
    copies = [x.clone() if is_torch(x) else x for x in examples]
    return len(flatten(reference(*copies, **params)))
