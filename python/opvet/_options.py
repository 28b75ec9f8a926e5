"""Turns the options of `check` into the plain values that the engine reads."""

import dataclasses
import numbers
import operator
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from . import _callables
from ._arrays import dtype_name
from ._callables import Parameters
from ._declare import Arg, OneOf, Range, Within


def dtype_names(dtypes: Any) -> list[str]:
    if dtypes is None:
        return []
    names = [
        dtype_name(dtype)
        for dtype in ([dtypes] if isinstance(dtypes, str) or not isinstance(dtypes, Iterable) else dtypes)
    ]
    if not names:
        raise ValueError("dtypes is empty, so no case would run")
    return names


def listed_axes(axes: Mapping[str, Iterable[Any]] | None) -> dict[str, Sequence[Any]]:
    for name, values in (axes or {}).items():
        if isinstance(values, str) or not isinstance(values, Iterable):
            raise TypeError(f"{name} needs a list of values to try, but got {values!r}")
    return {name: list(values) for name, values in (axes or {}).items()}


def label_of(value: Any) -> Any:
    """A number as it is, and anything else as the text that Reports show."""
    if isinstance(value, bool | str):
        return value
    if isinstance(value, numbers.Integral):
        return int(value)
    return float(value) if isinstance(value, numbers.Real) else str(getattr(value, "__name__", value))


def plain_sizes(name: str, choice: Any) -> dict[str, Any]:
    if isinstance(choice, tuple):
        if len(choice) != 2:
            raise ValueError(f"the limits of {name} must be (low, high); use a list for exact sizes")
        low, high = (None if limit is None else operator.index(limit) for limit in choice)
        return {"low": low or 0, "high": high, "exact": []}
    exact = [operator.index(size) for size in (choice if isinstance(choice, Iterable) else [choice])]
    if not exact:
        raise ValueError(f"the list of sizes for {name} is empty, so no case would run")
    return {"low": 0, "high": None, "exact": exact}


def _fields(declaration: Arg | Within) -> dict[str, Any]:
    return {field.name: getattr(declaration, field.name) for field in dataclasses.fields(declaration)}


def plain_argument(name: str, value: Any, parameters: Parameters) -> dict[str, Any]:
    argument = Range(*value) if isinstance(value, tuple) else OneOf(value) if isinstance(value, int | float) else value
    if not isinstance(argument, Arg):
        raise TypeError(f"args[{name!r}] must be a Range, OneOf, Index, Custom, Derived or Unused, but got {value!r}")
    makers = {key: _callables.maker(getattr(argument, key), parameters) for key in ("custom", "derived", "unused")}
    return _fields(argument) | makers | {"dtype": None if argument.dtype is None else dtype_name(argument.dtype)}


def output_names(signature: str) -> list[str]:
    """As the engine names them."""
    items = signature.partition("->")[2].split(",")
    return [item.partition(":")[0].strip() if ":" in item else f"output {i}" for i, item in enumerate(items)]


def by_output(outputs: Mapping[str, Within | Arg] | Within | None, signature: str) -> Mapping[str, Within | Arg]:
    return dict.fromkeys(output_names(signature), outputs) if isinstance(outputs, Within) else outputs or {}


def plain_rule(name: str, value: Any, parameters: Parameters) -> dict[str, Any]:
    rule = Within(unused=value.unused) if isinstance(value, Arg) and value.unused else value
    if not isinstance(rule, Within):
        raise TypeError(f"outputs[{name!r}] must be a Within, Exact, AnyOrder or Unused, but got {value!r}")
    return _fields(rule) | {"unused": _callables.maker(rule.unused, parameters)}
