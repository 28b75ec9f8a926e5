"""Makes a signature out of example inputs."""

import inspect
from collections.abc import Mapping
from typing import Any

from ._declare import Callback


def _input_names(reference: Callback, count: int) -> list[str]:
    """The reference's own names for its inputs, where it has them."""
    try:
        parameters = inspect.signature(getattr(reference, "forward", reference)).parameters.values()
    except (TypeError, ValueError):  # Built-in functions may have no signature.
        return [""] * count
    names = [p.name for p in parameters if p.kind in (p.POSITIONAL_ONLY, p.POSITIONAL_OR_KEYWORD) and p.name.isascii()]
    return (names + [""] * count)[:count]


def _form(example: Any, dynamic: Mapping[int, str]) -> str:
    for kind, word in ((bool, "bool"), (int, "int"), (float, "scalar")):
        if type(example) is kind:
            return word
    if not hasattr(example, "shape"):
        raise TypeError(f"an example must be an array or a number, but got {type(example).__name__}; pass it in params")
    sizes = [str(size) for size in example.shape]
    for axis, name in dynamic.items():
        if not -len(sizes) <= axis < len(sizes):
            raise ValueError(f"dynamic names axis {axis} of an example with the shape {list(example.shape)}")
        sizes[axis] = name
    return f"[{' '.join(sizes)}]"


def signature_of(
    examples: list[Any], reference: Callback, dynamic: Mapping[int | str, Mapping[int, str]], outputs: int
) -> str:
    """Every size is fixed but those in `dynamic`, which maps an input's position or name to {axis: dimension}."""
    names = _input_names(reference, len(examples))
    for key in dynamic:
        if key not in names and key not in range(len(examples)):
            raise ValueError(f"dynamic names {key!r}, which is no example's position or name")
    inputs = [
        (f"{name}: " if name else "") + _form(example, dynamic.get(i, dynamic.get(name, {})))
        for i, (name, example) in enumerate(zip(names, examples, strict=True))
    ]
    return f"{', '.join(inputs)} -> {', '.join(['?'] * outputs)}"
