"""Keeps `torch.compile` from running eager code in the kernel's place, as it does past a limit of recompilations."""

import sys
from typing import Any

from ._arrays import is_torch
from ._callables import Function

_NO_LIMIT = {"recompile_limit": 4096, "accumulated_recompile_limit": 4096}
_RAISE_AT_LIMIT = {"fail_on_recompile_limit_hit": True, "suppress_errors": False}


def never_eager(function: Function) -> Function:
    """Contiguous inputs are always compiled for. Other layouts raise at the limit, and so are listed as not covered."""

    def call(inputs: list[Any], buffers: list[Any], choices: list[int], cotangents: int) -> list[Any]:
        config = sys.modules.get("torch._dynamo.config")
        if config is None or not hasattr(config, "fail_on_recompile_limit_hit"):
            return function(inputs, buffers, choices, cotangents)
        contiguous = all(x.is_contiguous() for x in (*inputs, *buffers) if is_torch(x))
        with config.patch(_NO_LIMIT if contiguous else _RAISE_AT_LIMIT):
            return function(inputs, buffers, choices, cotangents)

    return call
