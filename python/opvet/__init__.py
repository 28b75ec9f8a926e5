"""Tests numerical kernels: a pass means something, and a failure names its cause."""

# First, so that in a conda environment its newer C++ runtime is the one loaded: PyTorch needs that one.
import numpy  # noqa: F401

from ._check import check
from ._compare import assert_close, compare
from ._declare import AnyOrder, Arg, Builder, Custom, Derived, Exact, Index, OneOf, Range, Unused, Within
from ._generate import make_scalar, make_tensor
from ._machine import env, fact, has, requires
from ._report import Failure, Finding, Report
from ._speed import assert_not_slower, compare_commands, compare_speed, gate_speed, record_speed

__all__ = [
    "AnyOrder",
    "Arg",
    "Builder",
    "Custom",
    "Derived",
    "Exact",
    "Failure",
    "Finding",
    "Index",
    "OneOf",
    "Range",
    "Report",
    "Unused",
    "Within",
    "assert_close",
    "assert_not_slower",
    "check",
    "compare",
    "compare_commands",
    "compare_speed",
    "env",
    "fact",
    "gate_speed",
    "has",
    "make_scalar",
    "make_tensor",
    "record_speed",
    "requires",
]
