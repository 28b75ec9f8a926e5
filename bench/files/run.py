"""Times `opvet compare` on files, and measures its memory apart from mapped pages. Needs 9 GiB of disk in $TMPDIR."""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from safetensors.numpy import save_file

MEMORY_LIMIT_MIB = 16
BLOCK = np.random.default_rng(0).standard_normal(2**22, dtype=np.float32)
NUMPY_PEER = """
import sys, numpy as np
a, b = (np.load(path) for path in sys.argv[1:])
pairs = [(a, b)] if isinstance(a, np.ndarray) else ((a[name], b[name]) for name in b)
sys.exit(not all(np.allclose(x, y, rtol=1.3e-6, atol=1e-5) for x, y in pairs))
"""


def measure(command: list[str | Path], status: int) -> tuple[float, float]:
    """Seconds, and the peak of anonymous memory in MiB, which is sampled every 2 ms."""
    start = time.perf_counter()
    peak = 0
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        while process.poll() is None:
            fields = dict(line.split(":", 1) for line in Path(f"/proc/{process.pid}/status").read_text().splitlines())
            peak = max(peak, sum(int(fields.get(key, "0").split()[0]) for key in ("RssAnon", "RssShmem")))
            time.sleep(0.002)
    if process.returncode != status:
        raise SystemExit(f"{command} exited with {process.returncode}, not {status}")
    return time.perf_counter() - start, peak / 1024


def best_of_three(command: list[str | Path], status: int) -> tuple[float, float]:
    """The least time and the most memory."""
    times, memories = zip(*(measure(command, status) for _ in range(3)), strict=True)
    return min(times), max(memories)


def row(label: str, actual: Path, expected: Path, status: int = 0, peer: bool = True) -> float:
    seconds, memory = best_of_three(["opvet", "compare", actual, expected], status)
    line = f"{label:44} {seconds:7.3f} s {memory:6.1f} MiB"
    if peer:
        peer_seconds, peer_memory = best_of_three([sys.executable, "-c", NUMPY_PEER, actual, expected], status)
        line += f"   NumPy {peer_seconds:7.3f} s {peer_memory:6.0f} MiB"
    print(line, flush=True)
    return memory


def write_npy(path: Path, block: np.ndarray, repeats: int) -> None:
    with path.open("wb") as file:
        header = {"descr": block.dtype.str, "fortran_order": False, "shape": (repeats, block.size)}
        np.lib.format.write_array_header_1_0(file, header)
        for _ in range(repeats):
            block.tofile(file)


def formats(folder: Path) -> list[float]:
    expected = np.tile(BLOCK, 8)
    actual = np.nextafter(expected, np.float32(np.inf))
    writers = {
        "64 elements, .npy": (".npy", lambda path, x: np.save(path, x[:64])),
        "128 MiB, .npy": (".npy", np.save),
        "128 MiB, big-endian .npy": (".npy", lambda path, x: np.save(path, x.astype(">f4"))),
        "128 MiB, .npz": (".npz", np.savez),
        "32 MiB, compressed .npz": (".npz", lambda path, x: np.savez_compressed(path, x[: 2**23])),
        "4,096 tensors of 32 KiB, .npz": (".npz", lambda path, x: np.savez(path, *x.reshape(4096, -1))),
        "128 MiB, .safetensors": (".safetensors", lambda path, x: save_file({"x": x}, path)),
    }
    memories = []
    for label, (suffix, write) in writers.items():
        paths = folder / f"actual{suffix}", folder / f"expected{suffix}"
        write(paths[0], actual)
        write(paths[1], expected)
        memories.append(row(label, *paths, peer=suffix != ".safetensors"))
    return memories


def huge(folder: Path) -> list[float]:
    actual, expected = folder / "actual.npy", folder / "expected.npy"
    close = np.nextafter(BLOCK, np.float32(np.inf))
    write_npy(expected, BLOCK, 256)
    write_npy(actual, close, 256)
    passing = row("4 GiB, .npy", actual, expected, peer=False)
    close[::10] += 1
    write_npy(actual, close, 256)
    return [passing, row("4 GiB, .npy, 10% wrong, with the diagnosis", actual, expected, status=1, peer=False)]


def main() -> None:
    parts = {"formats": formats, "huge": huge}
    print("opvet compare on two float32 files in the page cache; NumPy loads both and calls allclose")
    with tempfile.TemporaryDirectory() as folder:
        peak = max(memory for name in sys.argv[1:] or parts for memory in parts[name](Path(folder)))
    print(f"peak memory {peak:.1f} MiB; the target is {MEMORY_LIMIT_MIB} MiB")
    sys.exit(peak > MEMORY_LIMIT_MIB)


if __name__ == "__main__":
    main()
