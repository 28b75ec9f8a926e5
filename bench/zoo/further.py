"""A first batch of stock operations, which were written after the rule. Each is its own reference, in float64."""

import numpy as np
import scipy.special
import torch
import torch.nn.functional as F
from specimen import BF16, F16, F32, FLOATS, Zoo
from torch import Tensor

from opvet import Index, Range, Within

NUMPY = Zoo()
TORCH = Zoo(framework="torch")
UNARY, BINARY, ROWS, REDUCE = "n -> n", "n, n -> n", "m n -> m n", "m n -> m"
LOSS, SIGNAL, IMAGE, SQUARE = "m n, m n -> []", "b c l -> ?", "1 c h w -> ?", "n n -> ?"
WIDE = (*F32, *BF16)
POSITIVE = {"x": Range(0, None, nonzero=True)}
LABELS = {"args": {"y": Index("n")}}
PIXELS = {"sizes": {"c": (1, 17), "h": (4, 70), "w": (4, 70)}}
SAMPLES = {"sizes": {"b": (1, 3), "c": (1, 17), "l": (4, 1100)}}
SMALL = {"sizes": {"n": (1, 33)}}


def definite(a: Tensor) -> Tensor:
    return a @ a.T + torch.eye(len(a), dtype=a.dtype)


def causal_attention(q: Tensor, k: Tensor, v: Tensor) -> Tensor:
    return F.scaled_dot_product_attention(q, k, v, is_causal=True)


def quantize(x: Tensor) -> Tensor:
    return (x / (x.abs().amax(-1, keepdim=True).clamp(min=1e-4) / 127)).round().clamp(-127, 127).to(torch.int8)


TORCH.stock(UNARY, FLOATS, mish=F.mish, elu=F.elu, hardswish=F.hardswish, logsigmoid=F.logsigmoid)
TORCH.stock(UNARY, FLOATS, tanh_gelu=lambda x: F.gelu(x, approximate="tanh"), tanhshrink=F.tanhshrink)
TORCH.stock(UNARY, FLOATS, erfinv=torch.erfinv, lgamma=torch.lgamma, digamma=torch.digamma, sinc=torch.sinc)
TORCH.stock(UNARY, WIDE, tan=torch.tan, asinh=torch.asinh, logit=torch.logit, i0e=torch.special.i0e, frac=torch.frac)
TORCH.stock(BINARY, FLOATS, atan2=torch.atan2, pow=torch.pow, remainder=torch.remainder, xlogy=torch.xlogy)
TORCH.stock(BINARY, WIDE, hypot=torch.hypot, floor_divide=torch.floor_divide)
TORCH.stock("n, n, n -> n", FLOATS, addcdiv=torch.addcdiv)
TORCH.stock(ROWS, FLOATS, normalize=F.normalize, rms_norm=lambda x: F.rms_norm(x, x.shape[1:], eps=1e-6))
TORCH.stock(ROWS, WIDE, cumprod=lambda x: x.cumprod(-1), logcumsumexp=lambda x: x.logcumsumexp(-1))
TORCH.stock("m n -> ?", WIDE, sort=lambda x: x.sort(stable=True), cummax=lambda x: x.cummax(-1))
TORCH.stock("m n -> q: int8[m n]", WIDE, {"outputs": {"q": Within(steps=1)}}, quantize=quantize)
TORCH.stock(REDUCE, WIDE, std=lambda x: x.std(-1), prod=lambda x: x.prod(-1), median=lambda x: x.median(-1).values)
TORCH.stock(REDUCE, FLOATS, norm=lambda x: x.norm(dim=-1))
TORCH.stock("m n, m n -> m", FLOATS, cosine_similarity=F.cosine_similarity)
TORCH.stock(LOSS, FLOATS, mse_loss=F.mse_loss, smooth_l1_loss=F.smooth_l1_loss)
TORCH.stock(LOSS, WIDE, bce_with_logits=F.binary_cross_entropy_with_logits)
TORCH.stock("m n, y: int64[m] -> []", FLOATS, LABELS, cross_entropy=F.cross_entropy)
TORCH.stock(SIGNAL, FLOATS, SAMPLES, group_norm=lambda x: F.group_norm(x, 1), instance_norm=F.instance_norm)
TORCH.stock(SIGNAL, WIDE, SAMPLES, batch_norm=lambda x: F.batch_norm(x, None, None, training=True))
TORCH.stock(IMAGE, WIDE, PIXELS, avg_pool2d=lambda x: F.avg_pool2d(x, 3, 2), max_pool2d=lambda x: F.max_pool2d(x, 2))
TORCH.stock(IMAGE, WIDE, PIXELS, adaptive_avg_pool2d=lambda x: F.adaptive_avg_pool2d(x, (3, 1)))
TORCH.stock(IMAGE, WIDE, PIXELS, bilinear=lambda x: F.interpolate(x, (9, 13), mode="bilinear"))
TORCH.stock(IMAGE, WIDE, PIXELS, bicubic=lambda x: F.interpolate(x, (9, 13), mode="bicubic"))
TORCH.stock("1 c h w, 4 c 3 3, 4 -> ?", WIDE, PIXELS, conv2d=F.conv2d)
TORCH.stock("b c l, c 2 3 -> ?", WIDE, SAMPLES, conv_transpose1d=lambda x, w: F.conv_transpose1d(x, w, stride=2))
TORCH.stock("t d, t d, t d -> t d", FLOATS, {"sizes": {"t": (0, 300)}}, causal_attention=causal_attention)
TORCH.stock("n, m k, k n -> m n", FLOATS, addmm=torch.addmm)
TORCH.stock("m k, n k -> m n", F32, cdist=torch.cdist)
TORCH.stock("m n -> ?", F32, fft=torch.fft.fft, rfft2=torch.fft.rfft2)
TORCH.stock(SQUARE, F32, SMALL, cholesky=lambda a: torch.linalg.cholesky(definite(a)), svdvals=torch.linalg.svdvals)
TORCH.stock(SQUARE, F32, SMALL, det=torch.linalg.det, inv=torch.linalg.inv, matrix_exp=torch.linalg.matrix_exp)
TORCH.stock(UNARY, F32, fake_quantize=lambda x: torch.fake_quantize_per_tensor_affine(x, 0.05, 3, -128, 127))
GRADIENTS = {"grad": True}
TORCH.stock(UNARY, WIDE, GRADIENTS, gelu_gradient=F.gelu, tanh_gradient=torch.tanh)
TORCH.stock(ROWS, WIDE, GRADIENTS, softmax_gradient=lambda x: x.softmax(-1))
TORCH.stock("m n, n, n -> m n", WIDE, GRADIENTS, layer_norm_gradient=lambda x, w, b: F.layer_norm(x, w.shape, w, b))
TORCH.stock("m k, n k -> m n", WIDE, GRADIENTS, linear_gradient=F.linear)
TORCH.stock("m n, y: int64[m] -> []", WIDE, GRADIENTS | LABELS, cross_entropy_gradient=F.cross_entropy)

NUMPY.stock(UNARY, (*F32, *F16), cbrt=np.cbrt, arctanh=np.arctanh, sinh=np.sinh, round=lambda x: np.round(x, 1))
NUMPY.stock("x: n -> n", F32, {"args": POSITIVE}, gammaln=scipy.special.gammaln, j0=scipy.special.j0)
NUMPY.stock(REDUCE, F32, std=lambda x: x.std(-1), median=lambda x: np.median(x, -1), trapezoid=np.trapezoid)
NUMPY.stock(REDUCE, F32, quantile=lambda x: np.quantile(x, 0.3, -1), nanmean=lambda x: np.nanmean(x, -1))
NUMPY.stock("m n -> ?", F32, {"sizes": {"m": (1, 70)}}, corrcoef=lambda x: np.corrcoef(x, dtype=x.dtype), diff=np.diff)
NUMPY.stock("n, k -> ?", F32, {"sizes": {"k": (1, 300)}}, convolve=np.convolve)
NUMPY.stock("n n, n -> n", F32, SMALL, solve=np.linalg.solve)
NUMPY.stock(SQUARE, F32, SMALL, eigvalsh=np.linalg.eigvalsh)

ZOO = TORCH + NUMPY
