import torch

import opvet


def kinds(old, new, **options):
    report = opvet.compare_speed(old, new, budget=0.002, **options)
    return {finding.kind for finding in report.findings} - {"slower", "unresolved"}


def test_torch_results_are_compared():
    x = torch.linspace(-3, 3, 64, dtype=torch.bfloat16, requires_grad=True)
    assert not kinds(torch.nn.functional.silu, lambda x: x * x.sigmoid(), args=(x,))
    assert kinds(torch.nn.functional.silu, torch.relu, args=(x,)) == {"values"}


def test_torch_outputs_are_poisoned():
    x, out = torch.ones(8), torch.full((8,), 2.0)
    assert kinds(lambda: torch.add(x, x, out=out), lambda: out, outputs=(out,)) == {"values"}
