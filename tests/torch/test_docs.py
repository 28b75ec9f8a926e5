"""Runs the examples in the README and the manual. docs/ beside this file defines what they take for granted."""

import re
import subprocess
from pathlib import Path

import pytest

import opvet

HERE = Path(__file__).parent
ROOT = HERE.parents[1]
PAGES = sorted((ROOT / "docs").glob("*.md"))


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```$", page.read_text(), re.MULTILINE | re.DOTALL)


# The examples on the CUDA page need a GPU.
RUNNABLE = [page for page in PAGES if page.stem != "cuda"]


@pytest.mark.parametrize("page", [page for page in RUNNABLE if blocks(page, "python")], ids=lambda page: page.stem)
def test_python_examples(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {}
    exec((HERE / "docs" / "given.py").read_text(), names)
    for block in blocks(page, "python"):
        exec(compile(block, str(page), "exec"), names)


def test_cpp_examples(build, tmp_path):
    source = f'#include "{HERE / "docs" / "given.hpp"}"\n'
    examples = [block for page in RUNNABLE for block in blocks(page, "cpp")]
    for number, block in enumerate(examples):
        source += block if "#include" in block else f"TEST(Docs, Block{number}) {{\n{block}}}\n"
    (tmp_path / "docs.cpp").write_text(source)
    link = [f"-L{build}", f"-Wl,-rpath,{build}", "-lopvet", "-lgmock_main", "-lgmock", "-lgtest"]
    subprocess.run(["c++", "-std=c++20", f"-I{ROOT / 'include'}", "docs.cpp", *link], cwd=tmp_path, check=True)
    printed = subprocess.run([tmp_path / "a.out"], cwd=tmp_path, check=True, capture_output=True, text=True).stdout
    assert f"{len(examples)} tests from" in printed


def test_the_readme_shows_what_its_example_prints():
    readme = ROOT / "README.md"
    with pytest.raises(opvet.Failure) as raised:
        exec(blocks(readme, "python")[0], {})
    # The replay line and the machine depend on where it runs, and the number of cases on how fast.
    for line in str(raised.value).splitlines():
        assert (
            re.match(" +(replay|machine)", line) or re.split(r"\d+ of \d+ (such )?cases", line)[0] in readme.read_text()
        )


@pytest.mark.parametrize("page", [ROOT / "README.md", *PAGES], ids=lambda page: page.stem)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\(([^)#:]+)[^):]*\)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []
