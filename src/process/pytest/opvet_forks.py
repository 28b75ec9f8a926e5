"""Runs each of opvet's requests in a fork of a pytest that has collected its tests, which saves the imports."""

from __future__ import annotations

import atexit
import contextlib
import gc
import os
import signal
import sys
import warnings
from collections.abc import Callable
from typing import Any


def is_safe_to_fork(config: Any) -> bool:
    """Whether a fork would behave like a process of its own."""
    for hook in (config.hook.pytest_sessionfinish, config.hook.pytest_unconfigure):
        if any(str(owner.plugin_name).endswith("conftest.py") for owner in hook.get_hookimpls()):
            return False  # The suite cleans up after each session, and a fork would not.
    if "torch" in sys.modules and sys.modules["torch"].cuda.is_initialized():
        return False
    # A fork has no other threads, and hangs if it waits for OpenMP's. OpenBLAS ends its own threads at every fork,
    # so they are counted after one that does nothing.
    run_forked(lambda: os._exit(0))
    return len(os.listdir("/proc/self/task")) == 1


def run_forked(work: Callable[[], None]) -> int:
    """Returns the fork's exit status, or minus the signal that killed it."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", DeprecationWarning)  # About threads, which is_safe_to_fork counts.
        child = os.fork()
    if child == 0:
        status = 1
        try:
            os.setpgid(0, 0)
            atexit._clear()  # The server's own files must last.
            work()
            atexit._run_exitfuncs()
            status = 0
        finally:
            os._exit(status)
    ending = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    with contextlib.suppress(ProcessLookupError, PermissionError):
        os.killpg(child, signal.SIGKILL)
    return ending


def serve(folder: str, work: Callable[[], None]) -> None:
    """Replies once to say that it is ready, and then to each request with the status of its fork."""
    gc.collect()  # Or else every fork might.
    with (
        open(os.path.join(folder, "requests"), "rb", buffering=0) as requests,
        open(os.path.join(folder, "replies"), "wb", buffering=0) as replies,
    ):
        replies.write(b"0\n")
        while requests.read(1):
            replies.write(b"%d\n" % run_forked(work))
