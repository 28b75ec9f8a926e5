"""Settings of the whole process, which checks that overlap in several threads have to share."""

import contextlib
import sys
import threading
import warnings
from collections.abc import Callable, Iterator


class _Shared:
    """The first thread to enter makes the setting, and the last to leave undoes it."""

    def __init__(self, setting: Callable[[], contextlib.AbstractContextManager[object]]) -> None:
        self._setting = setting
        self._undo = contextlib.ExitStack()
        self._lock = threading.Lock()
        self._users = 0

    def __enter__(self) -> None:
        with self._lock:
            if self._users == 0:
                self._undo.enter_context(self._setting())
            self._users += 1

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._users -= 1
            if self._users == 0:
                self._undo.close()


@contextlib.contextmanager
def _quick_switches() -> Iterator[None]:
    usual = sys.getswitchinterval()
    sys.setswitchinterval(1e-6)
    try:
        yield
    finally:
        sys.setswitchinterval(usual)


NO_WARNINGS = _Shared(lambda: warnings.catch_warnings(action="ignore"))
QUICK_SWITCHES = _Shared(_quick_switches)
