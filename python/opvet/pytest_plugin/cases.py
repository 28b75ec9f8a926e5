"""Seeds and replay lines for `check`."""

import os
import shlex
import sys
from collections.abc import Iterator

import pytest

from .. import _core


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("opvet")
    group.addoption("--opvet-seed", type=int, metavar="N", help="add N to the seed of every opvet.check")
    group.addoption("--opvet-save", metavar="FILE", help="save the smallest failing case to this .safetensors file")


@pytest.hookimpl(trylast=True)
def pytest_configure(config: pytest.Config) -> None:
    environment = pytest.MonkeyPatch()
    config.add_cleanup(environment.undo)
    if (seed := config.getoption("--opvet-seed")) is not None:
        environment.setenv("OPVET_SEED", str(seed))
    if (path := config.getoption("--opvet-save")) is not None:
        environment.setenv("OPVET_SAVE", os.path.abspath(path))
    # Capture is off at this point. During a test it is on, and what a crash prints would be lost with it.
    descriptor = os.dup(2)
    _core.set_alarm_descriptor(descriptor)
    config.add_cleanup(lambda: os.close(descriptor))
    config.add_cleanup(lambda: _core.set_alarm_descriptor(2))


def pytest_report_header() -> list[str]:
    return [f"opvet: {name}={os.environ[name]}" for name in ("OPVET_SEED", "OPVET_CASE") if os.environ.get(name)]


@pytest.hookimpl(wrapper=True)
def pytest_runtest_protocol(item: pytest.Item) -> Iterator[None]:
    runner = [sys.executable, "-m", "pytest"] if sys.argv[0].endswith("__main__.py") else ["pytest"]
    test = os.path.relpath(item.path, item.config.invocation_params.dir) + "".join(item.nodeid.partition("::")[1:])
    _core.set_replay_command(shlex.join([*runner, test]).encode(errors="replace").decode())
    try:
        return (yield)
    finally:
        _core.set_replay_command("")
