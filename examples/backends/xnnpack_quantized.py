"""Vets an int8 XNNPACK delegate against the quantized model that it was lowered from, to one quantization step."""

import torch
from executorch.backends.xnnpack.partition.xnnpack_partitioner import XnnpackPartitioner
from executorch.backends.xnnpack.quantizer.xnnpack_quantizer import XNNPACKQuantizer, get_symmetric_quantization_config
from executorch.exir import to_edge_transform_and_lower
from executorch.runtime import Runtime
from torch import nn
from torchao.quantization.pt2e.quantize_pt2e import convert_pt2e, prepare_pt2e

import opvet

torch.manual_seed(0)
model = nn.Sequential(nn.Linear(32, 64), nn.ReLU(), nn.Linear(64, 10)).eval()
x = torch.randn(8, 32)

quantizer = XNNPACKQuantizer().set_global(get_symmetric_quantization_config())
observed = prepare_pt2e(torch.export.export(model, (x,)).module(), quantizer)
observed(x)
quantized = convert_pt2e(observed)
scale = quantized.graph.output_node().all_input_nodes[0].args[1]  # Of the final dequantization.

edge = to_edge_transform_and_lower(torch.export.export(quantized, (x,)), partitioner=[XnnpackPartitioner()])
assert "executorch_call_delegate" in edge.exported_program().graph_module.code
program = Runtime.get().load_program(edge.to_executorch().buffer)
forward = program.load_method("forward")

one_step = opvet.Within(steps=1, scale=scale)
print(opvet.check(lambda x: forward.execute([x]), quantized, examples=(x,), outputs=one_step, name="int8"))
