"""`check`: describes one job to the engine, and runs it."""

import contextlib
import os
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import numpy as np

from . import _callables, _core, _cuda
from ._adapter import Adapter, Kernel
from ._arrays import is_torch
from ._callables import Misuse, Parameters
from ._declare import Arg, Builder, Callback, Within
from ._examples import Dynamic, Examples, is_float
from ._modules import ModuleReference, is_module
from ._options import (
    by_output,
    dtype_names,
    label_of,
    listed_axes,
    output_names,
    plain_argument,
    plain_rule,
    plain_sizes,
)
from ._report import Report, require_pass
from ._results import Results
from ._settings import NO_WARNINGS, QUICK_SWITCHES

__all__ = ["check"]

_SHAPES_TO_BUILD = 6


def check(
    kernel: Kernel | Mapping[str, Kernel],
    reference: Callback,
    signature: str | None = None,
    *,
    dtypes: Iterable[Any] | None = None,
    framework: str | None = None,
    sizes: Mapping[str, tuple[int | None, int | None] | Iterable[int] | int | None] | None = None,
    cases: Iterable[Mapping[str, Any]] = (),
    assume: Iterable[str] = (),
    device: str = "cpu",
    out: bool = False,
    rtol: float | None = None,
    atol: float | None = None,
    seed: int = 0,
    examples: Any = None,
    dynamic: Dynamic | None = None,
    args: Mapping[str, Arg | tuple[float | None, float | None] | float] | None = None,
    outputs: Mapping[str, Within | Arg] | Within | None = None,
    params: Mapping[str, Iterable[Any]] | None = None,
    variants: Mapping[str, Iterable[Any]] | None = None,
    where: Callback | None = None,
    grad: bool = False,
    scratch: str = "",
    alias: Mapping[str, str] | None = None,
    concurrent: int = 1,
    huge_strides: bool = False,
    exhaustive: bool = False,
    widen_integers: bool = False,
    max_shapes: int | None = None,
    memory_mib: float = 256,
    timeout: float | None = None,
    save: str | os.PathLike[str] = "",
    reference_device: str = "cpu",
    name: str | None = None,
) -> Report:
    """Vet `kernel` against `reference` over sizes, values and layouts, with a derived tolerance.

    `signature` gives the shapes, as in "m k, k n -> m n"; or `examples` gives inputs to take them from. The reference
    gets float inputs as float64. `kernel` may be a `Builder`, or a mapping of named stages to check in order.

    Returns the Report on a pass, and raises `Failure` on fail and on inconclusive. Raises ValueError or TypeError for
    misuse. docs/check.md, docs/declarations.md and docs/cuda.md describe the options.
    """
    __tracebackhide__ = True
    stages = _stages(kernel, reference)
    call = None if examples is None else Examples.of(examples)
    given = call.inputs if call else []
    framework = _framework(framework or ("torch" if device == "cuda" else None), given, reference, grad=grad, out=out)
    if (device, framework) == ("cuda", "torch"):
        _cuda.torch_with_device()
    param_values, variant_values = listed_axes(params), listed_axes(variants)
    shared, kernels_own = Parameters(param_values), Parameters(param_values, variant_values)
    with _conditions(framework):
        module = ModuleReference(reference, reference_device) if is_module(reference) else None
    if dtypes is None and module and not any(map(is_float, given)):
        dtypes = module.dtypes or None
    results = Results(output_names(signature or ""))
    if signature is None:
        if call is None:
            raise TypeError('check needs a signature, such as "m k, k n -> m n", or examples')
        first_params = shared.chosen([0] * len(param_values)) if all(param_values.values()) else {}
        with _conditions(framework):
            signature = call.signature(reference, module, dynamic or {}, first_params, results)
    elif dynamic:
        raise ValueError("with a signature, its names are the dynamic dimensions; leave `dynamic` out")
    if max_shapes is None and any(isinstance(stage, Builder) for stage in stages.values()):
        max_shapes = _SHAPES_TO_BUILD
    adapter = Adapter(call, results, grad=grad)
    spec = {
        "stages": [{"name": label, **adapter.stage(stage, kernels_own, out=out)} for label, stage in stages.items()],
        "reference": adapter.function(module or reference, shared),
        "float32_reference": adapter.function(module.in_float32 if module else reference, shared),
        "nudge_weights": module.nudge if module and module.dtypes else None,
        "signature": signature,
        "framework": framework,
        "dtypes": dtype_names(dtypes),
        "sizes": {key: plain_sizes(key, choice) for key, choice in (sizes or {}).items() if choice is not None},
        "cases": [{key: label_of(value) for key, value in case.items()} for case in cases],
        "assume": [assume] if isinstance(assume, str) else list(assume),
        "examples": given,
        "args": {key: plain_argument(key, value, shared) for key, value in (args or {}).items()},
        "outputs": {key: plain_rule(key, value, shared) for key, value in by_output(outputs, signature).items()},
        "params": {key: [label_of(value) for value in values] for key, values in param_values.items()},
        "variants": {key: [label_of(value) for value in values] for key, values in variant_values.items()},
        "where": _callables.relation(where, kernels_own),
        "alias": dict(alias or {}),
        "save": os.fspath(save),
        "name": _name_of(kernel) if name is None else name,
        **dict(device=device, out=out, rtol=rtol, atol=atol, seed=seed, grad=grad, scratch=scratch, timeout=timeout),
        **dict(concurrent=concurrent, huge_strides=huge_strides, exhaustive=exhaustive, widen_integers=widen_integers),
        **dict(max_shapes=max_shapes, memory_mib=memory_mib, reference_device=reference_device),
    }
    with _conditions(framework, concurrent=concurrent != 1):
        report = _core.check(spec)
    return require_pass(report)


def _stages(kernel: Kernel | Mapping[str, Kernel], reference: Callback) -> dict[str, Kernel]:
    stages = dict(kernel) if isinstance(kernel, Mapping) else {"": kernel}
    if isinstance(kernel, Mapping) and not all(isinstance(name, str) and name for name in stages):
        raise TypeError(f"each stage needs a name, but got {list(stages)}")
    for name, stage in stages.items():
        if not callable(stage.build if isinstance(stage, Builder) else stage):
            who = f"stage {name!r}" if name else "the kernel"
            raise TypeError(f"{who} must be callable, but got {type(stage).__name__}")
    if not callable(reference):
        raise TypeError(f"the reference must be callable, but got {type(reference).__name__}")
    return stages


@contextlib.contextmanager
def _conditions(framework: str, *, concurrent: bool = False) -> Iterator[None]:
    """Overflow and NaN are provoked on purpose, so they must neither warn nor, under `-W error`, raise."""
    with contextlib.ExitStack() as stack:
        stack.enter_context(np.errstate(all="ignore"))
        stack.enter_context(NO_WARNINGS)
        stack.callback(_core.swap_numpy_allocator, _core.swap_numpy_allocator(None))
        if framework == "torch":
            import torch

            stack.enter_context(torch.no_grad())
        if concurrent:  # Short calls would otherwise never interleave.
            stack.enter_context(QUICK_SWITCHES)
        try:
            yield
        except Misuse as misuse:
            raise ValueError(*misuse.args) from None


def _framework(framework: str | None, examples: list[Any], reference: Callback, *, grad: bool, out: bool) -> str:
    if framework is None:
        framework = "torch" if (any(map(is_torch, examples)) if examples else grad or is_module(reference)) else "numpy"
    if framework not in ("numpy", "torch"):
        raise ValueError(f"framework must be 'numpy' or 'torch', but got {framework!r}")
    if grad and (framework != "torch" or out):
        raise ValueError("grad=True needs PyTorch tensors, and a kernel that returns its results")
    return framework


def _name_of(kernel: Any) -> str:
    name = getattr(kernel.build if isinstance(kernel, Builder) else kernel, "__name__", "")
    return str(name) if str(name).isidentifier() else "kernel"
