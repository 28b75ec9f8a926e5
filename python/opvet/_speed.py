"""Did it get slower? Margins are fractions: 0.02 is 2%."""

import os
import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from . import _core
from ._cuda import current_stream
from ._report import Report, require_pass
from ._trial import Trial, fresh, tensors_in

__all__ = ["assert_not_slower", "compare_commands", "compare_speed", "gate_speed", "record_speed"]

_Path = str | os.PathLike[str]


def compare_speed(
    old: Callable[..., Any],
    new: Callable[..., Any],
    *,
    args: Sequence[Any] = (),
    margin: float = 0.02,
    budget: float = 10.0,
    sync: Callable[[], object] | None = None,
    outputs: Sequence[Any] = (),
    check_results: bool = True,
    rtol: float | None = None,
    atol: float | None = None,
    device: str = "cpu",
) -> Report:
    """Time `old(*args)` and `new(*args)` in interleaved pairs, until it is known whether `new` is slower.

    A pass shows that any slowdown is under `margin`. After `budget` seconds the verdict is inconclusive. `sync` waits
    for a device; PyTorch's CUDA and JAX's arrays are waited for without it. With `device="cuda"`, CUDA events
    time each call on PyTorch's current stream, and the device's cache is cleared before it.

    The tensors that the two return must agree, within `rtol` and `atol`; if they return none, so must those among
    `args` afterwards. `outputs` names buffers that both fill: they are poisoned before a call, and compared after it.
    """
    if not callable(old) or not callable(new):
        raise TypeError("old and new must be callables; to time two commands, use compare_commands")
    if not isinstance(args, tuple | list) or not isinstance(outputs, tuple | list):
        raise TypeError("args and outputs must be tuples; for one tensor, write (x,)")
    if device not in ("cpu", "cuda"):
        raise ValueError(f"device must be 'cpu' or 'cuda', but got {device!r}")
    name = getattr(new, "__name__", "<lambda>")
    if "jax" in sys.modules and _returns_futures(new, args):
        old, new = _awaited(old), _awaited(new)
    if sync is None and "torch" in sys.modules:
        sync = _wait_for_cuda
    trial = Trial(args, outputs, sync)
    return _core.compare_speed(
        *(old, new, tuple(args), lambda: trial.results(old), lambda: trial.results(new), sync),
        *(margin, budget, check_results, rtol, atol, "" if name == "<lambda>" else name),
        current_stream() if device == "cuda" else None,
    )


def assert_not_slower(old: Callable[..., Any], new: Callable[..., Any], **options: Any) -> Report:
    """Like `compare_speed`, but raise `Failure` unless the verdict is pass."""
    __tracebackhide__ = True
    return require_pass(compare_speed(old, new, **options))


def compare_commands(
    old: str,
    new: str,
    *,
    margin: float = 0.02,
    margins: Mapping[str, float] | None = None,
    budget: float = 60.0,
    metric: str = "real",
    higher_is_better: bool = False,
    skip: str | Iterable[str] = (),
    whole: bool = False,
) -> Report:
    """`opvet perf compare`: time two lines of shell, or two suites benchmark by benchmark."""
    return _core.compare_commands(
        old, new, margin, list((margins or {}).items()), budget, metric, higher_is_better, _listed(skip), whole
    )


def gate_speed(
    results: _Path | Iterable[_Path],
    baseline: _Path,
    *,
    update: bool = False,
    margin: float | None = None,
    margins: Mapping[str, float] | None = None,
    machine: _Path = "",
    metric: str = "",
    higher_is_better: bool = False,
) -> Report:
    """`opvet perf gate`: judge result files against a stored baseline."""
    by_pattern = list((margins or {}).items())
    return _core.gate_speed(
        _listed(results), baseline, update, margin, by_pattern, os.fspath(machine), metric, higher_is_better
    )


def record_speed(
    results: _Path | Iterable[_Path],
    baseline: _Path,
    *,
    reset: bool = False,
    accept: str | Iterable[str] = (),
    machine: _Path = "",
    metric: str = "",
    higher_is_better: bool = False,
) -> Report:
    """`opvet perf record`: add result files to a baseline, or create it."""
    return _core.record_speed(
        _listed(results), baseline, reset, _listed(accept), os.fspath(machine), metric, higher_is_better
    )


def _listed(items: _Path | Iterable[_Path]) -> list[_Path]:
    return [items] if isinstance(items, str | os.PathLike) else list(items)


def _returns_futures(function: Callable[..., Any], args: Sequence[Any]) -> bool:
    return any(hasattr(tensor, "block_until_ready") for _, tensor in tensors_in("", function(*map(fresh, args))))


def _awaited(function: Callable[..., Any]) -> Callable[..., Any]:
    wait = sys.modules["jax"].block_until_ready
    return lambda *args: wait(function(*args))


def _wait_for_cuda() -> None:
    cuda = sys.modules["torch"].cuda
    if cuda.is_initialized():
        cuda.synchronize()
