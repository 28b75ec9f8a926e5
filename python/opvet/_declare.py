"""What `check` can be told about single inputs and outputs."""

import dataclasses
from collections.abc import Callable
from typing import Any

__all__ = ["AnyOrder", "Arg", "Builder", "Custom", "Derived", "Exact", "Index", "OneOf", "Range", "Unused", "Within"]

Callback = Callable[..., Any]


@dataclasses.dataclass(frozen=True, kw_only=True)
class Arg:
    """How one input is drawn. `Range`, `OneOf`, `Index`, `Custom`, `Derived` and `Unused` make the usual ones.

    The callbacks take what they need by parameter name: `rng` (a NumPy Generator), `shape`, and any dimension,
    parameter or other input, the last as the reference gets it.
    """

    dtype: Any = None
    low: float | None = None
    high: float | None = None
    nonzero: bool = False
    one_of: tuple[float, ...] = ()
    index: str = ""
    custom: Callback | None = None
    derived: Callback | None = None
    unused: Callback | None = None


@dataclasses.dataclass(frozen=True, kw_only=True)
class Within:
    """The rule for one output: `rtol` with `atol`, `ulp`, or `steps` of size `scale`. With none it is derived."""

    rtol: float | None = None
    atol: float | None = None
    ulp: float | None = None
    steps: float | None = None
    scale: float = 1.0
    any_order: int | None = None
    unused: Callback | None = None


@dataclasses.dataclass(frozen=True)
class Builder:
    """A kernel that is compiled for each shape: `build(*inputs, **params)` returns the callable for such inputs."""

    build: Callable[..., Callback]


def Range(low: float | None = None, high: float | None = None, *, dtype: Any = None, nonzero: bool = False) -> Arg:
    """Values from `low` up to, but not including, `high`."""
    return Arg(low=low, high=high, dtype=dtype, nonzero=nonzero)


def OneOf(*values: float) -> Arg:
    """Only these numbers."""
    if not values:
        raise ValueError("OneOf needs at least one value")
    return Arg(one_of=values)


def Index(dimension: str) -> Arg:
    """Valid indices into this dimension."""
    return Arg(index=dimension)


def Custom(generate: Callback) -> Arg:
    """Values from `generate(rng, shape)`."""
    return Arg(custom=generate)


def Derived(compute: Callback) -> Arg:
    """Values computed from other inputs, which `compute` names as its parameters."""
    return Arg(derived=compute)


def Unused(mask: Callback) -> Arg:
    """Where `mask` is true, an input holds poison and an output may hold anything."""
    return Arg(unused=mask)


def Exact() -> Within:
    """The correctly rounded result, and nothing else."""
    return Within(ulp=0)


def AnyOrder(axis: int = -1) -> Within:
    """The slices along this axis may come in any order."""
    return Within(any_order=axis)
