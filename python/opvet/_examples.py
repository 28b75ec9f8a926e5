"""Makes a signature out of example inputs."""

import dataclasses
import inspect
import re
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from ._arrays import dtype_name, is_torch
from ._callables import map_leaves
from ._declare import Callback
from ._modules import ModuleReference, is_inexact
from ._results import Path, Results

Dynamic = Mapping[int | str, Mapping[int, str]]

_SCALARS = {bool: "bool", int: "int", float: "scalar"}


def _is_input(value: Any) -> bool:
    return type(value) in _SCALARS or (hasattr(value, "shape") and hasattr(value, "dtype"))


def _inputs_in(value: Any, path: Path) -> Iterator[tuple[Path, Any]]:
    """In the order in which `map_leaves` visits them."""
    if isinstance(value, Mapping | tuple | list):
        for key, part in value.items() if isinstance(value, Mapping) else enumerate(value):
            yield from _inputs_in(part, (*path, key))
    elif _is_input(value):
        yield path, value


def _names(paths: list[Path], taken: list[str]) -> list[str]:
    """Distinct names that a signature can hold. A path of positions alone gets none."""
    names: list[str] = []
    for path in paths:
        name = re.sub(r"[^A-Za-z0-9]", "_", "_".join(map(str, path))) if str in map(type, path) else ""
        while name and (name[0].isdigit() or name in taken or name in names):
            name = f"_{name}"
        names.append(name)
    return names


def _parameter_names(reference: Callback) -> list[str]:
    try:
        parameters = inspect.signature(getattr(reference, "forward", reference)).parameters.values()
    except (TypeError, ValueError):  # Built-in functions may have no signature.
        return []
    return [p.name for p in parameters if p.kind in (p.POSITIONAL_ONLY, p.POSITIONAL_OR_KEYWORD)]


def _form(example: Any, dynamic: Mapping[int, str]) -> str:
    if type(example) in _SCALARS:
        if dynamic:
            raise ValueError(f"dynamic names an axis of the number {example}")
        return _SCALARS[type(example)]
    sizes = [str(size) for size in example.shape]
    for axis, name in dynamic.items():
        if not -len(sizes) <= axis < len(sizes):
            raise ValueError(f"dynamic names axis {axis} of an example with the shape {list(example.shape)}")
        if not isinstance(name, str):
            raise TypeError(f"dynamic needs a name for each axis, such as 'batch', but got {name!r}")
        sizes[axis] = name
    return f"[{' '.join(sizes)}]"


def is_float(value: Any) -> bool:
    return hasattr(value, "dtype") and "float" in dtype_name(value.dtype)


def _widened(value: Any) -> Any:
    if is_torch(value):
        copy = value.detach().clone()
        return copy if not is_inexact(copy) else copy.cdouble() if copy.is_complex() else copy.double()
    if not hasattr(value, "shape") or not _is_input(value):
        return value
    copy = np.array(value)
    return copy.astype(np.float64 if is_float(copy) else np.complex128 if copy.dtype.kind == "c" else copy.dtype)


@dataclasses.dataclass(frozen=True)
class Examples:
    """The arguments of one call. The arrays and numbers in them are inputs; anything else is passed on as it is."""

    positional: tuple[Any, ...]
    named: Mapping[str, Any]

    @staticmethod
    def of(given: Any) -> "Examples":
        if isinstance(given, Mapping):
            examples = Examples((), given)
        else:
            examples = Examples(tuple(given) if isinstance(given, tuple | list) else (given,), {})
        if not any(hasattr(value, "shape") for value in examples.inputs):
            raise TypeError("examples holds no array; give a tuple of arguments, or a dict of keyword arguments")
        return examples

    @property
    def inputs(self) -> list[Any]:
        return [value for _, value in _inputs_in((self.positional, self.named), ())]

    def taking_inputs(self, callback: Callback) -> Callback:
        """Puts the engine's flat list of inputs back where the examples were. Output buffers follow them."""

        def call(*operands: Any, **params: Any) -> Any:
            rest = iter(operands)
            positional, named = map_leaves(lambda x: next(rest) if _is_input(x) else x, (self.positional, self.named))
            return callback(*positional, *rest, **named, **params)

        return call

    def signature(
        self,
        reference: Callback,
        module: ModuleReference | None,
        dynamic: Dynamic,
        params: Mapping[str, Any],
        results: Results,
    ) -> str:
        """Calls the reference once, to learn what its outputs are. `module` is its wrapper, if it is a module."""
        names = self._input_names(reference)
        inputs = self._input_forms(names, dynamic)
        dtypes = [*(value.dtype for value in self.inputs if is_float(value)), *module.dtypes] if module else []
        outputs = _output_forms(self._outputs(module or reference, params, results), names, dtypes[:1])
        return f"{', '.join(inputs)} -> {', '.join(outputs) or '?'}"

    def _input_names(self, reference: Callback) -> list[str]:
        """The reference's own names for them, where it has them."""
        parameters = dict(enumerate(_parameter_names(reference)))
        arguments = {parameters.get(i, i): value for i, value in enumerate(self.positional)} | dict(self.named)
        return _names([path for path, _ in _inputs_in(arguments, ())], [])

    def _input_forms(self, names: list[str], dynamic: Dynamic) -> list[str]:
        """Every size is fixed but those in `dynamic`, which maps an input's position or name to {axis: dimension}."""
        for key, axes in dynamic.items():
            if not (key in names and key) and key not in range(len(names)):
                known = ", ".join(name or str(i) for i, name in enumerate(names))
                raise ValueError(f"dynamic names {key!r}, but the inputs are: {known}")
            if not isinstance(axes, Mapping):
                raise TypeError(f"dynamic[{key!r}] must map axes to names, as in {{0: 'batch'}}, but got {axes!r}")
        return [
            _item(name, _form(example, {**dynamic.get(i, {}), **dynamic.get(name, {})}))
            for i, (name, example) in enumerate(zip(names, self.inputs, strict=True))
        ]

    def _outputs(self, reference: Callback, params: Mapping[str, Any], results: Results) -> list[tuple[Path, Any]]:
        """What the reference gives for them, in a module's own dtypes. If it raises, the engine will say so."""
        if isinstance(reference, ModuleReference):
            attempts: list[tuple[Callback, list[Any]]] = [(reference.as_given, self.inputs), (reference, self.inputs)]
        else:
            attempts = [(reference, [_widened(value) for value in self.inputs])]
        for callback, inputs in attempts:
            try:
                return list(results.leaves(self.taking_inputs(callback)(*inputs, **params)))
            except Exception:
                continue
        return []


def _item(name: str, form: str) -> str:
    return f"{name}: {form}" if name else form


def _output_forms(outputs: list[tuple[Path, Any]], input_names: list[str], usual: list[Any]) -> list[str]:
    """Names the outputs after the reference's keys. Those that a 16-bit module widens to float32 stay so."""
    narrow = any(dtype.itemsize < 4 for dtype in usual)

    def form(value: Any) -> str:
        widened = narrow and is_float(value) and dtype_name(value.dtype) == "float32"
        return "float32[?]" if widened else "[?]"

    names = _names([path for path, _ in outputs], input_names)
    return [_item(name, form(value)) for name, (_, value) in zip(names, outputs, strict=True)]
