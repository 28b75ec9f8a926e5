"""Honest 16-bit kernels that round their intermediate results."""

import pytest
import torch
import torch.nn.functional as F

import opvet

CHAINS = {
    "the logarithm of a rounded sum": (lambda x: x.log_softmax(-1), "m n -> m n", "bfloat16", {}),
    "a rounded mean": (
        lambda x: (x - x.mean(-1, keepdim=True)) / x.std(-1, keepdim=True),
        "m n -> m n",
        "bfloat16",
        {},
    ),
    "terms that cancel": (lambda x, y, a: x * a.cos() - y * a.sin(), "n, n, n -> n", "bfloat16", {}),
    "one minus a rounded gate": (lambda x, z: (1 - z.sigmoid()) * x, "n, n -> n", "bfloat16", {}),
    "a subnormal factor": (torch.sigmoid, "n -> n", "float16", {"grad": True}),
    "a cascade of short sums": (F.nll_loss, "m n, y: int64[m] -> []", "bfloat16", {"args": {"y": opvet.Index("n")}}),
    "rounded scores": (
        lambda q, k, v: (q @ k.T * q.shape[1] ** -0.5).softmax(-1) @ v,
        "t d, t d, t d -> t d",
        "bfloat16",
        {"sizes": {"t": (1, 130), "d": (1, 130)}},
    ),
}


@pytest.mark.parametrize("name", CHAINS)
def test_rounded_intermediates_are_honest(name):
    operation, signature, dtype, options = CHAINS[name]
    assert opvet.check(operation, operation, signature, dtypes=[dtype], framework="torch", **options).passed
