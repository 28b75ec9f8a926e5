"""Gives a check's kernels and reference the one form in which the engine calls them."""

import dataclasses
from typing import Any

from . import _callables
from ._autograd import with_gradients
from ._callables import Function, Misuse, Parameters, Reader
from ._declare import Builder, Callback
from ._dynamo import never_eager
from ._examples import Examples
from ._results import Results

Kernel = Callback | Builder


@dataclasses.dataclass
class Adapter:
    """Wraps the callables of one check for the engine."""

    examples: Examples | None
    results: Results
    grad: bool

    def function(self, callback: Callback, parameters: Parameters, *, out: bool = False) -> Function:
        return self._differentiated(_callables.plain_function(self._flat(callback), parameters, self._reader(out)))

    def stage(self, kernel: Kernel, parameters: Parameters, *, out: bool) -> dict[str, Any]:
        if not isinstance(kernel, Builder):
            return {"kernel": never_eager(self.function(kernel, parameters, out=out)), "prepare": None}
        build = self._flat(lambda *inputs, **params: self._flat(_built(kernel.build(*inputs, **params))))
        compiled = _callables.Compiled(build, parameters, self._reader(out))
        return {"kernel": never_eager(self._differentiated(compiled)), "prepare": compiled.prepare}

    def _flat(self, callback: Callback) -> Callback:
        return self.examples.taking_inputs(callback) if self.examples else callback

    def _reader(self, out: bool) -> Reader:
        return (lambda _: []) if out else self.results.arrays

    def _differentiated(self, function: Function) -> Function:
        return with_gradients(function) if self.grad else function


def _built(kernel: Any) -> Any:
    if not callable(kernel):
        raise Misuse(f"a Builder's function must return the kernel to call, but returned {type(kernel).__name__}")
    return kernel
