"""A second batch of stock operations, written after the rule had been mended for the first."""

import numpy as np
import scipy.signal
import scipy.special
import torch
import torch.nn.functional as F
from further import BINARY, GRADIENTS, IMAGE, LABELS, LOSS, PIXELS, REDUCE, ROWS, SAMPLES, SIGNAL, SMALL, UNARY, WIDE
from specimen import BF16, F16, F32, F64, FLOATS, Zoo
from torch import Tensor

from opvet import Index, Range

NUMPY = Zoo()
TORCH = Zoo(framework="torch")
SHORT = {"sizes": {"t": (1, 130), "d": (1, 130)}}


def mlp(x: Tensor, up: Tensor, down: Tensor) -> Tensor:
    return F.gelu(x @ up) @ down


def manual_attention(q: Tensor, k: Tensor, v: Tensor) -> Tensor:
    return (q @ k.T * q.shape[1] ** -0.5).softmax(-1) @ v


def gru_gate(x: Tensor, h: Tensor, z: Tensor) -> Tensor:
    return (1 - z.sigmoid()) * x.tanh() + z.sigmoid() * h


def adam_step(p: Tensor, m: Tensor, g: Tensor) -> Tensor:
    return p - 1e-2 * (0.9 * m + 0.1 * g) / (g.abs() + 1e-3)


def affine_group_norm(x: Tensor, w: Tensor, b: Tensor) -> Tensor:
    return F.group_norm(x, 1, w, b)


def sample(x: Tensor, grid: Tensor) -> Tensor:
    return F.grid_sample(x, grid, align_corners=False)


def scatter_add(x: Tensor, ids: Tensor, y: Tensor) -> Tensor:
    return x.index_add(0, ids, y)


TORCH.stock(UNARY, FLOATS, selu=F.selu, softsign=F.softsign, hardsigmoid=F.hardsigmoid, rsqrt=torch.rsqrt)
TORCH.stock(UNARY, FLOATS, erfc=torch.erfc, expm1=torch.expm1, acos=torch.acos, cosh=torch.cosh, log10=torch.log10)
TORCH.stock(UNARY, FLOATS, quick_gelu=lambda x: x * (1.702 * x).sigmoid(), cube=lambda x: x**3)
TORCH.stock(UNARY, WIDE, soft_cap=lambda x: 30 * (x / 30).tanh(), sign=torch.sign, entr=torch.special.entr)
TORCH.stock(UNARY, F32, log_ndtr=torch.special.log_ndtr, erfcx=torch.special.erfcx, ndtr=torch.special.ndtr)
TORCH.stock(UNARY, F32, j1=torch.special.bessel_j1, trigamma=lambda x: torch.polygamma(1, x))
TORCH.stock(BINARY, FLOATS, fmod=torch.fmod, logaddexp=torch.logaddexp, copysign=torch.copysign, fmax=torch.fmax)
TORCH.stock(BINARY, WIDE, geglu=lambda a, b: F.gelu(a) * b, scaled_add=lambda a, b: torch.add(a, b, alpha=0.3))
TORCH.stock("n, n, n -> n", WIDE, gru_gate=gru_gate, adam_step=adam_step)
TORCH.stock(ROWS, FLOATS, softmin=lambda x: F.softmin(x, -1), column_softmax=lambda x: x.softmax(0))
TORCH.stock(ROWS, WIDE, standardize=lambda x: (x - x.mean()) / x.std(), renorm=lambda x: x.renorm(2, 0, 1))
TORCH.stock("m n -> ?", WIDE, topk=lambda x: x.topk(2).values, var_mean=lambda x: torch.var_mean(x, -1))
TORCH.stock(REDUCE, FLOATS, mean=lambda x: x.mean(-1), argmin=lambda x: x.argmin(-1), nansum=lambda x: x.nansum(-1))
TORCH.stock(REDUCE, WIDE, norm3=lambda x: x.norm(3, -1), entropy=lambda x: -(x.softmax(-1) * x.log_softmax(-1)).sum(-1))
TORCH.stock(LOSS, WIDE, huber_loss=F.huber_loss, l1_loss=F.l1_loss, poisson_nll_loss=F.poisson_nll_loss)
TORCH.stock(LOSS, WIDE, kl_div=lambda a, b: F.kl_div(a.log_softmax(-1), b.softmax(-1), reduction="sum"))
TORCH.stock("m n, y: int64[m] -> []", WIDE, LABELS, nll_loss=F.nll_loss)
TORCH.stock("m n, y: int64[m] -> []", WIDE, LABELS, smoothed=lambda x, y: F.cross_entropy(x, y, label_smoothing=0.1))
TORCH.stock("m n, m n -> m", WIDE, pairwise_distance=F.pairwise_distance, vecdot=torch.linalg.vecdot)
TORCH.stock("m n, n, n -> m n", FLOATS, affine_layer_norm=lambda x, w, b: F.layer_norm(x, w.shape, w, b))
TORCH.stock("b c l, c, c -> ?", WIDE, SAMPLES, affine_group_norm=affine_group_norm)
TORCH.stock(SIGNAL, WIDE, SAMPLES, lp_pool=lambda x: F.lp_pool1d(x, 2, 3), lrn=lambda x: F.local_response_norm(x, 3))
TORCH.stock(SIGNAL, WIDE, SAMPLES, linear_resize=lambda x: F.interpolate(x, scale_factor=1.7, mode="linear"))
TORCH.stock("b c l, c 1 3 -> ?", FLOATS, SAMPLES, depthwise=lambda x, w: F.conv1d(x, w, groups=len(w), padding=1))
TORCH.stock(IMAGE, WIDE, PIXELS, area_resize=lambda x: F.interpolate(x, (3, 5), mode="area"))
TORCH.stock(IMAGE, WIDE, PIXELS, upsample=lambda x: F.interpolate(x, scale_factor=2, mode="bilinear"))
TORCH.stock("1 c h w, grid: 1 5 7 2 -> ?", F32, PIXELS | {"args": {"grid": Range(-1, 1)}}, grid_sample=sample)
TORCH.stock("b m k, b k n -> b m n", (*F32, *F16), bmm=torch.bmm)
TORCH.stock("t d, d 24, 24 d -> t d", WIDE, SHORT, mlp=mlp)
TORCH.stock("t d, t d, t d -> t d", WIDE, SHORT, manual_attention=manual_attention)
TORCH.stock("v d, ids: int64[t], t d -> v d", F32, {"args": {"ids": Index("v")}}, index_add=scatter_add)
TORCH.stock("m n -> ?", F32, irfft=lambda x: torch.fft.irfft(torch.fft.rfft(x), x.shape[1]))
TORCH.stock("n n -> ?", F32, SMALL, slogdet=torch.linalg.slogdet, qr=torch.linalg.qr, power=lambda a: a.matrix_power(3))
TORCH.stock("n -> n", ["complex64"], complex_exp=torch.exp, complex_square=torch.square)
TORCH.stock("m k, k n -> m n", ["complex64", *F64], complex_matmul=torch.matmul)
TORCH.stock(UNARY, FLOATS, GRADIENTS, silu_gradient=F.silu, sigmoid_gradient=torch.sigmoid)
TORCH.stock(BINARY, WIDE, GRADIENTS, divide_gradient=torch.div)
TORCH.stock(ROWS, WIDE, GRADIENTS, log_softmax_gradient=lambda x: x.log_softmax(-1))
TORCH.stock("m n, n -> m n", WIDE, GRADIENTS, rms_norm_gradient=lambda x, w: F.rms_norm(x, w.shape, w, 1e-6))
TORCH.stock(REDUCE, WIDE, GRADIENTS, amax_gradient=lambda x: x.amax(-1), std_gradient=lambda x: x.std(-1))
TORCH.stock("t d, t d, t d -> t d", BF16, GRADIENTS | SHORT, attention_gradient=F.scaled_dot_product_attention)

NUMPY.stock(UNARY, (*F32, *F16), log2=np.log2, tan=np.tan, sinc=np.sinc, deg2rad=np.deg2rad)
NUMPY.stock(UNARY, F32, log_expit=scipy.special.log_expit, gamma=scipy.special.gamma, i0=np.i0)
NUMPY.stock(UNARY, F32, cubic=lambda x: ((x - 2) * x + 0.5) * x - 3)
NUMPY.stock(BINARY, (*F32, *F16), power=np.power, mod=np.mod, hypot=np.hypot)
NUMPY.stock(REDUCE, F32, logsumexp=lambda x: scipy.special.logsumexp(x, -1), ptp=lambda x: np.ptp(x, -1))
NUMPY.stock("m n -> ?", F32, gradient=lambda x: np.gradient(x, axis=1), argsort=lambda x: x.argsort(kind="stable"))
NUMPY.stock("m k, k n -> m n", F16, matmul=np.matmul)
NUMPY.stock("n, k -> ?", F32, {"sizes": {"n": (1, None), "k": (1, 300)}}, fftconvolve=scipy.signal.fftconvolve)
NUMPY.stock("n n -> ?", F32, SMALL, pinv=np.linalg.pinv)

ZOO = TORCH + NUMPY
