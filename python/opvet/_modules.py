"""A `torch.nn.Module` as the reference."""

import copy
import sys
from typing import Any

import numpy as np

from ._arrays import is_torch
from ._callables import Misuse, map_leaves
from ._results import Results

_CALLS_TO_REPEAT = 4


def is_module(value: object) -> bool:
    """A method of a module counts too."""
    torch = sys.modules.get("torch")
    return torch is not None and isinstance(getattr(value, "__self__", value), torch.nn.Module)


def is_inexact(value: Any) -> bool:
    return is_torch(value) and bool(value.is_floating_point() or value.is_complex())


class _Copy:
    """A module in one precision, whose parameters can be moved and put back."""

    def __init__(self, module: Any, device: str, *, wide: bool) -> None:
        self._module = _converted(module, device, wide=wide)
        self._parameters = [(tensor, tensor.detach()) for tensor in self._module.parameters() if is_inexact(tensor)]
        self._moved = False

    def nudged(self, step: float, draw: int) -> Any:
        import torch

        if step == 0 and not self._moved:
            return self._module
        self._moved = step != 0
        rng = np.random.default_rng(draw)
        for parameter, first in self._parameters:
            parameter.data = first
            if step != 0:
                bits = np.unpackbits(np.frombuffer(rng.bytes(first.numel() // 8 + 1), np.uint8), count=first.numel())
                signs = torch.from_numpy(bits.view(np.int8) * 2 - 1).view(first.shape).to(first.device)
                parameter.data = torch.addcmul(first, first, signs, value=step)
        return self._module


class ModuleReference:
    """Runs copies of a module in float64 and float32, and leaves the user's own untouched."""

    def __init__(self, reference: Any, device: str) -> None:
        self._module = getattr(reference, "__self__", reference)
        self._method = "__call__" if reference is self._module else reference.__name__
        self._double = _Copy(self._module, device, wide=True)
        self._single = _Copy(self._module, device, wide=False)
        self._step, self._draw = 0.0, 0
        self._repeated = 0

    @property
    def dtypes(self) -> list[Any]:
        """The dtype that most of its float weights have, if it has any."""
        weights = [
            tensor for tensor in (*self._module.parameters(), *self._module.buffers()) if tensor.is_floating_point()
        ]
        return [max(weights, key=lambda tensor: tensor.numel()).dtype] if weights else []

    def __call__(self, *inputs: Any, **named: Any) -> Any:
        result = self._most_exact(inputs, named)
        if self._repeated < _CALLS_TO_REPEAT:
            self._repeated += 1
            self._require_same(result, self._most_exact(inputs, named))
        return result

    def in_float32(self, *inputs: Any, **named: Any) -> Any:
        """The distance between this result and the reference's tells the engine how much rounding to allow."""
        return self._run(self._single.nudged(self._step, self._draw), inputs, named, wide=False)

    def nudge(self, step: float, draw: int) -> None:
        """Later calls move each parameter by this relative step, so that the engine sees how much rounding matters."""
        self._step, self._draw = step, draw

    def as_given(self, *inputs: Any, **named: Any) -> Any:
        return self._run(_copy(self._module), inputs, named, wide=None)

    def _most_exact(self, inputs: Any, named: Any) -> Any:
        try:
            return self._run(self._double.nudged(self._step, self._draw), inputs, named, wide=True)
        except Exception:
            # Some layers have no float64 form. The engine sees a float32 result, and allows for its rounding.
            return self.in_float32(*inputs, **named)

    def _run(self, module: Any, inputs: Any, named: Any, *, wide: bool | None) -> Any:
        def convert(value: Any) -> Any:
            return _own_tensor(value) if wide is None else _cast(_own_tensor(value), wide=wide)

        return getattr(module, self._method)(*map_leaves(convert, inputs), **map_leaves(convert, named))

    def _require_same(self, first: Any, second: Any) -> None:
        import torch

        for a, b in zip(Results().arrays(first), Results().arrays(second), strict=False):
            if is_torch(a) and (a.shape != b.shape or not torch.allclose(a, b, rtol=1e-4, atol=1e-6, equal_nan=True)):
                training = any(layer.training for layer in self._module.modules())
                cause = "it is in training mode; call .eval() on it" if training else "it is random, or keeps state"
                raise Misuse(f"the reference gave two different results for the same inputs: {cause}")


def _copy(module: Any) -> Any:
    # deepcopy refuses a tensor that was computed from parameters, such as the one that weight_norm keeps.
    computed = [value for layer in module.modules() for value in vars(layer).values() if is_torch(value)]
    try:
        return copy.deepcopy(module, {id(tensor): tensor.detach().clone() for tensor in computed})
    except Exception as error:
        raise ValueError(
            f"the reference module cannot be copied ({error}); pass a function that takes float64 instead"
        ) from error


def _converted(module: Any, device: str, *, wide: bool) -> Any:
    """`Module.double` would miss complex weights, and tensors that are plain attributes."""
    module = _copy(module)
    module._apply(lambda tensor: _cast(tensor.to(device), wide=wide))
    for layer in module.modules():
        tensors = {name: value for name, value in vars(layer).items() if is_torch(value)}
        vars(layer).update({name: _cast(value.to(device), wide=wide) for name, value in tensors.items()})
    return module


def _cast(tensor: Any, *, wide: bool) -> Any:
    if not is_inexact(tensor):
        return tensor
    if tensor.is_complex():
        return tensor.cdouble() if wide else tensor.cfloat()
    return tensor.double() if wide else tensor.float()


def _own_tensor(value: Any) -> Any:
    """A copy, since a module may work in place, and may be called twice."""
    import torch

    if isinstance(value, np.ndarray):
        return torch.from_numpy(value.copy())
    return value.clone() if is_torch(value) else value
