"""Vets ONNX Runtime on a model that is exported with a dynamic batch size."""

import onnxruntime
import torch
from torch import nn

import opvet

torch.manual_seed(0)
model = nn.Sequential(nn.Linear(32, 64), nn.GELU(), nn.LayerNorm(64), nn.Linear(64, 10), nn.Softmax(-1)).eval()
x = torch.randn(4, 32)

exported = torch.onnx.export(model, (x,), input_names=["x"], dynamic_shapes=[{0: "batch"}], verbose=False)
session = onnxruntime.InferenceSession(exported.model_proto.SerializeToString())


def onnx_runtime(x):
    return session.run(None, {"x": x})


print(opvet.check(onnx_runtime, model, examples=(x.numpy(),), dynamic={0: {0: "batch"}}))
