"""Faulty PyTorch kernels written after the rule had been widened for stock operations, to show what that cost."""

import torch
import torch.nn.functional as F
from further import BINARY, LABELS, REDUCE, ROWS, UNARY, WIDE
from specimen import BF16, F16, F32, FLOATS, HALVES, Function, Zoo
from torch import Tensor

ZOO = Zoo(framework="torch")
MATMUL, ATTENTION = "m k, k n -> m n", "t d, t d, t d -> t d"
AFFINE = "m n, n, n -> m n"


def plant(signature: str, dtypes: tuple[str, ...], reference: Function, options: dict | None = None, **kernels) -> None:
    """Each kernel computes in float32, and its result is rounded once."""
    for name, kernel in kernels.items():

        def rounded(x: Tensor, *others: Tensor, kernel: Function = kernel) -> Tensor:
            return kernel(*(t.float() if t.is_floating_point() else t for t in (x, *others))).to(x.dtype)

        rounded.__name__ = name
        ZOO.faulty("formula", "values", reference, signature, dtypes, **options or {})(rounded)


def layer_norm(x: Tensor, w: Tensor, b: Tensor, eps: float = 1e-5) -> Tensor:
    return F.layer_norm(x, w.shape, w, b, eps)


def raw_moments(x: Tensor, w: Tensor, b: Tensor) -> Tensor:
    mean = x.mean(-1, keepdim=True)
    return (x - mean) * (x.square().mean(-1, keepdim=True) - mean * mean + 1e-5).rsqrt() * w + b


def attend(q: Tensor, k: Tensor, v: Tensor, mask: float = -torch.inf, lead: int = 0, scale: float = 1) -> Tensor:
    hidden = torch.ones(len(q), len(k), dtype=torch.bool).triu(1 + lead)
    return (q @ k.T * scale / max(q.shape[1], 1) ** 0.5).masked_fill(hidden, mask).softmax(-1) @ v


def split_k(a: Tensor, b: Tensor) -> Tensor:
    total = torch.zeros(len(a), b.shape[1], dtype=torch.bfloat16)
    for start in range(0, len(b), 128):
        total += (a[:, start : start + 128] @ b[start : start + 128]).bfloat16()
    return total


def chop(x: Tensor) -> Tensor:
    return torch.where(x.isnan(), x, (x.contiguous().view(torch.int32) & -0x10000).view(torch.float32))


def softmax(x: Tensor) -> Tensor:
    return x.softmax(-1)


plant(UNARY, FLOATS, F.silu, silu_clamps_its_gate=lambda x: x * x.clamp(-10, 10).sigmoid())
plant(UNARY, FLOATS, F.gelu, quick_gelu_for_gelu=lambda x: x * (1.702 * x).sigmoid())
plant(UNARY, WIDE, F.elu, elu_by_exp=lambda x: torch.where(x > 0, x, x.exp() - 1))
plant(UNARY, WIDE, F.softplus, softplus_switches_at_2=lambda x: F.softplus(x, threshold=2))
plant(UNARY, F32, F.softplus, softplus_switches_at_10=lambda x: F.softplus(x, threshold=10))
plant(UNARY, F32, torch.sigmoid, sigmoid_in_float16=lambda x: x.sigmoid().half())
plant(UNARY, F32, torch.log, log_adds_eps=lambda x: (x + 1e-12).log())
plant(UNARY, FLOATS, torch.exp, exp_is_high=lambda x: x.exp() * 1.01)
plant(BINARY, BF16, torch.add, add_chops=lambda a, b: chop(a + b))
plant(BINARY, FLOATS, torch.div, divide_adds_eps=lambda a, b: a / (b + 1e-6))
plant(BINARY, F16, lambda a, b: F.gelu(a) * b, geglu_by_tanh=lambda a, b: F.gelu(a, approximate="tanh") * b)
plant(ROWS, FLOATS, softmax, softmax_clamps_its_logits=lambda x: x.clamp(-50, 50).softmax(-1))
plant(ROWS, WIDE, softmax, softmax_drops_small_terms=lambda x: F.threshold(x.softmax(-1), 1e-6, 0))
plant(ROWS, HALVES, softmax, softmax_is_warm=lambda x: (x * 0.95).softmax(-1))
plant(ROWS, WIDE, lambda x: x.log_softmax(-1), log_of_softmax=lambda x: x.softmax(-1).log())
plant(REDUCE, WIDE, lambda x: x.mean(-1), mean_is_low=lambda x: x.sum(-1) / (x.shape[1] + (x.shape[1] > 16)))
plant(REDUCE, BF16, lambda x: x.sum(-1), sum_chops=lambda x: chop(x.sum(-1)))
plant(AFFINE, FLOATS, layer_norm, layer_norm_with_eps_of_1e_6=lambda *inputs: layer_norm(*inputs, eps=1e-6))
plant(AFFINE, FLOATS, layer_norm, affine_layer_norm_from_raw_moments=raw_moments)
plant(MATMUL, BF16, torch.matmul, split_k_sums_in_bfloat16=split_k, matmul_chops=lambda a, b: chop(a @ b))
plant(MATMUL, F16, torch.matmul, matmul_through_bfloat16=lambda a, b: a.bfloat16().float() @ b.bfloat16().float())
plant(MATMUL, HALVES, torch.matmul, matmul_drops_a_last_term=lambda a, b: a[:, :1024] @ b[:1024])
SHORT = {"sizes": {"t": (1, 130), "d": (1, 130)}}
plant(ATTENTION, WIDE, attend, SHORT, attention_masks_with_minus_1e4=lambda *qkv: attend(*qkv, mask=-1e4))
plant(ATTENTION, BF16, attend, SHORT, long_attention_peeks=lambda q, k, v: attend(q, k, v, lead=int(len(q) > 64)))
plant(ATTENTION, HALVES, attend, SHORT, attention_is_sharp=lambda *qkv: attend(*qkv, scale=1.1))
plant(
    "m n, y: int64[m] -> []",
    WIDE,
    F.cross_entropy,
    LABELS,
    loss_adds_eps=lambda x, y: F.nll_loss((x.softmax(-1) + 1e-8).log(), y),
)
