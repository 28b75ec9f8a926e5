"""The machine's fingerprint, and gates on its capabilities."""

import functools
import json
import sys
from collections.abc import Callable, Iterable
from typing import Any

from . import _core

__all__ = ["env", "fact", "has", "requires"]

Capability = str | Callable[[], object]

FRAMEWORKS = "numpy scipy torch triton jax jaxlib tensorflow onnxruntime tvm cupy mlx ml_dtypes".split()  # noqa: SIM905

# The pytest plugin puts its marker here.
marker: Any = None


def framework_versions() -> dict[str, str]:
    """The versions of Python and of the frameworks that are loaded. Nothing is imported to find them."""
    found = {name: getattr(sys.modules.get(name), "__version__", None) for name in FRAMEWORKS}
    return {"python": sys.version.split()[0]} | {name: str(version) for name, version in found.items() if version}


def env() -> dict[str, Any]:
    """This machine's fingerprint, with the versions of loaded frameworks. Dumped as JSON, it is a `--machine` file."""
    fingerprint: dict[str, Any] = json.loads(_core.machine_json(framework_versions()))
    return fingerprint


def fact(name: str, value: object) -> None:
    """Add `str(value)` to this run's fingerprint. `opvet history explain` weighs it like any feature."""
    _core.fact(name, str(value))


def has(capability: str) -> bool:
    """Whether this machine has the capability. An unknown name raises ValueError."""
    return bool(_core.has(capability))


def gate(capabilities: Iterable[Capability]) -> tuple[str, str]:
    """What a test with these needs does here: "run", "skip" or "fail", and why."""
    needs = [
        (need, None) if isinstance(need, str) else (getattr(need, "__name__", "predicate"), need)
        for need in capabilities
    ]
    action, reason = _core.gate(needs)
    return action, reason


def requires(*capabilities: Capability) -> Any:
    """Skip a test or class unless this machine has every capability: "bf16", "cuda>=8.0", "avx2", or a callable.

    Under pytest this is a marker, so it also serves in `pytestmark` and `pytest.param`. A capability that
    OPVET_MUST_HAVE lists fails the test instead. An unknown name raises ValueError at once.
    """
    if not capabilities:
        raise TypeError("requires needs at least one capability")
    for need in capabilities:
        if isinstance(need, str):
            _core.has(need)
        elif not callable(need):
            raise TypeError(f"a capability is a name or a callable, not {need!r}")
        elif isinstance(need, type) or getattr(need, "__name__", "").startswith("test"):
            raise TypeError(f'{need.__name__} looks like a test, not a predicate: write @opvet.requires("NAME")')
    if marker is not None:
        return marker.with_args(*capabilities)
    return functools.partial(_gate_for_unittest, capabilities)


def _gate_for_unittest(capabilities: Iterable[Capability], test: Any) -> Any:
    import unittest

    action, reason = gate(capabilities)
    if action == "run":
        return test
    if action == "skip":
        return unittest.skip(reason)(test)

    def fail(*_args: object, **_options: object) -> None:
        raise AssertionError(reason)

    if isinstance(test, type):
        test.setUp = fail  # type: ignore[attr-defined]
        return test
    return functools.wraps(test)(fail)
