"""The C that the native engine writes, against torch."""

import math
import os
import platform
import shutil
import subprocess
import sys

import graphs
import pytest
import torch
from helpers import needs_compiler
from torch import nn
from torch.nn import functional

from rlcli.engine import cache, compiler, native
from rlcli.engine.fusion import fused
from rlcli.engine.program import Product, Repeat, TorchCall, flattened
from rlcli.engine.trace import trace
from rlcli.nets.memory import Memory

pytestmark = needs_compiler


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


@pytest.fixture(autouse=True)
def widest_vectors(monkeypatch):
    """Most steps here are small. The other files' tests cover the narrower builds that those would get."""
    monkeypatch.setattr(native, "_SMALL_WORK", 0)


def natively(function, inputs, module=None):
    step = native.load(module or nn.Module(), lambda _, given: function(given), inputs)
    return step(inputs)


def statements(function, inputs, module=None, kind=object):
    program = trace(module or nn.Module(), lambda _, given: function(given), inputs)
    return [statement for statement in flattened(fused(program.statements)) if isinstance(statement, kind)]


def with_gradients(functions):
    def step(inputs):
        outputs = {}
        for name, function in functions.items():
            x = inputs["x"].detach().requires_grad_()
            outputs[name] = y = function(x)
            (outputs[f"gradient of {name}"],) = torch.autograd.grad((y * y.detach().sign()).sum(), x)
        return outputs

    return step


@pytest.mark.parametrize("seed", range(60))
def test_a_random_graph_equals_torch(seed):
    graphs.check(seed)


@pytest.mark.skipif(sys.platform != "linux" or not shutil.which("gcc"), reason="needs gcc on Linux")
@pytest.mark.slow
def test_random_graphs_stay_inside_their_buffers():
    def sanitised(*arguments):
        names = "libasan.so", "libstdc++.so"
        runtime = [subprocess.check_output(["gcc", f"-print-file-name={name}"], text=True).strip() for name in names]
        settings = {"CC": "gcc -fsanitize=address", "LD_PRELOAD": " ".join(runtime), "ASAN_OPTIONS": "detect_leaks=0"}
        return subprocess.run([sys.executable, *arguments], env=os.environ | settings, capture_output=True, text=True)

    done = sanitised(graphs.__file__, *map(str, range(100, 125)))
    assert done.returncode == 0, done.stderr
    # The sanitiser does see into a step: this input is shorter than the one traced.
    overrun = "native.load(nn.Module(), lambda _, x: {'y': -x['x']}, {'x': torch.ones(999)})({'x': torch.ones(99)})"
    assert "heap-buffer-overflow" in sanitised("-c", f"from graphs import *; {overrun}").stderr


ELEMENTWISE = {
    name: getattr(torch, name) for name in ("exp", "expm1", "log", "log1p", "sqrt", "rsqrt", "tanh", "erfinv")
}
ELEMENTWISE |= {
    "sigmoid": torch.sigmoid,
    "reciprocal": torch.reciprocal,
    "cube": lambda x: x**3,
    "power": lambda x: x**1.7,
}
ELEMENTWISE |= {"decay": lambda x: 0.9**x, "lerp": lambda x: torch.full_like(x, 2).lerp(x, 0.25)}
ACTIVATIONS = {name: getattr(functional, name) for name in ("relu", "leaky_relu", "elu", "silu", "gelu", "softplus")}


def test_functions_are_accurate_over_all_of_float32():
    edges = torch.tensor([0, 1e-42, 1e-38, 1 - 6e-8, 1, 1 + 2e-7, 87, 88.7, 88.8, 103, 105, 3e38, math.inf, math.nan])
    sizes = torch.cat([edges, torch.logspace(-30, 30, 3000), 12 * torch.rand(3000), torch.rand(1000)])
    inputs = {"x": torch.cat([sizes, -sizes])}

    def step(given):
        return {name: function(given["x"]) for name, function in ELEMENTWISE.items()}

    assert statements(step, inputs, kind=TorchCall) == []
    actual, expected = natively(step, inputs), step({"x": inputs["x"].double()})
    for name in ("decay", "power", "lerp"):
        # Their constants are rounded to float32 first.
        expected[name] = step(inputs)[name]
    expected = {name: values.float() for name, values in expected.items()}
    torch.testing.assert_close(actual, expected, rtol=1e-6, atol=1e-38, equal_nan=True)


def test_activations_and_their_gradients_match_and_pass_nan_on():
    inputs = {"x": torch.cat([torch.tensor([0, 50, -50, 200, -200]), 4 * torch.randn(1000)])}
    step = with_gradients(ACTIVATIONS | {"tanh": torch.tanh, "sigmoid": torch.sigmoid})
    assert statements(step, inputs, kind=TorchCall) == []
    torch.testing.assert_close(natively(step, inputs), step(inputs), rtol=1e-5, atol=2e-6)
    broken = natively(step, {"x": torch.full_like(inputs["x"], math.nan)})
    assert [name for name in ACTIVATIONS if not broken[name].isnan().all()] == []


@pytest.mark.parametrize("shape", [(5, 3), (4, 19, 33)])
def test_compound_operations_and_their_gradients_match(shape):
    scale = torch.linspace(0.5, 2, shape[-1]).tolist()
    step = with_gradients(
        {
            "softmax": lambda x: x.softmax(0) * x,
            "log_softmax": lambda x: x.transpose(0, -1).log_softmax(-1),
            "layer_norm": lambda x: functional.layer_norm(
                x, x.shape[-1:], x[0].reshape(-1)[: len(scale)], torch.tensor(scale)
            ),
            "bare layer_norm": lambda x: functional.layer_norm(x, x.shape),
            "var_mean": lambda x: sum(torch.var_mean(x, 0, keepdim=True)) + x.var(-1, correction=0).mean(),
            "parts": lambda x: torch.stack([x[1, 1:], x[-1, :-1]], -1),
            "one_hot": lambda x: x * functional.one_hot(x.argmax(-1), shape[-1]),
        }
    )
    inputs = {"x": torch.randn(shape)}
    assert statements(step, inputs, kind=TorchCall) == []
    torch.testing.assert_close(natively(step, inputs), step(inputs), rtol=1e-4, atol=1e-5)


@pytest.mark.parametrize("has_bias", [True, False])
def test_a_small_convolution_is_a_product(has_bias):
    layer = nn.Conv2d(3, 5, (4, 3), (3, 2), bias=has_bias)
    inputs = {"x": torch.randn(2, 14, 12, 3)}

    def step(given):
        return {"y": layer(given["x"].permute(0, 3, 1, 2)).relu()}

    assert statements(step, inputs, layer, TorchCall) == []
    torch.testing.assert_close(natively(step, inputs, layer), step(inputs))


PRODUCT_SIZES = [
    (3, 3, 3),
    (8, 64, 64),
    (13, 300, 47),
    (70, 513, 130),
    (257, 5, 6),
    (6, 40, 257),
    (31, 9, 49),
    (5, 131, 7),
]


def products(inputs):
    outputs = {}
    for index in range(len(PRODUCT_SIZES)):
        left, right = inputs[f"left {index}"], inputs[f"right {index}"]
        for order, a in enumerate([left, left.t().contiguous().t()]):
            outputs[f"plain {index} {order}"] = a @ right
            outputs[f"layer {index} {order}"] = functional.linear(a, right.t().contiguous(), right[0]).relu()
    return outputs


def product_inputs():
    inputs = {f"left {index}": torch.randn(rows, inner) for index, (rows, inner, _) in enumerate(PRODUCT_SIZES)}
    return inputs | {f"right {index}": torch.randn(sizes[1:]) for index, sizes in enumerate(PRODUCT_SIZES)}


def test_products_of_awkward_sizes_match_with_their_bias_and_relu_inside():
    inputs = product_inputs()
    torch.testing.assert_close(natively(products, inputs), products(inputs), rtol=1e-4, atol=1e-4)
    inside = [(product.bias is not None, product.relu) for product in statements(products, inputs, kind=Product)]
    assert sorted(inside) == [(False, False)] * 16 + [(True, True)] * 16


@pytest.mark.parametrize("batch", [(), (3,)])
@pytest.mark.parametrize("transposed", [False, True])
def test_a_product_of_two_columns_matches(batch, transposed):
    def step(inputs):
        return {"product": (inputs["left"].mT if transposed else inputs["left"]) @ inputs["right"]}

    inputs = {"left": torch.randn(*batch, 37, 37), "right": torch.randn(*batch, 37, 2)}
    torch.testing.assert_close(natively(step, inputs), step(inputs), rtol=1e-4, atol=1e-4)


def test_a_product_that_is_only_copied_is_written_in_its_place():
    def step(inputs):
        a, b = inputs["a"], inputs["b"]
        kept = b.t() @ a.t()
        return {"joined": torch.cat([a[0], (a @ b).flatten(), kept.flatten()]).square(), "kept": kept + 1}

    inputs = {"a": torch.randn(5, 7), "b": torch.randn(7, 6)}
    torch.testing.assert_close(natively(step, inputs), step(inputs))
    places = [
        (product.target.buffer.bytes, product.target.offset) for product in statements(step, inputs, kind=Product)
    ]
    assert places == [(4 * 30, 0), (4 * 67, 7)]


def test_a_product_is_not_written_where_something_is_still_to_be_read():
    def step(inputs):
        whole = inputs["a"].flatten() * 2
        product = inputs["a"] @ inputs["a"]
        before = whole.sum()
        whole.copy_(product.flatten())
        return {"before": before, "after": whole + 1}

    inputs = {"a": torch.randn(5, 5)}
    torch.testing.assert_close(natively(step, inputs), step(inputs))


TARGETS = {
    "AVX2": ["-march=haswell", "-mtune=haswell"],
    "AVX2 tuned for Zen": ["-march=haswell", "-mtune=znver2"],
    "SSE2": ["-march=x86-64"],
}


@pytest.mark.parametrize("variant", ["clang", "zig", "as a small step", *TARGETS])
def test_other_compilers_and_instruction_sets_agree(variant, monkeypatch):
    def step(inputs):
        x = inputs["left 3"]
        return products(inputs) | {"rows": x.tanh().log_softmax(1), "columns": x.sigmoid().sum(0), "top": x.argmax(1)}

    inputs = product_inputs()
    usual = natively(step, inputs)
    if variant == "zig":
        pytest.importorskip("ziglang")
        monkeypatch.delenv("CC", raising=False)
        monkeypatch.delenv("CXX", raising=False)
        monkeypatch.setenv("PATH", "")
        assert "ziglang" in compiler.compiler()
    elif variant == "clang":
        if not shutil.which("clang"):
            (pytest.fail if os.environ.get("CI") else pytest.skip)("no clang")
        monkeypatch.setenv("CC", "clang")
    elif variant == "as a small step":
        monkeypatch.setattr(native, "_SMALL_WORK", math.inf)
    elif platform.machine() != "x86_64" or "avx2" not in cache.processor():
        pytest.skip("needs a processor with AVX2")
    else:
        monkeypatch.setattr(cache, "flags", lambda **options: [*compiler.flags(**options), *TARGETS[variant]])
    # Without fused multiply-add, the rounding differs.
    tolerance = 1e-4 if variant == "SSE2" else 0
    torch.testing.assert_close(natively(step, inputs), usual, rtol=tolerance, atol=tolerance)


def test_a_chain_of_updates_is_one_loop_in_place_and_scratch_is_reused():
    module = nn.Linear(30, 50).requires_grad_(False)

    def update(inputs):
        module.weight.view(-1).lerp_(inputs["x"].flatten().square(), 0.1)
        return {"norm": (module.weight.t() + 1).abs().sum()}

    # The second copies the sum out.
    loop, _ = statements(update, {"x": torch.ones(50, 30)}, module)
    assert [access.buffer.bytes for access in loop.writes] == [module.weight.nbytes, 4]

    def deep(_, inputs):
        x = inputs["x"]
        for _ in range(10):
            x = (x @ inputs["x"]).tanh()
        return {"y": x}

    owners = native.load(nn.Module(), deep, {"x": torch.ones(8, 8)})._slots.owners
    assert [buffer.role for buffer in owners].count("scratch") == 2


@pytest.mark.parametrize("kind", ["lstm", "gru"])
@pytest.mark.parametrize("torch_multiplies", [False, True])
def test_memory_is_traced_once_for_all_of_time(kind, torch_multiplies, monkeypatch):
    if torch_multiplies:
        monkeypatch.setattr("rlcli.engine.lowering._product", lambda *_: None)
    memory = Memory(kind, 5, 9, "memory")

    def step(inputs):
        features, _ = memory(inputs["x"], inputs)
        gradients = torch.autograd.grad(features.square().sum(), list(memory.parameters()))
        return {"features": features} | {str(index): gradient for index, gradient in enumerate(gradients)}

    inputs = {"x": torch.randn(11, 3, 5), "first": torch.rand(11, 3) < 0.2, "memory": torch.randn(3, memory.state_size)}
    torch.testing.assert_close(natively(step, inputs, memory), step(inputs), rtol=1e-4, atol=1e-5)
    program = trace(memory, lambda _, given: step(given), inputs)
    assert [statement.count for statement in program.statements if isinstance(statement, Repeat)] == [11, 11]


class Unusual(nn.Module):
    """Little of this has a form in C."""

    def __init__(self):
        super().__init__()
        self.layers = nn.Sequential(nn.Conv1d(3, 4, 2), nn.BatchNorm1d(4), nn.Dropout(0.3), nn.Mish(), nn.MaxPool1d(2))
        self.attention = nn.TransformerEncoderLayer(4, 2, 8, batch_first=True)
        self.embedding, self.recurrent = nn.Embedding(5, 4), nn.GRU(4, 4)
        self.register_buffer("counts", torch.zeros(5, dtype=torch.float64))

    def step(self, inputs):
        features = self.attention(self.layers(inputs["x"]).transpose(1, 2)) + self.embedding(inputs["index"])[:, None]
        loss = self.recurrent(features)[0].sin().gather(2, features.argmax(2, keepdim=True)).logsumexp(0).sum()
        gradients = torch.autograd.grad(loss, list(self.parameters()))
        with torch.no_grad():
            torch._foreach_add_(list(self.parameters()), gradients, alpha=-0.01)
            self.counts.index_add_(0, inputs["index"], torch.rand(6, dtype=torch.float64))
        return {"loss": loss, "bits": inputs["x"].neg().view(torch.int32) & 255, "nothing": features[:0]}


def test_what_c_lacks_runs_in_torch_with_its_state_and_random_numbers():
    outcomes = []
    for is_native in (True, False):
        torch.manual_seed(1)
        module = Unusual()
        batches = [{"x": x, "index": torch.randint(5, (6,))} for x in torch.randn(3, 6, 3, 9)]
        step = native.load(module, Unusual.step, batches[0]) if is_native else module.step
        outcomes.append([*map(step, batches), module.state_dict()])
        with pytest.raises(IndexError):
            step(batches[0] | {"index": torch.full((6,), 5)})
        outcomes[-1][-1] = {name: tensor.clone() for name, tensor in module.state_dict().items()}
    torch.testing.assert_close(*outcomes, rtol=1e-4, atol=1e-5)
