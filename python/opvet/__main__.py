"""`python -m opvet`: where the wheel's CMake package is, or else the `opvet` command."""

import os
import sys
from importlib import metadata
from pathlib import Path


def main() -> None:
    if sys.argv[1:] == ["--cmake-dir"]:
        print(Path(__file__).parent / "lib" / "cmake" / "opvet")
        return
    command = next(file for file in metadata.files("opvet") or [] if file.parts[-2:] == ("bin", "opvet"))
    os.execv(command.locate(), ["opvet", *sys.argv[1:]])


if __name__ == "__main__":
    main()
