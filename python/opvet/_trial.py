"""The untimed calls that show whether two callables compute the same thing."""

import sys
import types
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from ._arrays import is_torch

_POISON = 91
_LAZY = (types.GeneratorType, types.CoroutineType, types.AsyncGeneratorType, map, filter)


def tensors_in(name: str, value: Any) -> Iterator[tuple[str, Any]]:
    """The numeric tensors in a value, or nested in its tuples, lists and dicts."""
    if isinstance(value, np.ndarray | np.generic):
        if value.dtype.kind not in "OSUTMm" and value.dtype.fields is None:
            yield name, value
    elif hasattr(value, "__dlpack__"):
        yield name, value
    elif isinstance(value, tuple | list | Mapping):
        for key, item in value.items() if isinstance(value, Mapping) else enumerate(value):
            if not isinstance(item, int | float | str) or isinstance(item, np.generic):
                yield from tensors_in(f"{name}[{key!r}]", item)


def fresh(value: Any) -> Any:
    if is_torch(value):
        return value.detach().clone().requires_grad_(value.requires_grad)
    return value.copy(order="K") if isinstance(value, np.ndarray) else value


def _soil_free_memory(like: Any) -> None:
    """Overwrite the blocks that the next tensor of this size will get, where an earlier right answer may still lie."""
    if is_torch(like) and like.layout == sys.modules["torch"].strided:
        blocks = [like.new_full((like.nbytes,), _POISON, dtype=sys.modules["torch"].uint8) for _ in range(2)]
    elif isinstance(like, np.ndarray):
        blocks = [np.full(like.nbytes, _POISON, np.uint8) for _ in range(2)]
    else:
        return
    blocks.clear()


class Trial:
    """The calls whose results are compared. Each gets its own copy of the arguments, which it may change."""

    def __init__(self, args: Sequence[Any], outputs: Sequence[Any], sync: Callable[[], object] | None) -> None:
        self._args, self._outputs, self._sync = args, outputs, sync
        self._kept: list[Any] = []  # Were a result freed, its memory could come back as the next one.

    def results(self, function: Callable[..., Any]) -> dict[str, Any]:
        for output in self._outputs:
            # No true result is both, and every dtype can hold them.
            (output.detach() if is_torch(output) else output)[...] = 0 if len(self._kept) % 2 else _POISON
        args = [arg if any(arg is output for output in self._outputs) else fresh(arg) for arg in self._args]
        for _, earlier in tensors_in("", self._kept[-1:]):
            _soil_free_memory(earlier)
        returned = function(*args)
        if isinstance(returned, _LAZY):
            if isinstance(returned, types.CoroutineType):
                returned.close()  # Or Python warns that it was never awaited.
            raise TypeError(
                f"a callable returned a {type(returned).__name__}, whose work would not be timed; "
                "run it to its end, as with list() or asyncio.run()"
            )
        if self._sync is not None:
            self._sync()
        self._kept.append(returned)
        copies = [None if copy is arg else copy for copy, arg in zip(args, self._args, strict=True)]
        return dict(
            [*tensors_in("output", returned), *tensors_in("outputs", self._outputs), *tensors_in("args", copies)]
        )
