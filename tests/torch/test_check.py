import pytest
import torch

import opvet

DTYPES = ["float32", "float16", "bfloat16"]


@pytest.mark.parametrize(
    ("function", "signature"),
    [
        (torch.matmul, "m k, k n -> m n"),
        (lambda x: torch.softmax(x, -1), "m n -> m n"),
        (lambda a, b, c, value: torch.addcdiv(a, b, c, value=value), "m n, m n, m n, scalar -> m n"),
    ],
    ids=["matmul", "softmax", "addcdiv"],
)
def test_stock_operations_pass_with_no_tolerance_given(function, signature):
    assert opvet.check(function, function, signature, dtypes=DTYPES, framework="torch").passed


@pytest.mark.parametrize("dtype", DTYPES)
def test_a_matmul_that_drops_the_last_k_fails(dtype):
    with pytest.raises(opvet.Failure, match=r"\[values\]"):
        opvet.check(
            lambda a, b: a[:, :-1] @ b[:-1],
            torch.matmul,
            "m k, k n -> m n",
            dtypes=[dtype],
            framework="torch",
            sizes=dict.fromkeys("mkn", (2, 70)),
        )


def test_flush_to_zero_is_reported_and_undone():
    def kernel(x):
        torch.set_flush_denormal(True)
        return -x

    with pytest.raises(opvet.Failure, match="flush-to-zero"):
        opvet.check(kernel, torch.neg, "n -> n", framework="torch")
    assert torch.tensor(1e-40) * 1 != 0
