"""Textbook formulas in NumPy, for float64 inputs."""

import numpy as np
import scipy.special
from numpy.typing import NDArray

Array = NDArray[np.generic]


def softmax(x: Array) -> Array:
    e = np.exp(x - x.max(-1, keepdims=True))
    return e / e.sum(-1, keepdims=True)


def log_softmax(x: Array) -> Array:
    shifted = x - x.max(-1, keepdims=True)
    return shifted - np.log(np.exp(shifted).sum(-1, keepdims=True))


def layer_norm(x: Array) -> Array:
    centred = x - x.mean(-1, keepdims=True)
    return centred / np.sqrt((centred * centred).mean(-1, keepdims=True) + 1e-5)


def rms_norm(x: Array, w: Array, eps: float = 1e-6) -> Array:
    return x / np.sqrt((x * x).mean(-1, keepdims=True) + eps) * w


def gelu(x: Array) -> Array:
    return x * scipy.special.ndtr(x)


def softplus(x: Array) -> Array:
    return np.logaddexp(0, x)


def attention(q: Array, k: Array, v: Array) -> Array:
    return softmax(q @ k.T / q.shape[1] ** 0.5) @ v


def convolve(x: Array, w: Array) -> Array:
    """[n c h w] with [o c r s], no padding."""
    windows = np.lib.stride_tricks.sliding_window_view(x, w.shape[2:], axis=(2, 3))
    return np.tensordot(windows, w, ((1, 4, 5), (1, 2, 3))).transpose(0, 3, 1, 2)


def row_sum(x: Array) -> Array:
    return x.sum(-1)
