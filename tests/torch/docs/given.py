"""The names that the manual's Python examples use without defining them."""

import time
from types import SimpleNamespace

import torch

import opvet

torch = SimpleNamespace(**vars(torch) | {"compile": lambda model: model})  # The full suite runs the real compiler.

actual = expected = opvet.make_tensor((3, 5), "float32")
x = opvet.make_tensor((4, 8), "float32", low=-2, high=2, framework="torch")


class MyModel(torch.nn.Module):
    def __init__(self):
        super().__init__()
        torch.manual_seed(0)
        self.layer = torch.nn.Linear(8, 8)

    def forward(self, ids, mask=None):
        return torch.tanh(self.layer(ids) if mask is None else self.layer.bias * (ids * mask).unsqueeze(-1))


kernel = model = MyModel().eval()
ids, mask = torch.randint(9, (2, 5)), torch.tensor([[1, 1, 1, 0, 0]] * 2)
exported = torch.export.export(model, (x,))


def new_softmax(x):
    return x.softmax(-1)


def old_softmax(x):
    time.sleep(0.002)
    return new_softmax(x)


def has_licence():
    return True
