import subprocess
import sys


def test_a_short_seeded_run_finds_nothing(root):
    command = [sys.executable, root / "tests" / "fuzz" / "run.py", "-seed=1", "-runs=100000"]
    done = subprocess.run(command, capture_output=True, text=True, errors="replace")
    assert done.returncode == 0, done.stderr[-6000:]
    assert "Done 100000 runs" in done.stderr
