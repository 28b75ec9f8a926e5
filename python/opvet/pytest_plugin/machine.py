"""Capability gates, and the fingerprint in JUnit files."""

import os
from typing import Any

import pytest

from .. import _core, _machine

MARKER = "opvet_requires"
UNMET = pytest.StashKey[str]()

_machine.marker = getattr(pytest.mark, MARKER)


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", f"{MARKER}: what opvet.requires(...) puts on a test")
    if os.environ.get("OPVET_MUST_HAVE"):
        try:
            _machine.gate([])
        except ValueError as error:
            raise pytest.UsageError(str(error)) from None
    if config.getoption("xmlpath", None) or _core.under_stress():
        config.pluginmanager.register(Recorder(config))


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_setup(item: pytest.Item) -> None:
    needs = [need for mark in item.iter_markers(MARKER) for need in mark.args]
    if not needs:
        return
    action, reason = _machine.gate(needs)
    if action == "skip":
        raise pytest.skip.Exception(reason, _use_item_location=True)
    if action == "fail":
        item.stash[UNMET] = reason


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_call(item: pytest.Item) -> None:
    if UNMET in item.stash:
        pytest.fail(item.stash[UNMET], pytrace=False)


class Recorder:
    """Hands the fingerprint to the JUnit writer and to `opvet stress`."""

    def __init__(self, config: pytest.Config) -> None:
        self.config = config
        self.files: set[str] = set()
        self.worker_versions: dict[str, str] = {}

    def announce(self) -> str:
        """Tell `opvet stress` the fingerprint, if it listens, and return that as JSON."""
        return str(_core.announce_run_machine(_machine.framework_versions() | self.worker_versions))

    def pytest_collection_finish(self) -> None:
        # A test may change the settings, or crash the process.
        self.announce()

    def pytest_runtest_logstart(self, nodeid: str) -> None:
        self.files.add(nodeid.partition("::")[0])

    @pytest.hookimpl(optionalhook=True)
    def pytest_testnodedown(self, node: Any) -> None:
        """Under pytest-xdist, frameworks are loaded and facts are stated in the workers."""
        seen = getattr(node, "workeroutput", {}).get("opvet", {})
        self.worker_versions |= seen.get("versions", {})
        for name, value in seen.get("facts", {}).items():
            _machine.fact(name, value)

    @pytest.hookimpl(tryfirst=True)
    def pytest_sessionfinish(self) -> None:
        if hasattr(self.config, "workeroutput"):
            self.config.workeroutput["opvet"] = _machine.env()
        properties = self.properties()
        for writer in self.config.pluginmanager.get_plugins():
            if type(writer).__name__ == "LogXML":
                for name, value in properties.items():
                    writer.add_global_property(name, value)

    def properties(self) -> dict[str, str]:
        # pytest writes ids as dotted names, which only the list of files turns back exactly.
        found = {"opvet_machine": self.announce(), "opvet_files": "\n".join(sorted(self.files))}
        if isinstance(seed := self.config.getoption("randomly_seed", None), int):
            found["random_seed"] = str(seed)
        if seed := os.environ.get("PYTHONHASHSEED"):
            found["PYTHONHASHSEED"] = seed
        return found
