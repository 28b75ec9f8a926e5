"""What every subcommand shares: usage errors, help and exit codes."""

import os
import re
import subprocess

import pytest


def opvet(*args, **options):
    options.setdefault("stdout", subprocess.PIPE)
    return subprocess.run(["opvet", *args], stderr=subprocess.PIPE, text=True, timeout=60, **options)


@pytest.mark.parametrize(
    ("args", "named"),
    [
        ([], "subcommand"),
        (["compare"], "ACTUAL"),
        (["compare", "a.npy"], "EXPECTED"),
        (["compare", "a.npy", "b.npy", "c.npy"], "c.npy"),
        (["compare", "a.npy", "b.npy", "--tolerance"], "--tolerance"),
        (["compare", "a.npy", "b.npy", "--rtol", "tight"], "--rtol"),
    ],
)
def test_a_usage_error_is_an_invalid_report(opvet_json, args, named):
    report = opvet_json(*args)
    assert report["verdict"] == "invalid"
    [finding] = report["findings"]
    assert named in finding["message"]

    plain = opvet(*args)
    assert plain.returncode == 2
    assert plain.stdout.startswith("INVALID usage:")


@pytest.mark.parametrize("word", ["frobnicate", "\x1b[2J\n", os.fsdecode(b"\xff\xfe")], ids=ascii)
def test_any_unknown_subcommand_gives_strict_json(opvet_json, word):
    assert opvet_json(word)["verdict"] == "invalid"
    assert "\x1b" not in opvet(word).stdout


def test_json_after_the_separator_belongs_to_the_other_command():
    done = opvet("frobnicate", "--", "--json")
    assert done.returncode == 2
    assert done.stdout.startswith("INVALID")


def test_version_is_the_projects(root):
    version = re.search(r"project\(opvet VERSION (\S+)", (root / "CMakeLists.txt").read_text())[1]
    assert opvet("--version").stdout == f"opvet {version}\n"


@pytest.mark.parametrize("args", [[], ["compare"]])
def test_help_ends_with_an_example(args):
    done = opvet(*args, "--help")
    assert done.returncode == 0
    assert "Example:\n  opvet " in done.stdout


def test_a_report_that_cannot_be_printed_is_no_pass(tmp_path):
    (tmp_path / "a.bin").write_bytes(b"\1\2")
    args = ["compare", "a.bin", "a.bin", "--dtype", "uint8"]
    assert opvet(*args, cwd=tmp_path).returncode == 0
    with (tmp_path / "a.bin").open() as read_only:
        done = opvet(*args, cwd=tmp_path, stdout=read_only)
    assert done.returncode == 2
    assert "could not be written" in done.stderr
