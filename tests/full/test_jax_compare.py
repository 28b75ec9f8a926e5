import jax.numpy as jnp
import pytest

import opvet


@pytest.mark.parametrize("dtype", ["bool", "int32", "float32", "bfloat16", "complex64", "float8_e4m3fn", "e2m1"])
def test_jax_arrays(dtype):
    values = opvet.make_tensor((5, 7), dtype)
    assert opvet.compare({"y": jnp.asarray(values).T}, {"y": values.T}, bitwise=True)
    assert opvet.compare(jnp.zeros_like(jnp.asarray(values)), values).findings[0].pattern == "zeros"


def test_jax_dtypes():
    assert opvet.make_tensor(3, jnp.bfloat16).dtype == jnp.bfloat16
