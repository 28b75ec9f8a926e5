"""Builds and installs opvet outside the checkout, as a user does. ccache supplies the main build's objects."""

import os
import shutil
import subprocess
import sys
from importlib import metadata
from pathlib import Path

import pytest

DEVELOPMENT_VARIABLES = {"PYTHONPATH", "PYTEST_PLUGINS", "PYTEST_ADDOPTS", "OPVET_BUILD", "VIRTUAL_ENV"}


class Outside:
    """A folder and an environment that know nothing of the checkout or its build."""

    def __init__(self, folder, build):
        self.folder = folder
        self.environment = {name: value for name, value in os.environ.items() if name not in DEVELOPMENT_VARIABLES}
        ours = {str(build / "bin"), str(Path(sys.prefix) / "bin")}
        self.environment["PATH"] = os.pathsep.join(part for part in os.get_exec_path() if part not in ours)
        # Another nanobind than the main build's would have the binding compiled again.
        constraints = folder / "constraints.txt"
        constraints.write_text(f"nanobind=={metadata.version('nanobind')}\n")
        self.environment["PIP_CONSTRAINT"] = self.environment["PIP_BUILD_CONSTRAINT"] = str(constraints)

    def run(self, *command, status=0, cwd=None, **variables):
        """Returns all that the command printed."""
        done = subprocess.run(
            [str(word) for word in command],
            cwd=cwd or self.folder,
            env={**self.environment, **variables},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        assert done.returncode == status, done.stdout[-6000:]
        return done.stdout

    def compile(self, name, *command):
        self.run(*command, CCACHE_STATSLOG=str(self.folder / f"{name}.ccache"))

    def cache_outcomes(self, name):
        """For each source that `compile(name)` asked ccache for, whether it was a hit."""
        entries = (self.folder / f"{name}.ccache").read_text().split("# ")[1:]
        return {entry.splitlines()[0]: "cache_hit" in entry for entry in entries if "CMakeScratch" not in entry}

    def venv(self, name):
        self.run(sys.executable, "-m", "venv", name)
        return self.folder / name / "bin"


@pytest.fixture(scope="session")
def outside(tmp_path_factory, build):
    return Outside(tmp_path_factory.mktemp("outside"), build)


@pytest.fixture(scope="session")
def source(outside, root):
    """A repository that holds the working tree as it is now, committed or not."""
    copy = outside.folder / "source"
    listed = outside.run("git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", cwd=root)
    for name in listed.split("\0"):
        if (root / name).is_file():
            (copy / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy2(root / name, copy / name)
    outside.run("git", "init", "-q", cwd=copy)
    outside.run("git", "add", ".", cwd=copy)
    outside.run("git", "-c", "user.name=test", "-c", "user.email=test@localhost", "commit", "-qm", "Snapshot", cwd=copy)
    return copy


@pytest.fixture(scope="session")
def from_wheel(outside, source):
    """The bin folder of a fresh environment, into which a built wheel was installed."""
    tools = outside.venv("from-wheel")
    settings = "--config-settings=cmake.define.CMAKE_EXPORT_COMPILE_COMMANDS=ON"
    outside.compile("wheel", tools / "pip", "wheel", "--no-deps", settings, "-w", "dist", source)
    [wheel] = (outside.folder / "dist").glob("opvet-*.whl")
    # Nothing installed may lean on the folder that it was built in.
    (source / "build" / "wheel").rename(outside.folder / "wheel-build")
    outside.run(tools / "pip", "install", "--no-compile", wheel, "pytest")
    return tools


@pytest.fixture(scope="session")
def from_git(outside, source, from_wheel):
    """The same for `pip install git+file://...`. It comes second, so that ccache has every object."""
    tools = outside.venv("from-git")
    outside.compile("git", tools / "pip", "install", "--no-compile", f"git+{source.as_uri()}", "pytest")
    return tools


@pytest.fixture(scope="session")
def prefix(outside, source, from_wheel):
    """Where `cmake --install` put a plain build, moved since."""
    folder = source / "build" / "plain"
    outside.run("cmake", "-S", source, "-B", folder, "-G", "Ninja")
    outside.compile("plain", "cmake", "--build", folder, "-j", os.cpu_count())
    outside.run("cmake", "--install", folder, "--prefix", outside.folder / "staged")
    shutil.rmtree(folder)
    return (outside.folder / "staged").rename(outside.folder / "prefix")
