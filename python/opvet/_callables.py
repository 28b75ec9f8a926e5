"""Adapts the user's callables to the way in which the engine calls back."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from types import SimpleNamespace
from typing import Any

import numpy as np

from ._arrays import is_torch
from ._declare import Callback

# (inputs, output and scratch buffers, the position of each parameter's value, the number of cotangents) -> results
Function = Callable[[list[Any], list[Any], list[int], int], list[Any]]

# What a callable returned -> its arrays
Reader = Callable[[Any], list[Any]]


class Misuse(BaseException):
    """Ends the check, where the engine would take an Exception for the callable's own and go on."""


class Parameters:
    """The values of `params`, and then of `variants`. The engine knows them by position."""

    def __init__(self, *groups: Mapping[str, Sequence[Any]]) -> None:
        self._axes = [(name, values) for group in groups for name, values in group.items()]

    def chosen(self, choices: list[int]) -> dict[str, Any]:
        return {name: values[choice] for (name, values), choice in zip(self._axes, choices, strict=False)}


def describe_error(error: BaseException) -> str:
    return f"{type(error).__name__}: {error}".encode(errors="replace").decode()


def map_leaves(change: Callback, value: Any) -> Any:
    """The same nest of tuples, lists and mappings, with `change` applied to everything else in it."""
    if isinstance(value, Mapping):
        return {key: map_leaves(change, part) for key, part in value.items()}
    if isinstance(value, tuple | list):
        parts = [map_leaves(change, part) for part in value]
        return type(value)(*parts) if hasattr(value, "_fields") else type(value)(parts)
    return change(value)


def plain_function(callback: Callback, parameters: Parameters, read: Reader) -> Function:
    def call(inputs: list[Any], buffers: list[Any], choices: list[int], _cotangents: int) -> list[Any]:
        return read(callback(*inputs, *buffers, **parameters.chosen(choices)))

    return call


class Compiled:
    """Builds a kernel once for each combination of shapes, dtypes, scalars and parameters."""

    def __init__(self, build: Callable[..., Callback], parameters: Parameters, read: Reader) -> None:
        self._build = build
        self._parameters = parameters
        self._read = read
        self._kernels: dict[Any, Callback | Exception] = {}

    def _kernel(self, inputs: list[Any], choices: list[int]) -> Callback:
        key = (*((tuple(x.shape), x.dtype) if hasattr(x, "shape") else x for x in inputs), *choices)
        if key not in self._kernels:
            try:
                self._kernels[key] = self._build(*map(_sample, inputs), **self._parameters.chosen(choices))
            except Exception as error:  # A compiler may take as long to fail as to succeed.
                self._kernels[key] = error
        kernel = self._kernels[key]
        if isinstance(kernel, Exception):
            raise kernel.with_traceback(None)
        return kernel

    def prepare(self, inputs: list[Any], _buffers: list[Any], choices: list[int], cotangents: int) -> list[Any]:
        self._kernel(inputs[: len(inputs) - cotangents], choices)
        return []

    def __call__(self, inputs: list[Any], buffers: list[Any], choices: list[int], _cotangents: int) -> list[Any]:
        return self._read(self._kernel(inputs, choices)(*inputs, *buffers))


def _sample(value: Any) -> Any:
    """A contiguous copy, since a compiler may keep its sample inputs, run on them, or specialise for their strides."""
    if is_torch(value):
        return value.new_empty(value.shape).copy_(value.detach())
    return value.copy() if hasattr(value, "shape") else value


def relation(where: Callback | None, parameters: Parameters) -> Callback | None:
    if where is None:
        return None
    return lambda sizes, choices: bool(where(SimpleNamespace(**sizes | parameters.chosen(choices))))


def maker(callback: Callback | None, parameters: Parameters) -> Callback | None:
    """Passes a generator what its parameters name."""
    if callback is None:
        return None
    wanted = [
        p for p in inspect.signature(callback).parameters.values() if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)
    ]

    def make(shape: list[int], seed: int, sizes: dict[str, Any], choices: list[int], inputs: dict[str, Any]) -> Any:
        known = (
            {"rng": np.random.default_rng(seed), "shape": tuple(shape)} | sizes | parameters.chosen(choices) | inputs
        )
        for parameter in wanted:
            if parameter.name not in known and parameter.default is parameter.empty:
                raise NameError(f"its parameter {parameter.name!r} is none of: {', '.join(known)}")
        made = callback(**{p.name: known[p.name] for p in wanted if p.name in known})
        # A mask or a constant need not spell out every axis.
        return made.expand(shape) if is_torch(made) else np.broadcast_to(made, shape)

    return make
