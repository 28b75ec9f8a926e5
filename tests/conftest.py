import json
import os
import subprocess
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

ROOT = Path(__file__).resolve().parents[1]
EXIT_CODES = {"pass": 0, "fail": 1, "invalid": 2, "inconclusive": 3}


@pytest.fixture(scope="session")
def root():
    return ROOT


@pytest.fixture(scope="session")
def build():
    """The build folder."""
    return Path(os.environ["OPVET_BUILD"])


@pytest.fixture(scope="session")
def samples():
    """Real files from other projects, which are kept beside the checkout."""
    folder = ROOT.parent / "shared" / "samples"
    if not folder.is_dir():
        pytest.skip(f"{folder} is absent")
    return folder


@pytest.fixture(scope="session")
def opvet_json():
    """Runs `opvet ARGS --json`, checks that it prints strict JSON that agrees with the exit code, and returns it."""

    def refuse(constant):
        raise AssertionError(f"{constant} is not strict JSON")

    def run(*args, **options):
        words = [str(arg) for arg in args]
        words.insert(words.index("--") if "--" in words else len(words), "--json")
        done = subprocess.run(["opvet", *words], capture_output=True, text=True, timeout=300, **options)
        assert done.stdout, done.stderr
        report = json.loads(done.stdout, parse_constant=refuse)
        assert report["schema"] == 1
        assert done.returncode == EXIT_CODES[report["verdict"]]
        return report

    return run
