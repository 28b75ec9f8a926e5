"""`python -m opvet`: where the wheel's CMake package is, or else the `opvet` command."""

import os
import signal
import sys
from importlib import metadata
from pathlib import Path

from . import _core


def _command() -> str:
    """The command that was installed with this package, whose folder need not be on PATH."""
    for distribution in metadata.distributions(name="opvet"):
        for file in distribution.files or []:
            if file.parts[-2:] == ("bin", "opvet") and os.path.exists(file.locate()):
                return str(file.locate())
    return "opvet"


def main() -> None:
    if sys.argv[1:] == ["--cmake-dir"]:
        print(Path(_core.__file__).parent / "lib" / "cmake" / "opvet")
        return
    # Python ignores these, which the command and every test that it starts would inherit.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    os.execvp(_command(), ["opvet", *sys.argv[1:]])


if __name__ == "__main__":
    main()
