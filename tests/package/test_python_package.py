import json
import re
from pathlib import Path

import numpy as np
import pytest

USER_TESTS = """
import numpy as np
import opvet

def test_right():
    assert opvet.check(np.matmul, np.matmul, "m k, k n -> m n").verdict == "pass"

def test_wrong():
    opvet.check(lambda a, b: a[:, :-1] @ b[:-1], np.matmul, "m k, k n -> m n")

def test_plugin(pytestconfig):
    assert "opvet" in {dist.project_name for _, dist in pytestconfig.pluginmanager.list_plugin_distinfo()}
    assert pytestconfig.pluginmanager.has_plugin("opvet.pytest_plugin.cases")
"""


@pytest.fixture(params=["from_wheel", "from_git"])
def tools(request):
    return request.getfixturevalue(request.param)


def test_a_check_runs_without_pytorch(outside, tools):
    script = """
import importlib.util, numpy, opvet
assert importlib.util.find_spec("torch") is None
print(opvet.check(numpy.exp, numpy.exp, "n -> n").verdict, opvet.__file__)
"""
    verdict, module = outside.run(tools / "python", "-W", "ignore", "-c", script).split()
    assert verdict == "pass"
    assert Path(module).is_relative_to(tools.parent)
    assert Path(module).with_name("py.typed").exists()


@pytest.mark.parametrize("command", [["opvet"], ["python", "-m", "opvet"]], ids=" ".join)
def test_the_command_runs(outside, tools, tmp_path, command):
    np.save(tmp_path / "a.npy", np.arange(4.0))
    np.savez_compressed(tmp_path / "b.npz", y=np.arange(4.0) + 1)
    start = [tools / command[0], *command[1:], "compare", "a.npy"]
    assert outside.run(*start, "a.npy", cwd=tmp_path).startswith("PASS")
    report = json.loads(outside.run(*start, "b.npz", "--json", cwd=tmp_path, status=1))
    assert report["findings"][0]["mismatches"] == 4


def test_pytest_loads_the_plugin_by_its_entry_point(outside, tools, tmp_path):
    (tmp_path / "test_user.py").write_text(USER_TESTS)
    printed = outside.run(tools / "pytest", "-q", cwd=tmp_path, status=1)
    assert "1 failed, 2 passed" in printed
    assert "FAILED test_user.py::test_wrong" in printed
    assert "OPVET_CASE=" in printed


def test_a_repaired_wheel_brings_its_own_libraries(outside, from_wheel, tmp_path):
    tools = outside.venv("repaired")
    outside.run(tools / "pip", "install", "--no-compile", "auditwheel", "patchelf")
    path = f"{tools}:{outside.environment['PATH']}"
    outside.run(tools / "auditwheel", "repair", "-w", tmp_path, *outside.folder.glob("dist/*.whl"), PATH=path)
    outside.run(tools / "pip", "install", "--no-compile", *tmp_path.glob("*.whl"))
    script = "import numpy, opvet; opvet.check(numpy.exp, numpy.exp, 'n -> n'); print(open('/proc/self/maps').read())"
    loaded = re.findall(r"/\S*/lib(?:hwy|fmt|pugixml|zip|sqlite3)\S*", outside.run(tools / "python", "-c", script))
    assert loaded
    assert all(Path(library).is_relative_to(tools.parent) for library in loaded)
    assert outside.run(tools / "python", "-m", "opvet", "--version").startswith("opvet ")
