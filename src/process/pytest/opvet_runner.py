"""The pytest plugin through which opvet runs chosen tests and learns what happened. PYTEST_DONT_REWRITE

It runs in the suite's own Python, so it needs nothing but pytest. OPVET_RUN names a folder that holds `plan.json` and
receives `events`. For a replay by hand, OPVET_TESTS is a JSON list of ids and OPVET_SEED a seed.
"""

from __future__ import annotations

import importlib
import json
import os
import re
import sys
import types
from collections.abc import Iterator
from typing import Any

import pytest
from opvet_forks import is_safe_to_fork, serve
from opvet_seeds import Seeds

RETRY_PLUGINS = ("rerunfailures", "flaky", "flaky.runner", "pytest-retry")

# Taken out of the environment, so that a pytest which a test starts is left alone.
folder = os.environ.pop("OPVET_RUN", None)


def read_plan() -> dict[str, Any]:
    if folder is None:
        seed = os.environ.pop("OPVET_SEED", None)
        return {"task": "run", "tests": json.loads(os.environ.pop("OPVET_TESTS", "[]")), "seed": seed and int(seed)}
    with open(os.path.join(folder, "plan.json"), encoding="utf-8") as file:
        return dict(json.load(file))


plan = read_plan()
in_charge = plan["task"] != "run" or bool(plan["tests"])
seeds = Seeds(plan["seed"])


class Events:
    """The file of records. It is held open, and written without `os`, since tests patch and replace much."""

    def __init__(self) -> None:
        self.file = open(os.path.join(folder, "events") if folder else os.devnull, "ab", buffering=0)  # noqa: SIM115

    def add(self, *fields: object) -> None:
        texts = (str(field).replace("\x1e", " ").replace("\x1f", " ") for field in fields)
        self.file.write(("\x1f".join(texts) + "\x1e").encode(errors="replace"))


def message_of(report: Any) -> str:
    if isinstance(report.longrepr, tuple):
        return str(report.longrepr[2])
    crash = getattr(report.longrepr, "reprcrash", None)
    return str(crash.message)[:2000] if crash else str(report.longrepr or "")[-2000:]


class Recorder:
    """Turns the reports on a try's set-up, call, subtests and tear-down into one record."""

    def __init__(self) -> None:
        self.events = Events()
        self.reports: dict[str, list[Any]] = {}
        self.spread = False  # Whether the command asks pytest-xdist for workers.

    def pytest_collectreport(self, report: Any) -> None:
        if report.failed:
            self.events.add("failed", report.nodeid, 0, message_of(report))

    def pytest_runtest_logstart(self, nodeid: str) -> None:
        self.events.add("start", nodeid)

    def pytest_runtest_logreport(self, report: Any) -> None:
        if report.when == "setup" and self.close(report.nodeid):
            self.events.add("start", report.nodeid)
        self.reports.setdefault(report.nodeid, []).append(report)
        if report.when not in ("setup", "call", "teardown"):  # The worker of pytest-xdist crashed.
            self.close(report.nodeid)

    def pytest_runtest_logfinish(self, nodeid: str) -> None:
        self.close(nodeid)

    def close(self, test: str) -> bool:
        reports = self.reports.pop(test, [])
        if not reports:
            return False
        phases = [report for report in reports if not hasattr(report, "context")]
        failures = [report for report in reports if report.outcome not in ("passed", "skipped")]
        skips = [report for report in phases if report.skipped]
        called = any(report.when == "call" for report in phases)  # It is not under --setup-only.
        outcome = "failed" if failures else "skipped" if skips or not called else "passed"
        message = message_of((failures or skips)[0]) if failures or skips else ""
        self.events.add(outcome, test, round(1e6 * sum(report.duration for report in phases)), message)
        return True

    def pytest_unconfigure(self) -> None:
        self.events.file.close()


recorder = Recorder()


def take_charge(config: Any) -> None:
    """Overrides the options that would reorder, spread or cut short the tests, or replace the user's files."""
    option = config.option
    option.maxfail = 0
    option.xmlpath = None
    option.numprocesses = 0
    option.dist = "no"
    option.randomly_reorganize = False
    if folder is not None:
        option.tbstyle = "native"  # The others parse the source, which can take longer than the test.
        option.basetemp = option.basetemp or os.path.join(folder, "tmp")


@pytest.hookimpl(hookwrapper=True)
def pytest_cmdline_main(config: Any) -> Iterator[None]:
    config.pluginmanager.register(recorder)
    recorder.spread = bool(getattr(config.option, "numprocesses", None))
    seeds.adopt_randomly(config.option)
    if in_charge:
        take_charge(config)
    yield


def pytest_sessionstart(session: Any) -> None:
    """Collects only the files that the plan needs, as `pytest ID...` would: importing one can be what pollutes."""
    config = session.config
    files = [str(config.rootpath / test.partition("::")[0]) for test in plan["tests"]]
    if files and all(map(os.path.isfile, set(files))):
        config.args[:] = dict.fromkeys(files)
    if in_charge and config.pluginmanager.has_plugin("lfplugin"):
        # What experiments break must not change what --last-failed runs.
        for name in ("lfplugin", "lfplugin-collwrapper", "lfplugin-collskip"):
            if config.pluginmanager.has_plugin(name):
                config.pluginmanager.unregister(name=name)


def words_in(item: Any) -> set[str]:
    """The fixtures, names and texts that a test uses, itself or in the functions that it calls."""
    words = set(getattr(item, "fixturenames", ()))
    test: Any = getattr(item, "function", None)
    if not isinstance(test, types.FunctionType):
        return words
    for function in (test, *map(test.__globals__.get, test.__code__.co_names)):
        if type(function) is types.FunctionType:
            words.update(function.__code__.co_names)
            words.update(text for text in function.__code__.co_consts if isinstance(text, str) and len(text) < 40)
    return words


def describe_collection(session: Any) -> None:
    config = session.config
    traits = {
        "drew": seeds.drawn(),  # Imports drew random numbers, so a fork cannot stand in for another seed.
        "randomly": config.pluginmanager.has_plugin("randomly"),
        "xdist": recorder.spread,
    }
    for test, item in {item.nodeid: item for item in session.items}.items():
        recorder.events.add("collected", test, *sorted(words_in(item)))
    recorder.events.add("arguments", *config.option.file_or_dir)
    recorder.events.add("root", config.rootpath)
    recorder.events.add("traits", *(name for name, holds in traits.items() if holds))


def choose(items: list[Any], tests: list[str]) -> list[Any]:
    """The items with these ids. A repeat is collected anew, since an item keeps state, such as its class's instance."""
    known = {item.nodeid: item for item in items}
    copies: dict[Any, dict[str, Any]] = {}
    chosen: dict[tuple[str, bool], Any] = {}
    for item in (known[test] for test in tests if test in known):
        if (item.nodeid, False) not in chosen:
            chosen[item.nodeid, False] = item
            continue
        if item.parent not in copies:
            copies[item.parent] = {copy.nodeid: copy for copy in item.parent.collect()}
        if copy := copies[item.parent].get(item.nodeid):
            copy.own_markers = item.own_markers
            chosen[item.nodeid, True] = copy
    return list(chosen.values())


def fill_numpy_cache(byte: int) -> None:
    """NumPy keeps up to seven freed blocks of each size under 1 KiB, which glibc therefore never fills."""
    if numpy := sys.modules.get("numpy"):
        for size in range(2, 1024, 2):
            for block in [numpy.empty(size, "u1") for _ in range(7)]:
                block.fill(byte)


def run_plan(session: Any, plan: dict[str, Any]) -> None:
    session.items = items = choose(session.items, plan["tests"])
    perturb = re.findall(r"glibc\.malloc\.perturb=(\d+)", os.environ.get("GLIBC_TUNABLES", ""))
    for index, item in enumerate(items):
        if perturb:
            fill_numpy_cache(~int(perturb[-1]) & 0xFF)
        following = items[index + 1] if index + 1 < len(items) else None
        item.config.hook.pytest_runtest_protocol(item=item, nextitem=following)
    if plan.get("libraries"):
        with open("/proc/self/maps", encoding="utf-8", errors="replace") as maps:
            recorder.events.add("libraries", *{line[line.index("/") : -1] for line in maps if "/" in line})


def run_in_fork(session: Any) -> None:
    request = read_plan()
    recorder.events.file.close()
    recorder.events = Events()
    seeds.renew(request["seed"], session.config.option)
    run_plan(session, request)


@pytest.hookimpl(tryfirst=True)
def pytest_runtestloop(session: Any) -> bool | None:
    seeds.stop_watching()
    if not in_charge or (session.testsfailed and not session.config.option.continue_on_collection_errors):
        return None
    session.testsfailed = 0
    for name in RETRY_PLUGINS:
        if session.config.pluginmanager.has_plugin(name):
            session.config.pluginmanager.unregister(name=name)
    if plan["task"] == "run":
        run_plan(session, plan)
        return True
    if "numpy" in sys.modules:
        importlib.import_module("numpy.random")  # NumPy leaves that until it is used, which would be in every fork.
    describe_collection(session)
    if plan["task"] == "serve" and folder is not None and is_safe_to_fork(session.config):
        serve(folder, lambda: run_in_fork(session))
    return True
