"""`check` with modules as references, and with gradients."""

import copy

import pytest
import torch
from torch import nn
from torch.nn import functional

import opvet

DTYPES = pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16], ids=str)


@pytest.fixture(autouse=True)
def _seeded_on_one_thread():
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    torch.manual_seed(0)
    yield
    torch.set_num_threads(threads)


def failure(*args, **options):
    with pytest.raises(opvet.Failure) as caught:
        opvet.check(*args, **options)
    return caught.value.report


class Apply(nn.Module):
    def __init__(self, function):
        super().__init__()
        self.function = function

    def forward(self, x):
        return self.function(x)


def mlp():
    return nn.Sequential(nn.Linear(32, 64), nn.GELU(), nn.Linear(64, 64), nn.ReLU(), nn.Linear(64, 10)), (4, 32)


def cnn():
    norm = nn.BatchNorm2d(8)
    norm.running_mean.normal_()
    norm.running_var.uniform_(0.5, 2)
    layers = [nn.Conv2d(3, 8, 3), norm, nn.ReLU(), nn.MaxPool2d(2), nn.Flatten(), nn.Linear(8 * 5 * 5, 10)]
    return nn.Sequential(*layers), (2, 3, 12, 12)


def transformer():
    return nn.TransformerEncoderLayer(32, 4, 64, batch_first=True), (2, 9, 32)


def embedding():
    layers = [nn.Embedding(50, 32), nn.LayerNorm(32), nn.Linear(32, 64), nn.SiLU(), nn.Linear(64, 50)]
    return nn.Sequential(*layers), None


def pinned(make):
    """The model with a cast to float32 before its last layer, which then cannot run in float64."""
    model, shape = make()
    return nn.Sequential(*model[:-1], Apply(torch.Tensor.float), model[-1]), shape


def prepared(made, dtype=torch.float32):
    model, shape = made
    return model.eval().to(dtype), torch.randn(shape).to(dtype) if shape else torch.randint(50, (2, 9))


def reordered(model):
    """An honest back end: each linear layer sums its products in two halves."""

    def halves(layer, inputs, _):
        parts = zip(inputs[0].float().chunk(2, -1), layer.weight.float().chunk(2, -1), strict=True)
        return (sum(functional.linear(x, weight) for x, weight in parts) + layer.bias).to(layer.weight.dtype)

    model = copy.deepcopy(model)
    for layer in model.modules():
        if isinstance(layer, nn.Linear):
            layer.register_forward_hook(halves)
    return model


def without_last_input(model):
    """A faulty back end: the last linear layer drops the tail of its sum."""
    model = copy.deepcopy(model)
    [layer for layer in model.modules() if isinstance(layer, nn.Linear)][-1].weight.data[:, -1] = 0
    return model


@DTYPES
@pytest.mark.parametrize("make", [mlp, cnn, transformer, embedding])
def test_honest_back_ends_pass_and_a_dropped_tail_is_caught(make, dtype):
    model, x = prepared(make(), dtype)
    stages = {"eager": model, "reordered": reordered(model), "faulty": without_last_input(model)}
    report = failure(stages, model, examples=(x,))
    assert (report.verdict, report.stage, report.findings[0].kind) == ("fail", "faulty", "values")


@pytest.mark.parametrize("make", [mlp, embedding])
def test_a_module_that_cannot_run_in_float64(make):
    model, x = prepared(pinned(make))
    with pytest.raises(RuntimeError):
        copy.deepcopy(model).double()(x)
    faulty = copy.deepcopy(model)
    faulty[-1].bias.data[3] += 1e-3
    report = failure({"reordered": reordered(model), "faulty": faulty}, model, examples=x)
    assert (report.verdict, report.stage) == ("fail", "faulty")


def test_subtle_faults_are_caught_in_float32():
    model, x = prepared(mlp())
    faulty = copy.deepcopy(model)
    faulty[1].approximate = "tanh"
    assert failure(faulty, model, examples=x).findings[0].kind == "values"
    model, x = prepared(cnn())
    faulty = copy.deepcopy(model)
    faulty[1].eps = 1e-3
    assert failure(faulty, model, examples=x).findings[0].kind == "values"


def test_the_module_is_left_as_it_was():
    model, x = prepared(cnn())
    model.train()
    before = copy.deepcopy(model)
    opvet.check(copy.deepcopy(model), model, examples=x)
    assert model.training
    torch.testing.assert_close(model.state_dict(), before.state_dict(), rtol=0, atol=0)


def test_dropout_in_training_mode_is_named():
    model, x = prepared(transformer())
    kernel = copy.deepcopy(model)
    for options in (dict(examples=x), dict(signature="b 9 32 -> b 9 32")):
        with pytest.raises(ValueError, match=r"training mode; call \.eval"):
            opvet.check(kernel, model.train(), **options)
    assert failure(kernel.train(), model.eval(), examples=x).findings[0].kind == "nondeterministic"


class Heads(nn.Module):
    def __init__(self):
        super().__init__()
        self.layer = nn.Linear(16, 8)

    def forward(self, x, mask=None):
        hidden = self.layer(x if mask is None else x * mask)
        return {"scores": hidden.float().softmax(-1), "best": hidden.argmax(-1), "extra": (hidden, None)}


@DTYPES
def test_a_module_that_returns_a_dict(dtype):
    model, x = prepared((Heads(), (5, 16)), dtype)
    examples = {"x": x, "mask": torch.rand(5, 16) > 0.3}

    def as_tuple(x, mask, scale=1):
        result = model(x, mask)
        return result["scores"], result["best"], result["extra"][0] * scale

    opvet.check({"dict": model, "tuple": as_tuple}, model, examples=examples)
    report = failure(lambda x, mask: as_tuple(x, mask, 1.25), model, examples=examples)
    assert [finding.subject for finding in report.findings] == ["extra_0"]


def test_a_module_that_returns_nested_tuples():
    model, x = prepared((nn.LSTM(6, 8, batch_first=True), (2, 5, 6)))
    opvet.check(model, model, examples=x)

    def swapped(x):
        y, (hidden, cell) = model(x)
        return y, cell, hidden

    assert {finding.subject for finding in failure(swapped, model, examples=x).findings} == {"output 1", "output 2"}


@DTYPES
def test_a_module_with_a_signature(dtype):
    model, _ = prepared(mlp(), dtype)
    report = opvet.check(reordered(model), model, "b 32 -> b 10", sizes={"b": (0, 300)})
    assert str(dtype).removeprefix("torch.") in str(report)


def test_a_dynamic_batch():
    model, x = prepared(mlp())
    options = dict(examples=x, dynamic={"input": {0: "batch"}}, sizes={"batch": (1, 70)})
    opvet.check(model, model, **options)
    report = failure(lambda x: model(x[torch.arange(len(x)) % 64]), model, **options)
    assert report.findings[0].kind == "values"


def test_a_method_of_a_module_or_an_exported_one():
    model, x = prepared(mlp())
    for reference in (model.forward, torch.export.export(model, (x,)).module()):
        stages = {"honest": reordered(model), "faulty": without_last_input(model)}
        assert failure(stages, reference, examples=x).stage == "faulty"


def test_a_builder_serves_several_dtypes():
    model, x = prepared(mlp())
    builder = opvet.Builder(lambda sample: copy.deepcopy(model).to(sample.dtype))
    assert "bfloat16" in str(opvet.check(builder, model, examples=x, dtypes=["float32", "bfloat16"]))


def test_numpy_examples_reach_the_kernel_as_numpy():
    model, x = prepared((nn.Linear(6, 3), (4, 6)))
    weight, bias = model.weight.detach().numpy(), model.bias.detach().numpy()
    assert opvet.check(lambda x: x.dot(weight.T) + bias, model, examples=x.numpy()).verdict == "pass"


def test_a_module_that_works_in_place_or_keeps_plain_tensors():
    class Mixer(nn.Module):
        def __init__(self):
            super().__init__()
            self.gain = nn.Parameter(torch.randn(6, 3))
            self.matrix = self.gain * 2

        def forward(self, x):
            return x.mul_(3) @ self.matrix

    model, x = prepared((Mixer(), (4, 6)))
    original = x.clone()
    opvet.check(lambda x: model(x.clone()), model, examples=x)
    assert torch.equal(x, original)


def test_torch_compile_never_falls_back_to_eager_code():
    compiled_calls = []

    def backend(graph, _):
        return lambda *inputs: compiled_calls.append(1) or graph(*inputs)

    compiled = torch.compile(lambda x: x.tanh(), backend=backend, dynamic=False)
    returned = []
    with torch._dynamo.config.patch(recompile_limit=1):
        report = opvet.check(
            lambda x: returned.append(compiled(x)) or returned[-1],
            torch.tanh,
            "m 3 -> m 3",
            framework="torch",
            sizes={"m": [2, 5, 9]},
        )
        assert torch._dynamo.config.recompile_limit == 1
    assert len(compiled_calls) == len(returned)
    assert "layouts that the kernel declined" in str(report)


def softplus_with(backward):
    class Softplus(torch.autograd.Function):
        @staticmethod
        def forward(context, x):
            context.save_for_backward(x)
            return functional.softplus(x)

        @staticmethod
        def backward(context, dy):
            return backward(*context.saved_tensors, dy)

    return Softplus.apply


SMALL = {"m": (0, 40), "n": (0, 70)}


@DTYPES
@pytest.mark.parametrize(
    ("op", "signature"),
    [
        (lambda x: x.softmax(-1), "m n -> m n"),
        (lambda x, w: functional.layer_norm(x, w.shape, w), "m n, n -> m n"),
        (lambda x: (x.tanh(), x.argmax(-1)), "m n -> m n, int64[m]"),
    ],
    ids=["softmax", "layer_norm", "two outputs"],
)
def test_right_gradients_pass(op, signature, dtype):
    assert opvet.check(op, op, signature, dtypes=[dtype], sizes=SMALL, grad=True).verdict == "pass"


@pytest.mark.parametrize(
    "backward",
    [lambda x, dy: dy * (x > 0), lambda x, dy: x.sigmoid(), lambda x, dy: dy * x.sigmoid() * 1.001],
    ids=["relu's", "ignores the cotangent", "scaled"],
)
def test_a_wrong_backward_fails_on_the_gradient_alone(backward):
    report = failure(softplus_with(backward), functional.softplus, "x: m n -> m n", sizes=SMALL, grad=True)
    assert {(finding.kind, finding.subject) for finding in report.findings} == {("values", "grad of x")}


def test_a_right_custom_backward_passes():
    kernel = softplus_with(lambda x, dy: dy * x.sigmoid())
    assert opvet.check(kernel, functional.softplus, "m n -> m n", sizes=SMALL, grad=True).verdict == "pass"


def test_a_kernel_without_a_gradient_fails():
    report = failure(lambda x: x.detach().tanh(), torch.tanh, examples=torch.randn(3, 4), grad=True)
    assert "no output has a gradient" in report.findings[0].message


def test_gradients_of_a_model_from_a_builder():
    model, x = prepared(mlp())
    built = []
    opvet.check(opvet.Builder(lambda x: built.append(x.shape) or reordered(model)), model, examples=x, grad=True)
    assert built == [x.shape]
    report = failure(lambda x: model(x * 0.5 + x.detach() * 0.5), model, examples=x, grad=True)
    assert [finding.subject for finding in report.findings] == ["grad of input"]
