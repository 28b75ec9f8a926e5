"""Builds the tensor readers with libFuzzer, ASan and UBSan, and fuzzes them. Arguments go to libFuzzer.

./dev exec dev python tests/fuzz/run.py -max_total_time=120
"""

import io
import os
import subprocess
import sys
import zipfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import ml_dtypes
import numpy as np
import safetensors.numpy
from onnx import TensorProto, helper, numpy_helper

ROOT = Path(__file__).resolve().parents[2]
FOLDER = ROOT / "build" / "fuzz"
READERS = ["bytes", "mapping", "npy", "npz", "onnx", "raw", "safetensors", "stored_tensor", "tensor_file"]
SOURCES = [
    "tests/fuzz/tensor_files.cpp",
    *(f"src/formats/tensors/{name}.cpp" for name in READERS),
    *(f"src/{name}.cpp" for name in ["support/file", "support/text", "tensor/dtype", "tensor/tensor"]),
]
COMPILER = ["clang++-14", "-fsanitize=fuzzer,address,undefined", "-fno-sanitize-recover=all"]
NPY, NPZ, SAFETENSORS, ONNX, RAW = (bytes([number]) for number in range(5))


def compile_source(source: str) -> Path:
    target = FOLDER / f"{Path(source).stem}.o"
    flags = ["-std=c++20", "-O1", "-gline-tables-only", "-D_GLIBCXX_ASSERTIONS", "-Iinclude", "-Isrc"]
    flags.append("-fsanitize-ignorelist=tests/fuzz/ignorelist.txt")
    subprocess.run(["ccache", *COMPILER, *flags, "-c", source, "-o", target], cwd=ROOT, check=True)
    return target


def numpy_seeds(array: np.ndarray) -> list[bytes]:
    npy = io.BytesIO()
    np.save(npy, array)
    seeds = [NPY + npy.getvalue()]
    for method in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        npz = io.BytesIO()
        with zipfile.ZipFile(npz, "w", method) as archive:
            for name in ("a.npy", "b.npy"):
                archive.writestr(zipfile.ZipInfo(name), npy.getvalue(), method)
        seeds.append(NPZ + npz.getvalue())
    return seeds


def seeds() -> list[bytes]:
    grid = np.arange(6).reshape(2, 3)
    found = [RAW + grid.tobytes()]
    for array in (grid.astype("f4"), grid.astype(">c8").T, grid.astype(ml_dtypes.bfloat16), grid[:0]):
        found += numpy_seeds(array)
    found.append(SAFETENSORS + safetensors.numpy.save({"a": grid, "b": grid.astype("f2")}, {"key": "value"}))
    found.append(SAFETENSORS + safetensors.numpy.save({"a": np.zeros(0, "u1")}).replace(b"U8", b"F4"))
    for header in (
        b'{"__metadata__":[-0.000125e-300,1.5e+30,true,null,"\\ud83d\\ude00"]}',
        b"0.00000000001e-2147483639",
    ):
        found.append(SAFETENSORS + len(header).to_bytes(8, "little") + header)
    for dtype in ("f4", "f8", "i1", "i8", "u4", ml_dtypes.int4, ml_dtypes.float4_e2m1fn):
        raw = numpy_helper.from_array(grid.astype(dtype), "y")
        typed = helper.make_tensor("y", raw.data_type, grid.shape, grid.astype(dtype).ravel())
        found += [ONNX + raw.SerializeToString(), ONNX + typed.SerializeToString()]
    external = TensorProto(dims=[2], data_type=TensorProto.FLOAT, data_location=TensorProto.EXTERNAL)
    for key, value in {"location": "weights", "offset": "4", "length": "8"}.items():
        external.external_data.add(key=key, value=value)
    return [*found, ONNX + external.SerializeToString()]


def main() -> int:
    corpus = FOLDER / "corpus"
    corpus.mkdir(parents=True, exist_ok=True)
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        objects = list(pool.map(compile_source, SOURCES))
    subprocess.run([*COMPILER, *objects, "-lfmt", "-lzip", "-o", FOLDER / "fuzzer"], check=True)
    for number, seed in enumerate(seeds()):
        (corpus / f"seed-{number}").write_bytes(seed)
    (FOLDER / "weights").write_bytes(bytes(16))
    return subprocess.run(["./fuzzer", "-max_len=1024", "-timeout=10", *sys.argv[1:], corpus], cwd=FOLDER).returncode


if __name__ == "__main__":
    sys.exit(main())
