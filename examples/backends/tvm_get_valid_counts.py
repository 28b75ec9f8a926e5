"""Vets TVM's get_valid_counts, which is compiled for each shape and each choice of parameters."""

import numpy as np
import tvm
from tvm import te, topi

import opvet


def get_valid_counts(sample, **params):
    data = te.placeholder(sample.shape, str(sample.dtype))
    outputs = topi.vision.get_valid_counts(data, **params)
    compiled = tvm.compile(te.create_prim_func([data, *outputs]), target="llvm")
    return lambda *arrays: compiled(*map(tvm.runtime.from_dlpack, arrays))


def reference(data, score_threshold, id_index, score_index):
    keep = (data[..., score_index] > score_threshold) & ((id_index < 0) | (data[..., id_index] >= 0))
    order = np.argsort(~keep, axis=1, kind="stable")
    filled = np.take_along_axis(keep, order, axis=1)
    rows = np.take_along_axis(data, order[..., None], axis=1)
    return keep.sum(axis=1), np.where(filled[..., None], rows, -1), np.where(filled, order, -1)


report = opvet.check(
    opvet.Builder(get_valid_counts),
    reference,
    "data: b n w -> count: int32[b], rows: b n w, indices: int32[b n]",
    sizes={"w": (2, 16)},
    params={"score_threshold": [0, 0.5], "id_index": [-1, 0], "score_index": [1]},
    assume=["contiguous", "aligned:64"],
    out=True,
)
print(report)
