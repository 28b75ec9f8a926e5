"""Tests numerical kernels: a pass means something, and a failure names its cause."""

# First, so that in a conda environment its newer C++ runtime is the one loaded: PyTorch needs that one.
import numpy  # noqa: F401

from ._check import *  # noqa: F403
from ._compare import *  # noqa: F403
from ._declare import *  # noqa: F403
from ._generate import *  # noqa: F403
from ._machine import *  # noqa: F403
from ._report import Failure as Failure
from ._report import Finding as Finding
from ._report import Report as Report
from ._speed import *  # noqa: F403
