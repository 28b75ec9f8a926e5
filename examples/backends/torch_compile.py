"""Vets the code that torch.compile generates for a fused RMS norm, and for its gradients."""

import torch

import opvet


def rms_norm(x, weight):
    return x * torch.rsqrt(x.square().mean(-1, keepdim=True) + 1e-5) * weight


torch.manual_seed(0)
examples = (torch.randn(5, 67), torch.randn(67))

compiled = torch.compile(rms_norm)
# Each further layout would cost a compilation.
print(opvet.check(compiled, rms_norm, examples=examples, assume=["contiguous"], grad=True))
