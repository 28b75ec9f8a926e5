"""Did it get slower? Margins are fractions: 0.02 is 2%."""

import os
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from . import _core
from ._arrays import is_torch
from ._cuda import current_stream
from ._report import Report, require_pass

__all__ = ["assert_not_slower", "compare_commands", "compare_speed", "gate_speed", "record_speed"]

_Path = str | os.PathLike[str]
_POISON = 91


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
    trial = _Trial(args, outputs, sync)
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
    return any(hasattr(tensor, "block_until_ready") for _, tensor in _tensors("", function(*map(_fresh, args))))


def _awaited(function: Callable[..., Any]) -> Callable[..., Any]:
    wait = sys.modules["jax"].block_until_ready
    return lambda *args: wait(function(*args))


def _wait_for_cuda() -> None:
    cuda = sys.modules["torch"].cuda
    if cuda.is_initialized():
        cuda.synchronize()


def _tensors(name: str, value: Any) -> Iterator[tuple[str, Any]]:
    """The numeric tensors in a value, or nested in its tuples, lists and dicts."""
    if isinstance(value, np.ndarray | np.generic):
        if value.dtype.kind not in "OSUTMm" and value.dtype.fields is None:
            yield name, value
    elif hasattr(value, "__dlpack__"):
        yield name, value
    elif isinstance(value, tuple | list | Mapping):
        for key, item in value.items() if isinstance(value, Mapping) else enumerate(value):
            if not isinstance(item, int | float | str) or isinstance(item, np.generic):
                yield from _tensors(f"{name}[{key!r}]", item)


def _fresh(value: Any) -> Any:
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


class _Trial:
    """The calls whose results are compared. Each gets its own copy of the arguments, which it may change."""

    def __init__(self, args: Sequence[Any], outputs: Sequence[Any], sync: Callable[[], object] | None) -> None:
        self._args, self._outputs, self._sync = args, outputs, sync
        self._kept: list[Any] = []  # Were a result freed, its memory could come back as the next one.

    def results(self, function: Callable[..., Any]) -> dict[str, Any]:
        for output in self._outputs:
            # No true result is both, and every dtype can hold them.
            (output.detach() if is_torch(output) else output)[...] = 0 if len(self._kept) % 2 else _POISON
        args = [arg if any(arg is output for output in self._outputs) else _fresh(arg) for arg in self._args]
        for _, earlier in _tensors("", self._kept[-1:]):
            _soil_free_memory(earlier)
        returned = function(*args)
        if self._sync is not None:
            self._sync()
        self._kept.append(returned)
        copies = [None if copy is arg else copy for copy, arg in zip(args, self._args, strict=True)]
        return dict([*_tensors("output", returned), *_tensors("outputs", self._outputs), *_tensors("args", copies)])
