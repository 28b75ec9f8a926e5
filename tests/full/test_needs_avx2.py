import subprocess


def test_the_example_names_the_feature_and_then_skips(root, build):
    command = [root / "examples/needs_avx2/replay.sh", build / "examples/needs_avx2/needs_avx2"]
    before, after = subprocess.run(command, capture_output=True, text=True, check=True).stdout.split("== With the gate")
    assert "FAIL Before.Doubles: follows the machine: it fails on hosts without avx2" in before
    assert 'OPVET_REQUIRES("avx2")' in before
    assert "needs avx2" in after and "PASS history" in after and "FAIL" not in after


def test_junit_files_carry_the_emulated_cpu(opvet_json, build, tmp_path):
    program = [build / "examples/needs_avx2/needs_avx2", "--gtest_filter=After.*", "--gtest_output=xml:run.xml"]
    subprocess.run(["qemu-x86_64", "-cpu", "Nehalem", *program], cwd=tmp_path, check=True)
    assert "Nehalem" in (tmp_path / "run.xml").read_text()
    opvet_json("history", "add", "run.xml", cwd=tmp_path)
    assert opvet_json("history", "explain", cwd=tmp_path)["host_types"] == 1


def test_env_follows_cpuid(build):
    def require(cpu, name):
        return subprocess.run(["qemu-x86_64", "-cpu", cpu, build / "bin/opvet", "env", "--require", name]).returncode

    assert [require("Nehalem", name) for name in ("sse4_2", "avx2", "bf16")] == [0, 1, 1]
    assert [require("Haswell", name) for name in ("fma", "avx2", "avx512f")] == [0, 0, 1]
