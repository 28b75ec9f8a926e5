"""Dependencies point one way: a folder includes only those that docs/architecture.md lists above it."""

import re

import pytest


@pytest.mark.parametrize("parent", ["src/", "src/check/"])
def test_folders_include_only_those_listed_before_them(root, parent):
    listed = re.findall(rf"^\| `{parent}(\w+)/`", (root / "docs/architecture.md").read_text(), re.MULTILINE)
    assert sorted(listed) == sorted(path.name for path in (root / parent).iterdir() if path.is_dir())
    include = re.compile(rf'#include "{parent.removeprefix("src/")}(\w+)/')
    backward = [
        f"{path.relative_to(root)} includes {name}/"
        for place, folder in enumerate(listed)
        for path in (root / parent / folder).rglob("*.[ch]*")
        for name in include.findall(path.read_text())
        if name in listed[place + 1 :]
    ]
    assert backward == []
