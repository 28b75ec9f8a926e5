import concurrent.futures
import subprocess
import sys

import pytest
import torch

import opvet


def softmax(x):
    return torch.softmax(x, -1)


def kinds(kernel, reference, **options):
    with pytest.raises(opvet.Failure) as caught:
        opvet.check(kernel, reference, "m n -> m n", device="cuda", **options)
    return [finding.kind for finding in caught.value.report.findings]


@pytest.mark.parametrize("reference_device", ["cpu", "cuda"])
def test_pytorch_passes(reference_device):
    options = dict(device="cuda", dtypes=["float32", "bfloat16"], reference_device=reference_device)
    report = opvet.check(softmax, softmax, "m n -> m n", **options)
    assert report.side_stream_runs > 0
    assert report.sizes_not_reached == {}


def test_launch_on_the_default_stream_is_caught():
    def on_default_stream(x, y):
        with torch.cuda.stream(torch.cuda.default_stream()):
            torch.neg(x, out=y)

    assert kinds(on_default_stream, torch.neg, out=True) == ["stream"]


def test_unwritten_tail_is_caught():
    assert kinds(lambda x, y: y[:, :64].copy_(-x[:, :64]), torch.neg, out=True) == ["unwritten"]


def test_sticky_error_ends_the_check_with_its_case():
    program = """if True:
        import opvet, torch
        opvet.check(lambda x: x[torch.tensor([1 << 40], device="cuda")], lambda x: x, "n -> n", device="cuda")"""
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, timeout=120)
    assert "the kernel ended in cudaErrorAssert" in done.stderr
    assert "OPVET_CASE=" in done.stderr


def test_events_see_a_slowdown():
    x = torch.randn(1 << 24, device="cuda")
    assert opvet.compare_speed(torch.neg, lambda x: -(x + 0), args=(x,), device="cuda").verdict == "fail"
    assert opvet.compare_speed(lambda x: -(x + 0), torch.neg, args=(x,), device="cuda").verdict == "pass"


def test_get_valid_counts_gets_its_four_verdicts_20_times_of_20(build):
    def run(seed):
        command = ["env", f"OPVET_SEED={seed}", build / "examples/get_valid_counts/vet_get_valid_counts_cuda"]
        return subprocess.run(command, capture_output=True, text=True, timeout=240)

    with concurrent.futures.ThreadPoolExecutor(4) as pool:
        failed = [done.stdout + done.stderr for done in pool.map(run, range(20)) if done.returncode != 0]
    assert not failed, f"{len(failed)} of 20 runs went wrong. The first:\n{failed[0]}"
