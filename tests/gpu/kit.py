"""Packs what a GPU host without a network needs to build opvet, and checks that a build used nothing else.

usage: kit.py pack ARCHIVE | kit.py audit BUILD_FOLDER
"""

import importlib.util
import re
import subprocess
import sys
import tarfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
LIMIT = 60 << 20
INCLUDE = Path("/usr/include")

# Every host has its own of these.
SYSTEM_LIBRARY = re.compile(r"ld-linux|lib(c|m|dl|rt|pthread|gcc_s|stdc\+\+)\.so")


def output(*command):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def installed(package):
    return [path for path in map(Path, output("dpkg-query", "-L", package).splitlines()) if path.is_file()]


def packages():
    """Those that the library is built against, and one header of each."""
    rows = [line.split() for line in (ROOT / "requirements/apt.txt").read_text().splitlines()]
    return {row[1]: row[2] for row in rows if row[:1] == ["build"]}


def needed_libraries(binary):
    paths = map(Path, re.findall(r"=> (/\S+)", output("ldd", binary)))
    return {path for path in paths if not SYSTEM_LIBRARY.match(path.name)}


def contents():
    """Each name in the kit, and the file that it comes from."""
    # Debian's Boost package holds no header itself.
    files = {path for path in INCLUDE.glob("boost/**/*") if path.is_file()}.union(*map(installed, packages()))
    kit = {f"include/{path.relative_to(INCLUDE)}": path for path in files if path.is_relative_to(INCLUDE)}
    for library in (path for path in files if path.suffix == ".so"):
        soname = re.search(r"SONAME +(\S+)", output("objdump", "-p", library))[1]
        kit |= {f"lib/{path.name}": path for path in (library, library.with_name(soname), *needed_libraries(library))}
    nanobind = Path(importlib.util.find_spec("nanobind").origin).parent
    sources = (path for path in nanobind.rglob("*") if path.is_file() and path.suffix != ".pyc")
    return kit | {f"python/{path.relative_to(nanobind.parent)}": path for path in sources}


def pack(archive):
    archive.parent.mkdir(exist_ok=True)
    with tarfile.open(archive, "w:xz", dereference=True, preset=1) as tar:
        for name, path in sorted(contents().items()):
            tar.add(path, name)
    size = archive.stat().st_size
    print(f"{archive}: {size / 2**20:.1f} MiB")
    return 0 if size < LIMIT else f"the kit is over {LIMIT >> 20} MiB"


def audit(build):
    """Fails if a header or library came from where the kit should have replaced it."""
    folders = [INCLUDE / Path(header).parts[0] for header in packages().values()]
    headers = {(build / line.strip()).resolve() for line in output("ninja", "-C", build, "-t", "deps").splitlines()}
    headers = {path for path in headers if any(path.is_relative_to(folder) for folder in folders)}
    binaries = [build / "libopvet.so", build / "bin/opvet", *build.glob("site/opvet/*.so")]
    libraries = {path for binary in binaries for path in needed_libraries(binary) if not path.is_relative_to(ROOT)}
    if headers or libraries:
        return "the build used these from outside the kit:\n" + "\n".join(map(str, sorted(headers | libraries)))
    print("The kit supplied every header and library that a bare host lacks.")
    return 0


if __name__ == "__main__":
    sys.exit({"pack": pack, "audit": audit}[sys.argv[1]](Path(sys.argv[2])))
