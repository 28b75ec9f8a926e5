import json
import re
from pathlib import Path


def run_user_project(outside, source, folder, setting):
    outside.run("cmake", "-S", source / "tests" / "package" / "user", "-B", folder, setting)
    outside.run("cmake", "--build", folder)
    return outside.run(folder / "user").split()


def test_a_project_builds_against_the_wheel(outside, source, from_wheel, tmp_path):
    folder = outside.run(from_wheel / "python", "-m", "opvet", "--cmake-dir").strip()
    assert Path(folder, "opvetConfig.cmake").is_relative_to(from_wheel.parent)
    assert run_user_project(outside, source, tmp_path, f"-Dopvet_DIR={folder}") == ["pass", "fail", "pass", "fail"]


def test_a_project_builds_against_a_plain_install(outside, source, prefix, tmp_path):
    verdicts = run_user_project(outside, source, tmp_path, f"-DCMAKE_PREFIX_PATH={prefix}")
    assert verdicts == ["pass", "fail", "pass", "fail"]
    assert outside.run(prefix / "bin" / "opvet", "--version").startswith("opvet ")


def test_missing_system_packages_stop_cmake_once_with_the_apt_line(outside, source, tmp_path):
    headers = tmp_path / "system" / "usr" / "include"
    headers.mkdir(parents=True)
    for entry in Path("/usr/include").iterdir():
        if entry.name not in {"hwy", "zip.h"}:
            (headers / entry.name).symlink_to(entry)
    hidden = [f"-DCMAKE_FIND_ROOT_PATH={tmp_path / 'system'}", "-DCMAKE_FIND_ROOT_PATH_MODE_INCLUDE=ONLY"]
    printed = outside.run("cmake", "-S", source, "-B", tmp_path / "build", *hidden, status=1)
    assert printed.count("CMake Error") == 1
    assert re.findall("sudo .*", printed) == ["sudo apt-get install libhwy-dev libzip-dev"]


def compile_commands(listing, source, build):
    text = listing.read_text().replace(str(build), "BUILD").replace(str(source), "SOURCE")
    return {entry["command"] for entry in json.loads(text)}


def test_the_wheel_compiles_as_the_release_preset_does(outside, source, from_wheel, root, build):
    wheel = compile_commands(outside.folder / "wheel-build" / "compile_commands.json", source, source / "build/wheel")
    assert wheel
    assert wheel - compile_commands(build / "compile_commands.json", root, build) == set()


def test_builds_in_other_folders_compile_nothing_again(outside, from_git, prefix):
    for name in ("git", "plain"):
        outcomes = outside.cache_outcomes(name)
        assert outcomes
        assert [source for source, hit in outcomes.items() if not hit] == []
