"""Cross-compiles the C++ suite for AArch64, and runs it under QEMU."""

import json
import os
import re
import subprocess
from pathlib import Path

import pytest

CACHE = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "opvet" / "aarch64"
SYSROOT = CACHE / "sysroot"
LIBRARIES = f"{SYSROOT}/usr/lib/aarch64-linux-gnu:{SYSROOT}/lib/aarch64-linux-gnu"
CROSS_COMPILER_BRINGS = re.compile(r"(libc6|libc-dev|libstdc\+\+|libgcc|linux-libc-dev)")


def unpack_libraries(root):
    """Fetches Debian's arm64 packages with an apt state of their own, so that the installed system is left alone."""
    rows = [line.split() for line in (root / "requirements/apt.txt").read_text().splitlines()]
    packages = [row[1] for row in rows if row and row[0] in ("build", "test")]
    stamp = CACHE / "packages"
    if stamp.exists() and stamp.read_text().split() == packages:
        return
    for folder in ("state/lists/partial", "cache/archives/partial", "sysroot"):
        (CACHE / folder).mkdir(parents=True, exist_ok=True)
    (CACHE / "status").touch()
    settings = {
        "APT::Architecture": "arm64",
        "APT::Architectures": "arm64",
        "Dir::State": CACHE / "state",
        "Dir::State::status": CACHE / "status",
        "Dir::Cache": CACHE / "cache",
    }
    apt = ["apt-get", "-qq", *[f"-o{key}={value}" for key, value in settings.items()]]
    subprocess.run([*apt, "update"], check=True)
    subprocess.run([*apt, "install", "-y", "--download-only", "--no-install-recommends", *packages], check=True)
    for archive in (CACHE / "cache/archives").glob("*.deb"):
        if not CROSS_COMPILER_BRINGS.match(archive.name):
            subprocess.run(["dpkg-deb", "--extract", archive, SYSROOT], check=True)
    stamp.write_text("\n".join(packages))


@pytest.fixture(scope="module")
def cross(root):
    """The build folder, with the command and every test program in it."""
    unpack_libraries(root)
    folder = root / "build" / "aarch64"
    settings = {
        "CMAKE_SYSTEM_NAME": "Linux",
        "CMAKE_SYSTEM_PROCESSOR": "aarch64",
        "CMAKE_CXX_COMPILER": "aarch64-linux-gnu-g++",
        "CMAKE_FIND_ROOT_PATH": SYSROOT,
        "CMAKE_EXE_LINKER_FLAGS": f"-Wl,-rpath-link,{LIBRARIES}",
        "CMAKE_LIBRARY_PATH": "/usr/lib/aarch64-linux-gnu/openblas-pthread",  # Unpacking makes no link to it.
        "OPVET_TESTS": "ON",
    } | {f"CMAKE_FIND_ROOT_PATH_MODE_{kind}": "ONLY" for kind in ("INCLUDE", "LIBRARY", "PACKAGE")}
    options = [f"-D{key}={value}" for key, value in settings.items()]
    subprocess.run(["cmake", "-S", root, "-B", folder, "-G", "Ninja", *options], check=True)
    subprocess.run(["ninja", "-C", folder, "-j", str(os.cpu_count()), "opvet_cli", "tests/all"], check=True)
    return folder


def emulate(cpu, *command, **options):
    qemu = ["qemu-aarch64", "-cpu", cpu, "-L", "/usr/aarch64-linux-gnu", "-E", f"LD_LIBRARY_PATH={LIBRARIES}"]
    return subprocess.run([*qemu, "-E", "RC_PARAMS=seed=1", *command], **options)


@pytest.mark.parametrize("area", ["compare", "tensor", "machine", "history"])
def test_the_suite_passes(root, cross, area):
    emulate("neoverse-n1", cross / "tests" / f"test_{area}", "--gtest_brief=1", cwd=root, check=True)


@pytest.mark.parametrize(
    ("cpu", "capabilities", "has_sve"),
    [("cortex-a72", [], False), ("neoverse-n1", ["f16"], False), ("max", ["bf16", "bf16-native", "f16"], True)],
)
def test_capabilities_follow_the_cpu(cross, cpu, capabilities, has_sve):
    report = json.loads(emulate(cpu, cross / "bin/opvet", "env", "--json", capture_output=True, check=True).stdout)
    assert (report["arch"], report["capabilities"], "sve" in report["features"]) == ("aarch64", capabilities, has_sve)
    assert cpu == "max" or report["cpu"].lower() == cpu
