"""Follows a model through export and into ExecuTorch's XNNPACK delegate. A failure names the stage that diverges."""

import torch
from executorch.backends.xnnpack.partition.xnnpack_partitioner import XnnpackPartitioner
from executorch.exir import to_edge_transform_and_lower
from executorch.runtime import Runtime
from torch import nn

import opvet

torch.manual_seed(0)
model = nn.Sequential(nn.Conv2d(3, 8, 3), nn.BatchNorm2d(8), nn.ReLU(), nn.Flatten(), nn.Linear(8 * 14 * 14, 10)).eval()
x = torch.randn(2, 3, 16, 16)

exported = torch.export.export(model, (x,))
edge = to_edge_transform_and_lower(exported, partitioner=[XnnpackPartitioner()])
# A partitioner that takes nothing leaves a program that passes without XNNPACK ever running.
assert "executorch_call_delegate" in edge.exported_program().graph_module.code
program = Runtime.get().load_program(edge.to_executorch().buffer)
forward = program.load_method("forward")

stages = {"eager": model, "exported": exported.module(), "lowered": lambda x: forward.execute([x])}
print(opvet.check(stages, model, examples=(x,)))
