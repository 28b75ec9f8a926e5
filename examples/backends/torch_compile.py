"""Vets the code that torch.compile generates for a fused RMS norm, and for its gradients."""

import torch

import opvet


def rms_norm(x, weight):
    return x * torch.rsqrt(x.square().mean(-1, keepdim=True) + 1e-5) * weight


torch.manual_seed(0)
examples = (torch.randn(5, 67), torch.randn(67))

# Past its limit of recompilations, torch.compile runs eager code without a word; with fullgraph it raises instead.
# Each layout is a recompilation, so they are left out.
compiled = torch.compile(rms_norm, fullgraph=True)
print(opvet.check(compiled, rms_norm, examples=examples, assume=["contiguous"], grad=True))
