"""Turns what a callable returns into a list of arrays."""

import dataclasses
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

Path = tuple[Any, ...]


class Results:
    """Flattens the results of one check's kernels and reference, so that their arrays pair up.

    Mappings with the same keys pair by key. Anything else pairs by position, which lets a back end return a list
    where the reference returns a mapping.
    """

    def __init__(self, names: Sequence[str] = ()) -> None:
        """A mapping with exactly these keys is read in their order."""
        self._orders: dict[frozenset[Any], Sequence[Any]] = {frozenset(names): names}

    def arrays(self, result: Any) -> list[Any]:
        return [array for _, array in self.leaves(result)]

    def leaves(self, result: Any, path: Path = ()) -> Iterator[tuple[Path, Any]]:
        """Each array, with the keys and positions that lead to it."""
        if dataclasses.is_dataclass(result) and not isinstance(result, Mapping):
            result = {field.name: getattr(result, field.name) for field in dataclasses.fields(result)}
        if isinstance(result, Mapping):
            for key in self._orders.setdefault(frozenset(result), list(result)):
                yield from self.leaves(result[key], (*path, key))
        elif isinstance(result, tuple | list):
            for position, part in enumerate(result):
                yield from self.leaves(part, (*path, position))
        elif result is not None:
            yield path, result
