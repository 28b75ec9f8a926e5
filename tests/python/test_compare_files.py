"""`opvet compare` on files that NumPy, safetensors and onnx wrote."""

import io
import itertools
import json
import os
import pickle
import resource
import struct
import subprocess
import threading
import time
import zipfile

import ml_dtypes
import numpy as np
import onnx
import pytest
from onnx import helper, numpy_helper
from safetensors.numpy import save_file

NUMPY_DTYPES = "bool int8 int16 int32 int64 uint8 uint16 uint32 uint64 float16 float32 float64 complex64 complex128"
NARROW_DTYPES = "bfloat16 float8_e4m3fn float8_e4m3fnuz float8_e5m2 float8_e5m2fnuz float8_e8m0fnu float4_e2m1fn"


def sample(dtype="float32", shape=(3, 5), seed=0):
    dtype = np.dtype(getattr(ml_dtypes, dtype, dtype))
    values = np.random.default_rng(seed).choice([1, 2, 4, -1, -2, -4], shape)
    if dtype.kind == "b":
        return values > 0
    if dtype.kind == "c":
        return (values + 1j * values[::-1]).astype(dtype)
    return np.asarray(abs(values) if "e8m0" in dtype.name else values).astype(dtype)


def save_pb(path, array, name=""):
    onnx.save_tensor(numpy_helper.from_array(array, name), path)


def save_folder(path, arrays, save, extension):
    path.mkdir()
    for name, array in arrays.items():
        save(path / f"{name}{extension}", array)


def save_shards(path, arrays):
    path.mkdir()
    for number, name in enumerate(arrays):
        save_file({name: arrays[name]}, path / f"model-{number}.safetensors")
    (path / "config.json").write_text("{}")


def save_test_data_set(path, arrays):
    path.mkdir()
    for number, name in enumerate(arrays):
        save_pb(path / f"output_{number}.pb", arrays[name], name)


WRITERS = {
    "stored.npz": lambda path, arrays: np.savez(path, **arrays),
    "deflated.npz": lambda path, arrays: np.savez_compressed(path, **arrays),
    "one.safetensors": lambda path, arrays: save_file(arrays, path),
    "npy-folder": lambda path, arrays: save_folder(path, arrays, np.save, ".npy"),
    "shards": save_shards,
    "onnx-folder": save_test_data_set,
}


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def compare(opvet_json):
    """Returns the verdict and each finding's kind and subject."""

    def run(*args, **options):
        report = opvet_json("compare", *args, **options)
        return report["verdict"], [(finding["kind"], finding["subject"]) for finding in report["findings"]]

    return run


@pytest.fixture
def refusal(opvet_json):
    """Returns why a file is invalid, having checked that it is named, on either side."""

    def run(path, *args):
        np.save("good.npy", sample())
        for sides in (["good.npy", path], [path, "good.npy"], [path, path]):
            report = opvet_json("compare", *sides, *args)
            assert report["verdict"] == "invalid"
            [finding] = report["findings"]
            assert finding["subject"].startswith(path)
        return finding["message"]

    return run


PASS = ("pass", [])


@pytest.mark.parametrize(("left", "right"), list(itertools.product(WRITERS, WRITERS)))
def test_tensors_match_by_name_in_any_pairing(tmp_path, compare, left, right):
    arrays = {"ids": sample("int8", 7), "layer.0.weight": sample(), "scalar": sample("float64", ())}
    WRITERS[left](tmp_path / f"a-{left}", arrays)
    WRITERS[right](tmp_path / f"b-{right}", dict(reversed(arrays.items())))
    assert compare(f"a-{left}", f"b-{right}") == PASS

    changed = {**arrays, "layer.0.weight": sample(seed=1), "extra": sample()}
    del changed["ids"]
    WRITERS[right](tmp_path / f"c-{right}", changed)
    verdict, findings = compare(f"a-{left}", f"c-{right}")
    assert (verdict, findings[0]) == ("fail", ("values", "layer.0.weight"))
    assert sorted(findings[1:]) == [("missing", "extra"), ("missing", "ids")]


@pytest.mark.parametrize("dtype", NUMPY_DTYPES.split())
def test_npy_in_every_version_order_and_byte_order(compare, dtype):
    array = sample(dtype, (2, 3, 4))
    array.tofile("plain.bin")
    for version, order, endian in [((1, 0), "C", "<"), ((2, 0), "F", "<"), ((3, 0), "C", ">"), ((1, 0), "F", ">")]:
        with open("a.npy", "wb") as file:
            np.lib.format.write_array(file, array.astype(array.dtype.newbyteorder(endian), order=order), version)
        assert compare("a.npy", "plain.bin", "--dtype", dtype, "--shape", "2,3,4", "--bitwise") == PASS


@pytest.mark.parametrize("dtype", (NUMPY_DTYPES + " " + NARROW_DTYPES).split())
def test_onnx_raw_and_typed_data(compare, dtype):
    array = sample(dtype)
    np.save("a.npy", array)
    save_pb("raw.pb", array)
    typed = helper.make_tensor("y", helper.np_dtype_to_tensor_dtype(array.dtype), array.shape, array.ravel())
    assert not typed.raw_data
    onnx.save_tensor(typed, "typed.pb")
    for path in ("raw.pb", "typed.pb"):
        assert compare(path, "a.npy", "--dtype", dtype, "--bitwise") == PASS


@pytest.mark.parametrize(("dtype", "low"), [("int4", -8), ("uint4", 0), ("int2", -2), ("uint2", 0)])
def test_onnx_packed_integers_are_widened(compare, dtype, low):
    values = (np.arange(17) % 2 ** int(dtype[-1]) + low).astype(dtype[:-1] + "8")
    np.save("a.npy", values)
    save_pb("b.pb", values.astype(getattr(ml_dtypes, dtype)))
    assert compare("a.npy", "b.pb") == PASS


def test_onnx_external_data_stays_inside_the_folder(tmp_path, compare, refusal):
    np.save("a.npy", sample())
    (tmp_path / "weights").write_bytes(b"abc" + sample().tobytes() + b"def")
    (tmp_path / "inner").mkdir()
    for path, location in [("b.pb", "weights"), ("inner/up.pb", "../weights"), ("c.pb", str(tmp_path / "weights"))]:
        tensor = onnx.TensorProto(dims=[3, 5], data_type=1, data_location=onnx.TensorProto.EXTERNAL)
        for key, value in {"location": location, "offset": "3", "length": "60"}.items():
            tensor.external_data.add(key=key, value=value)
        onnx.save_tensor(tensor, path)
    assert compare("a.npy", "b.pb") == PASS
    assert "no file inside its folder" in refusal("inner/up.pb")
    assert "no file inside its folder" in refusal("c.pb")


@pytest.mark.parametrize("dtype", [*NUMPY_DTYPES.split()[:-1], *NARROW_DTYPES.split()[:-1]])
def test_safetensors_dtypes(compare, dtype):
    save_file({"y": sample(dtype)}, "a.safetensors", metadata={"format": "np"})
    np.save("b.npy", sample(dtype))
    assert compare("a.safetensors", "b.npy", "--dtype", dtype, "--bitwise") == PASS


def test_untyped_npy_needs_a_dtype_of_its_width(compare, refusal):
    np.save("a.npy", sample("bfloat16"))
    assert "--dtype bfloat16" in refusal("a.npy")
    assert "--dtype bfloat16" in refusal("a.npy", "--dtype", "float32")
    arrays = {"w": sample("float8_e5m2"), "x": sample("bfloat16"), "ids": sample("uint16")}
    np.savez("a.npz", **arrays)
    save_file(arrays, "b.safetensors")
    assert compare("a.npz", "b.safetensors", "--dtype", "bf16,e5m2") == PASS


def test_dtype_reads_a_lone_integer_tensor_as_bits_and_never_converts(compare):
    np.save("bits.npy", sample("bfloat16").view(np.uint16))
    save_file({"y": sample("bfloat16")}, "b.safetensors")
    assert compare("bits.npy", "b.safetensors") == ("fail", [("dtype", "y")])
    assert compare("bits.npy", "b.safetensors", "--dtype", "bfloat16") == PASS
    np.save("a.npy", sample())
    assert compare("a.npy", "a.npy", "--dtype", "float16") == ("invalid", [("invalid", "--dtype")])


def test_raw_bytes(compare, refusal):
    np.save("a.npy", sample())
    sample().tofile("dump")
    for shape in ([], ["--shape", "3x5"], ["--shape", "(3, 5)"]):
        assert compare("a.npy", "dump", "--dtype", "f32", *shape) == PASS
    assert compare("a.npy", "dump", "--dtype", "f32", "--shape", "5,3") == ("fail", [("shape", "a")])
    assert compare("a.npy", "dump", "--dtype", "f32", "--shape", "3,-5") == ("invalid", [("invalid", "--shape")])
    assert compare("a.npy", "a.npy", "--dtype", "f32", "--shape", "15") == ("invalid", [("invalid", "--shape")])
    assert "--dtype" in refusal("dump")
    assert "truncated" in refusal("dump", "--dtype", "f32", "--shape", "4,5")
    assert "truncated" in refusal("dump", "--dtype", "f64")
    assert "inconsistent" in refusal("dump", "--dtype", "f32", "--shape", "2,5")


def test_zip64(compare, monkeypatch):
    arrays = {"x": sample(), "y": sample(seed=1)}
    save_file(arrays, "b.safetensors")
    monkeypatch.setattr(zipfile, "ZIP64_LIMIT", 16)
    for save in (np.savez, np.savez_compressed):
        save("a.npz", **arrays)
        with open("a.npz", "rb") as file:
            assert b"PK\6\6" in file.read()
        assert compare("a.npz", "b.safetensors") == PASS


def test_large_decoded_tensors_go_through_a_scratch_file(tmp_path, opvet_json):
    array = np.arange(700_001, dtype="float32")
    np.savez_compressed("a.npz", x=array.astype(">f4"))
    array[-1] = 0
    np.savez("b.npz", x=array)
    scratch = tmp_path / "scratch"
    environment = {**os.environ, "TMPDIR": str(scratch)}
    [finding] = opvet_json("compare", "a.npz", "b.npz", env=environment)["findings"]
    assert (finding["verdict"], finding["subject"]) == ("invalid", str(scratch))
    scratch.mkdir()
    [finding] = opvet_json("compare", "a.npz", "b.npz", env=environment)["findings"]
    assert finding["mismatches"] == 1
    assert list(scratch.iterdir()) == []


def test_large_files_are_never_read_into_memory(compare):
    zeros = np.zeros(2**23, "float32")
    np.save("a.npy", zeros.astype(">f4"))
    np.savez_compressed("b.npz", zeros)
    np.savez("c.npz", zeros)
    save_file({"y": zeros}, "d.safetensors")
    save_pb("e.pb", zeros)

    def limit_memory():
        resource.setrlimit(resource.RLIMIT_DATA, (16 << 20, 16 << 20))

    for path in ("b.npz", "c.npz", "d.safetensors", "e.pb"):
        assert compare("a.npy", path, "--threads", "1", preexec_fn=limit_memory) == PASS


def test_a_slow_comparison_shows_progress_on_a_terminal():
    np.save("a.npy", sample())
    os.mkfifo("slow.npy")
    screen, terminal = os.openpty()
    with subprocess.Popen(["opvet", "compare", "a.npy", "slow.npy"], stderr=terminal) as process:
        os.close(terminal)
        with open("slow.npy", "wb") as slow:
            time.sleep(1.05)
            slow.write(npy_bytes(sample()))
        shown = b""
        while b"[1/1] a" not in shown:
            shown += os.read(screen, 1000)
    os.close(screen)
    assert process.returncode == 0


def test_a_pipe_and_a_misnamed_file_are_known_by_content(tmp_path):
    np.save("a.npy", sample())
    save_file({"y": sample()}, "b.bin")
    done = subprocess.run(["opvet", "compare", "/dev/stdin", "b.bin"], input=(tmp_path / "a.npy").read_bytes())
    assert done.returncode == 0


def test_two_single_tensors_match_whatever_their_names(compare):
    np.savez("a.npz", out=sample())
    save_pb("b.PB", sample(), "y")
    assert compare("a.npz", "b.PB") == PASS


def test_no_tensor_in_common_is_never_a_pass(tmp_path, compare):
    np.savez("a.npz", a=sample(), b=sample())
    np.savez("b.npz", c=sample())
    np.savez("empty.npz")
    save_file({}, "empty.safetensors")
    (tmp_path / "folder").mkdir()
    assert compare("a.npz", "b.npz") == ("fail", [("missing", "c"), ("missing", "a"), ("missing", "b")])
    assert compare("empty.npz", "b.npz") == ("fail", [("missing", "c")])
    assert compare("empty.npz", "empty.safetensors")[0] == "inconclusive"
    assert compare("folder", "folder")[0] == "inconclusive"


def test_a_name_that_repeats_in_a_folder_is_told_apart_by_its_file(tmp_path, compare):
    for side, steps in {"a": [1, 2, 3], "b": [1, 2, 4]}.items():
        (tmp_path / side / "run").mkdir(parents=True)
        for step in steps:
            np.savez(f"{side}/run/step{step}.npz", w=sample(seed=int(side == "b" and step == 2)))
    assert compare("a", "b") == (
        "fail",
        [("values", "run/step2/w"), ("missing", "run/step4/w"), ("missing", "run/step3/w")],
    )


def test_a_folder_says_what_it_left_out_and_survives_a_loop(tmp_path, opvet_json):
    WRITERS["npy-folder"](tmp_path / "a", {"x": sample(), "y": sample()})
    np.savez("b.npz", x=sample(), y=sample())
    (tmp_path / "a" / "notes.txt").touch()
    (tmp_path / "a" / "._x.npy").touch()
    (tmp_path / "a" / "loop").symlink_to(".")
    report = opvet_json("compare", "a", "b.npz")
    assert (report["verdict"], report["left_out"]) == ("pass", ["a/._x.npy", "a/notes.txt"])


def test_a_bad_file_in_a_folder_outranks_a_failure_without_hiding_it(tmp_path, compare):
    WRITERS["npy-folder"](tmp_path / "a", {"x": sample(), "y": sample(), "z": sample()})
    os.truncate("a/z.npy", 140)
    np.savez("b.npz", x=sample(seed=1), y=sample())
    assert compare("a", "b.npz") == ("invalid", [("values", "x"), ("invalid", "a/z.npy")])


class Trap:
    def __reduce__(self):
        return os.mkdir, ("loaded",)


def test_pickles_are_refused_and_never_loaded(tmp_path, refusal):
    np.save("objects.npy", np.array([Trap()]))
    np.savez("objects.npz", x=np.array([Trap()]))
    for name, protocol in [("a.pkl", 0), ("dumped.npy", 4), ("model.bin", 2)]:
        (tmp_path / name).write_bytes(pickle.dumps(Trap(), protocol))
    with zipfile.ZipFile("model.pt", "w") as checkpoint:
        checkpoint.writestr("model/data.pkl", pickle.dumps(Trap()))
    for path in ("objects.npy", "objects.npz", "a.pkl", "dumped.npy", "model.bin", "model.pt"):
        assert "pickle" in refusal(path)
    assert not (tmp_path / "loaded").exists()


def npy_bytes(array):
    buffer = io.BytesIO()
    np.save(buffer, array)
    return buffer.getvalue()


def safetensors_bytes(size, **offsets):
    header = json.dumps({name: {"dtype": "F32", "shape": [2], "data_offsets": at} for name, at in offsets.items()})
    return struct.pack("<Q", len(header)) + header.encode() + bytes(size)


def pb_bytes(**fields):
    return onnx.TensorProto(**fields).SerializeToString()


BAD_FILES = {
    "empty.npy": (b"", "truncated"),
    "short.npy": (npy_bytes(sample())[:-1], "truncated"),
    "two-arrays.npy": (npy_bytes(sample()) * 2, "inconsistent"),
    "newer.npy": (npy_bytes(sample()).replace(b"NUMPY\1", b"NUMPY\4"), "version 4.0"),
    "records.npy": (npy_bytes(np.zeros(2, "f4,i4")), "structured"),
    "strings.npy": (npy_bytes(np.array(["a"])), "<U1"),
    "pointer.npy": (b"version 1\noid sha256:0", "not a .npy file"),
    "empty.npz": (b"", "empty"),
    "gap.safetensors": (safetensors_bytes(20, a=[0, 8], b=[12, 20]), "inconsistent"),
    "overlap.safetensors": (safetensors_bytes(12, a=[0, 8], b=[4, 12]), "inconsistent"),
    "short.safetensors": (safetensors_bytes(7, a=[0, 8]), "truncated"),
    "shape.safetensors": (safetensors_bytes(12, a=[0, 12]), "needs 8 bytes, but has 12"),
    "twice.safetensors": (safetensors_bytes(16, a=[0, 8], b=[8, 16]).replace(b'"b"', b'"a"'), "twice"),
    "deep.safetensors": (struct.pack("<Q", 10**5) + b'{"a":' * 20000, "limit of 32"),
    "number.safetensors": (struct.pack("<Q", 25) + b"0.00000000001e-2147483639", "malformed"),
    "few.pb": (pb_bytes(dims=[3], data_type=1, float_data=[1, 2]), "truncated"),
    "field.pb": (pb_bytes(dims=[1], data_type=1, int64_data=[1]), "inconsistent"),
    "range.pb": (pb_bytes(dims=[1], data_type=3, int32_data=[257]), "257 is no int8"),
    "huge.pb": (pb_bytes(dims=[2**40, 2**40], data_type=1), "impossible shape"),
    "model.pb": (helper.make_model(helper.make_graph([], "g", [], [])).SerializeToString(), "not an ONNX TensorProto"),
}


@pytest.mark.parametrize("path", BAD_FILES)
def test_a_bad_file_is_invalid_by_name(tmp_path, refusal, path):
    content, cause = BAD_FILES[path]
    (tmp_path / path).write_bytes(content)
    assert cause in refusal(path)


def test_an_absent_file_is_invalid_by_name(refusal):
    assert "No such file" in refusal("absent.npy")


@pytest.mark.parametrize("save", [np.savez, np.savez_compressed])
def test_a_flipped_bit_in_an_archive_is_damage_and_no_mismatch(tmp_path, refusal, save):
    save("a.npz", x=sample(shape=1000))
    content = bytearray((tmp_path / "a.npz").read_bytes())
    content[len(content) // 2] ^= 1
    (tmp_path / "a.npz").write_bytes(content)
    assert refusal("a.npz").startswith(("is damaged", "is inconsistent"))


@pytest.mark.parametrize(
    ("flags", "verdict"),
    [
        ("", "fail"),
        ("--rtol 1e-4 --atol 0", "pass"),
        ("--rtol 0 --atol 1e-4", "pass"),
        ("--ulp 100", "pass"),
        ("--ulp 99", "fail"),
        ("--bitwise", "fail"),
        ("--steps 2 --scale 1e-5", "pass"),
        ("--steps 1 --scale 1e-5 --threads 1", "fail"),
        ("--steps 1", "invalid"),
        ("--ulp 100 --rtol 1", "invalid"),
        ("--rtol nan", "invalid"),
        ("--atol -1", "invalid"),
    ],
)
def test_every_rule_has_its_flags(compare, flags, verdict):
    expected = np.ones(4, "float32")
    np.save("a.npy", (expected.view("int32") + 100).view("float32"))
    np.save("b.npy", expected)
    assert compare("a.npy", "b.npy", *flags.split())[0] == verdict


def test_nan_and_dtype_differences_pass_only_when_asked_for(compare):
    np.save("a.npy", np.array([1, np.nan], "float32"))
    np.save("b.npy", np.array([1, np.nan], "float64"))
    assert compare("a.npy", "b.npy", "--equal-nan") == ("fail", [("dtype", "a")])
    assert compare("a.npy", "b.npy", "--no-check-dtype") == ("fail", [("values", "a")])
    assert compare("a.npy", "b.npy", "--no-check-dtype", "--equal-nan") == PASS


def test_a_file_cut_short_while_it_is_read_is_invalid_and_no_match_for_zeros(opvet_json, tmp_path):
    np.save(tmp_path / "actual.npy", np.ones(100_000))
    os.mkfifo(tmp_path / "expected.npy")

    def feed():
        with open(tmp_path / "expected.npy", "wb") as pipe:  # It opens once the other side has been mapped.
            os.truncate(tmp_path / "actual.npy", 128)
            zeros = io.BytesIO()
            np.save(zeros, np.zeros(100_000))
            pipe.write(zeros.getvalue())

    threading.Thread(target=feed, daemon=True).start()
    [finding] = opvet_json("compare", "actual.npy", "expected.npy", cwd=tmp_path)["findings"]
    assert (finding["kind"], finding["subject"]) == ("invalid", "actual.npy")
    assert "cut short" in finding["message"]
