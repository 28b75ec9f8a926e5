"""Kernels of NumPy, SciPy and PyTorch, mostly against another library's formula, and short unfused chains."""

import math
from collections.abc import Callable

import numpy as np
import references as ref
import scipy.linalg.blas
import scipy.special
import torch
import torch.nn.functional as F
from specimen import BF16, F16, F32, F64, FLOATS, HALVES, Function, Zoo
from torch import Tensor

from opvet import Index, OneOf

NUMPY = Zoo()
TORCH = Zoo(framework="torch")
UNARY, BINARY, ROWS, REDUCE, MATMUL = "n -> n", "n, n -> n", "m n -> m n", "m n -> m", "m k, k n -> m n"
ATTENTION = "q d, k d, k d -> q d"


def through_numpy(function: Function) -> Callable[..., Tensor]:
    return lambda *inputs: torch.as_tensor(function(*(x.numpy() for x in inputs)))


def llama_rms_norm(x: Tensor, w: Tensor, eps: float) -> Tensor:
    wide = x.float()
    return (wide * torch.rsqrt(wide.pow(2).mean(-1, keepdim=True) + eps)).to(x.dtype) * w


def fused_attention(q: Tensor, k: Tensor, v: Tensor) -> Tensor:
    return F.scaled_dot_product_attention(q[None, None], k[None, None], v[None, None])[0, 0]


def eager_attention(q: Tensor, k: Tensor, v: Tensor) -> Tensor:
    return torch.softmax(q.float() @ k.float().T / math.sqrt(q.shape[1]), -1).to(q.dtype) @ v


def unfused_layer_norm(x: Tensor) -> Tensor:
    return (x - x.mean(-1, keepdim=True)) / (x.var(-1, keepdim=True, correction=0) + 1e-5).sqrt()


def unfused_softmax(x: Tensor) -> Tensor:
    e = (x - x.amax(-1, keepdim=True)).exp()
    return e / e.sum(-1, keepdim=True)


def rotary(x: Tensor, y: Tensor, angle: Tensor) -> Tensor:
    return x * angle.cos() - y * angle.sin()


add = NUMPY.honest
add("np.add", np.add, None, BINARY, (*F32, *F16, "int64"))
add("np.divide", np.divide, lambda a, b: a * (1 / b), BINARY)
add("np.exp", np.exp, None, UNARY, (*F32, *F16))
add("np.sin", np.sin, None, UNARY)
add("np.tanh", np.tanh, None, UNARY)
add("np.floor_divide", np.floor_divide, None, BINARY, ["int32"])
add("np.logaddexp", np.logaddexp, lambda a, b: np.maximum(a, b) + np.log1p(np.exp(-abs(a - b))), BINARY, (*F32, *F64))
add("np.sum", ref.row_sum, lambda x: np.einsum("ij->i", x), REDUCE, (*F32, *F64))
add("np.sum by columns", lambda x: x.sum(0), None, "m n -> n")
add("np.mean", lambda x: x.mean(-1), lambda x: x.sum(-1) / x.shape[1], REDUCE, (*F32, *F16))
add("np.var", lambda x: x.var(-1), None, REDUCE)
add("np.cumsum", lambda x: x.cumsum(-1), None, ROWS)
add("np.argmax", lambda x: x.argmax(-1), None, REDUCE)
add("np.matmul", np.matmul, lambda a, b: np.einsum("mk,kn->mn", a, b), MATMUL, (*F32, *F64))
add("np.einsum", lambda a, b: np.einsum("mk,kn->mn", a, b), np.matmul, MATMUL)
add("np.linalg.norm", lambda x: np.linalg.norm(x, axis=-1), lambda x: np.hypot.reduce(x, -1, initial=0), REDUCE)
add("np.fft.rfft", np.fft.rfft, None, "m n -> ?")
add("numpy layer norm", ref.layer_norm, None, ROWS)
add("numpy gelu", lambda x: 0.5 * x * (1 + scipy.special.erf(x * 0.5**0.5)), ref.gelu, UNARY)
add("numpy sigmoid", lambda x: 1 / (1 + np.exp(-x)), scipy.special.expit, UNARY)
add("scipy softmax", lambda x: scipy.special.softmax(x, -1), lambda x: np.exp(ref.log_softmax(x)), ROWS, (*F32, *F64))
add("scipy log_softmax", lambda x: scipy.special.log_softmax(x, -1), ref.log_softmax, ROWS)
add("scipy erfc", scipy.special.erfc, lambda x: 2 * scipy.special.ndtr(-x * 2**0.5), UNARY)
add("scipy sgemm", lambda a, b: scipy.linalg.blas.sgemm(1, a, b), np.matmul, MATMUL)

add = TORCH.honest
add("torch.addcmul", torch.addcmul, lambda a, b, c: a + b * c, "n, n, n -> n", FLOATS)
add("torch.lerp", torch.lerp, lambda a, b, w: a * (1 - w) + b * w, "n, n, n -> n", (*F32, *BF16))
add("torch.sigmoid", torch.sigmoid, through_numpy(scipy.special.expit), UNARY, FLOATS)
add("torch gelu", F.gelu, through_numpy(ref.gelu), UNARY, FLOATS)
add("torch silu", F.silu, lambda x: x / (1 + torch.exp(-x)), UNARY, (*F32, *BF16))
add("torch softplus", F.softplus, through_numpy(ref.softplus), UNARY, (*F32, *F16))
add("torch unfused a * b + c", lambda a, b, c: a * b + c, None, "n, n, n -> n", (*F32, *BF16))
add("torch unfused swiglu", lambda a, b: F.silu(a) * b, None, BINARY, HALVES)
add("torch unfused rotary", rotary, None, "n, n, n -> n", (*F32, *BF16))
add("torch.sum", lambda x: x.sum(-1), through_numpy(ref.row_sum), REDUCE, FLOATS)
add("torch.var", lambda x: x.var(-1, correction=0), through_numpy(lambda x: x.var(-1)), REDUCE, (*F32, *BF16))
add("torch.cumsum", lambda x: x.cumsum(-1), None, ROWS, (*F32, *BF16))
add("torch.logsumexp", lambda x: x.logsumexp(-1), None, REDUCE, (*F32, *BF16))
add("torch.softmax", lambda x: x.softmax(-1), through_numpy(ref.softmax), ROWS, FLOATS)
add("torch.log_softmax", lambda x: x.log_softmax(-1), through_numpy(ref.log_softmax), ROWS, (*F32, *BF16))
add("torch layer_norm", lambda x: F.layer_norm(x, x.shape[1:]), through_numpy(ref.layer_norm), ROWS, FLOATS)
add(
    "llama rms norm",
    llama_rms_norm,
    lambda x, w, eps: F.rms_norm(x, w.shape, w, eps),
    "x: m n, w: n, eps: scalar -> m n",
    (*F32, *BF16),
    args={"eps": OneOf(1e-5, 1e-6)},
)
add("torch.matmul", torch.matmul, through_numpy(np.matmul), MATMUL, FLOATS)
add("torch unfused linear, relu", lambda x, w, b: (x @ w.T + b).relu(), None, "m k, n k, n -> m n", (*F32, *BF16))
# It is honest on numbers only: libraries.py shows that it loses NaN.
add("torch fused attention", fused_attention, through_numpy(ref.attention), ATTENTION, (*F32, *BF16), assume=["finite"])
add("torch unfused layer norm", unfused_layer_norm, through_numpy(ref.layer_norm), ROWS, BF16)
add("torch unfused softmax", unfused_softmax, through_numpy(ref.softmax), ROWS, BF16)
add("torch eager attention", eager_attention, through_numpy(ref.attention), ATTENTION, F16)
add("torch embedding", F.embedding, lambda ids, w: w[ids], "ids: int64[t], v d -> t d", BF16, args={"ids": Index("v")})
add(
    "torch conv1d",
    F.conv1d,
    lambda x, w: torch.einsum("nclr,ocr->nol", x.unfold(2, w.shape[2], 1), w),
    "n c l, o c r -> ?",
    sizes={"r": (1, 7), "c": (1, None)},
    where=lambda z: z.l >= z.r,
)

ZOO = NUMPY + TORCH
