"""Seeded random inputs."""

import numbers
import operator
from collections.abc import Iterable
from typing import Any, SupportsIndex

from . import _core, _cuda
from ._arrays import dtype_name

__all__ = ["make_scalar", "make_tensor"]


def make_tensor(
    shape: SupportsIndex | Iterable[SupportsIndex],
    dtype: Any,
    *,
    seed: int = 0,
    low: float | None = None,
    high: float | None = None,
    framework: str = "numpy",
    device: str = "cpu",
) -> Any:
    """Uniform random values, at least `low` and below `high` once rounded to the dtype.

    A seed gives the same bytes on every machine, in both frameworks and in C++. The bounds default to [-9, 9) for
    floats and [-9, 10) for integers. Two or more booleans hold both values, and a lone float has a fraction.
    With `device="cuda"`, a PyTorch tensor is filled on the current GPU.
    """
    if framework not in ("numpy", "torch"):
        raise ValueError(f"framework must be 'numpy' or 'torch', but got {framework!r}")
    if device != "cpu" and (device, framework) != ("cuda", "torch"):
        raise ValueError(f"device must be 'cpu', or 'cuda' with framework='torch', but got {device!r}")
    if not 0 <= operator.index(seed) < 2**64:
        raise ValueError(f"seed must be from 0 to 2**64 - 1, but got {seed}")
    sizes = [operator.index(size) for size in (shape if isinstance(shape, Iterable) else [shape])]
    if not all(0 <= size < 2**62 for size in sizes):
        raise ValueError(f"the shape {sizes} is negative or too large")
    if device == "cuda":
        return _cuda.random_tensor(sizes, dtype_name(dtype), int(seed), _bound(low), _bound(high))
    return _core.make_tensor(sizes, dtype_name(dtype), int(seed), _bound(low), _bound(high), framework == "torch")


def make_scalar(dtype: Any, *, seed: int = 0, low: float | None = None, high: float | None = None) -> Any:
    """A Python bool, int, float or complex that the dtype holds exactly: the value of a 0-d `make_tensor`."""
    return make_tensor((), dtype, seed=seed, low=low, high=high).item()


def _bound(number: Any) -> float | None:
    if number is None:
        return None
    return int(number) if isinstance(number, numbers.Integral) else float(number)
