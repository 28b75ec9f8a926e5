import json
import subprocess
import sys

import pytest
import torch


@pytest.fixture(autouse=True)
def plain_python(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("PYTEST_PLUGINS", raising=False)
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / ".cache"))


def test_gives_a_failing_seed_of_pytorch(opvet_json, tmp_path):
    (tmp_path / "test_a.py").write_text("import torch\ndef test_a(): assert torch.rand(1) < 0.7")
    (finding,) = opvet_json("flaky", "--test", "test_a.py::test_a", "--", "pytest")["findings"]
    assert (finding["kind"], finding["replay_failed"]) == ("randomness", True)
    assert torch.rand(1, generator=torch.Generator().manual_seed(finding["seed"])) >= 0.7


def test_forks_are_refused_once_openmp_has_started(root):
    script = """
import json, types, torch
from opvet_forks import is_safe_to_fork
hook = types.SimpleNamespace(get_hookimpls=list)
config = types.SimpleNamespace(hook=types.SimpleNamespace(pytest_sessionfinish=hook, pytest_unconfigure=hook))
before = is_safe_to_fork(config)
torch.set_num_threads(2)
torch.ones(1 << 20).exp()
print(json.dumps([before, is_safe_to_fork(config)]))
"""
    output = subprocess.check_output([sys.executable, "-B", "-c", script], cwd=root / "src/process/pytest")
    assert json.loads(output) == [True, False]
