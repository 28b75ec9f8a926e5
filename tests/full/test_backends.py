"""Runs the examples in examples/backends against the real packages, then plants a fault behind each back end."""

import copy
import runpy

import pytest
import torch

import opvet


@pytest.fixture
def example(root, capsys):
    """Runs one, and returns its variables."""

    def run(name):
        variables = runpy.run_path(str(root / "examples" / "backends" / f"{name}.py"))
        assert "PASS" in capsys.readouterr().out
        return variables

    return run


def failure(*args, **options):
    with pytest.raises(opvet.Failure) as caught:
        opvet.check(*args, **options)
    assert caught.value.report.verdict == "fail"
    return caught.value.report


def test_xnnpack_float(example):
    ran = example("xnnpack_float")
    changed = copy.deepcopy(ran["model"])
    changed[1].eps = 1e-3
    stages = ran["stages"] | {"eager": changed, "exported": torch.export.export(changed, (ran["x"],)).module()}
    assert failure(stages, changed, examples=ran["x"]).stage == "lowered"


def test_xnnpack_quantized(example):
    ran = example("xnnpack_quantized")

    def swapped_inputs(x):
        return ran["forward"].execute([x[:, [1, 0, *range(2, 32)]].contiguous()])

    report = failure(swapped_inputs, ran["quantized"], examples=ran["x"], outputs=ran["one_step"])
    assert report.findings[0].kind == "values"


def test_onnx_runtime(example):
    ran = example("onnx_runtime")
    ran["model"][1].approximate = "tanh"
    assert failure(ran["onnx_runtime"], ran["model"], examples=ran["x"].numpy()).findings[0].kind == "values"


def test_torch_compile(example):
    ran = example("torch_compile")

    def larger_epsilon(x, weight):
        return torch.nn.functional.rms_norm(x, weight.shape, weight, eps=1e-4)

    report = failure(ran["compiled"], larger_epsilon, examples=ran["examples"], assume=["contiguous"], grad=True)
    assert {finding.subject for finding in report.findings} >= {"output 0", "grad of x"}


def test_tvm_get_valid_counts(example):
    ran = example("tvm_get_valid_counts")

    def keeps_ties(sample, score_threshold, **indices):
        """The float32 just below 0.5 turns `>` into `>=`."""
        return ran["get_valid_counts"](sample, score_threshold=score_threshold - 2**-25, **indices)

    report = failure(
        opvet.Builder(keeps_ties),
        ran["reference"],
        "data: 2 40 6 -> count: int32[2], rows: 2 40 6, indices: int32[2 40]",
        params={"score_threshold": [0.5], "id_index": [-1], "score_index": [1]},
        assume=["contiguous", "aligned:64"],
        out=True,
    )
    assert report.findings[0].kind == "values"
