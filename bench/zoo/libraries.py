"""Stock operations that `check` refuses because they are wrong, each shown on a minimal input without opvet."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import torch
import torch.nn.functional as F


class Demonstration(NamedTuple):
    refused: tuple[str, ...]  # "name, dtype" in the zoo.
    cause: str
    compute: Callable[[], object]
    right: float


def half(*values: float) -> torch.Tensor:
    return torch.tensor(values, dtype=torch.float16)


def attend_with_a_nan_query() -> torch.Tensor:
    ones = torch.ones(1, 1, 2, 1)
    return F.scaled_dot_product_attention(torch.full((1, 1, 1, 1), math.nan), ones, ones)


DEMONSTRATIONS = [
    Demonstration(
        ("torch median, float32", "torch median, bfloat16"),
        "the median of [5, 5] with stride 0 reads the element behind it",
        lambda: torch.tensor([5.0, 1.0])[:1].expand(1, 2).median(-1).values,
        5,
    ),
    Demonstration(
        (),
        "fused attention turns a NaN query into zeros",
        attend_with_a_nan_query,
        math.nan,
    ),
    Demonstration(
        ("torch tanhshrink, float16", "torch tanhshrink, bfloat16"),
        "tanhshrink(1/32) subtracts after rounding",
        lambda: F.tanhshrink(half(1 / 32)),
        1 / 32 - math.tanh(1 / 32),
    ),
    Demonstration(
        ("torch i0e, bfloat16",),
        "i0e(-0.116) sums its series in bfloat16, outside the vector loop only",
        lambda: torch.special.i0e(torch.tensor([-0.1162109375]).bfloat16()),
        0.8933,
    ),
    Demonstration(
        ("torch normalize, float16",), "normalize([0]): eps rounds to 0", lambda: F.normalize(half(0), dim=0), 0
    ),
    Demonstration(
        ("torch cosine_similarity, float16",),
        "cosine_similarity([0], [0]): eps rounds to 0",
        lambda: F.cosine_similarity(half(0), half(0), dim=0),
        0,
    ),
    Demonstration(
        ("torch mse_loss, float16",),
        "mse_loss([300, 0], [0, 0]) overflows in a square",
        lambda: F.mse_loss(half(300, 0), half(0, 0)),
        45000,
    ),
    Demonstration(
        ("torch cross_entropy, float16",),
        "the mean of 1000 cross entropies of 100 overflows in their sum",
        lambda: F.cross_entropy(half(0, 100).repeat(1000, 1), torch.zeros(1000, dtype=torch.int64)),
        100,
    ),
    Demonstration(
        ("numpy round, float16",),
        "np.round(10000, 1) overflows in multiplying by 10",
        lambda: np.round(np.array([10000], np.float16), 1)[0],
        10000,
    ),
    Demonstration(
        ("numpy sinc, float16",),
        "np.sinc(30000) overflows in multiplying by pi",
        lambda: np.sinc(np.array([30000], np.float16))[0],
        0,
    ),
]

SHOWN_WRONG = {name for demonstration in DEMONSTRATIONS for name in demonstration.refused}


def main() -> None:
    for _, cause, compute, right in DEMONSTRATIONS:
        with np.errstate(all="ignore"):
            got = float(compute())
        is_right = math.isnan(got) if math.isnan(right) else math.isclose(got, right, rel_tol=2**-7)
        print(f"{'MENDED' if is_right else 'wrong':8}{cause}: {got:.5g}, not {right:.5g}")
