import sys
from pathlib import Path

import numpy as np
import pytest
import torch
from helpers import SMALL_PPO, TINY, interrupted, opened, train
from torch import nn

import rlcli
from rlcli.engine import native
from rlcli.engine.compiler import compiler
from rlcli.engine.steps import Engine, hot
from rlcli.engine.trace import state_of, trace

needs_compiler = pytest.mark.skipif(not compiler(), reason="no C++ compiler")


def first_minibatch(run, size=16):
    learner = run.learners[0]
    (batch,), _ = run.collector.collect(16)
    return next(learner.minibatches(learner.with_advantages(batch, 0.9), size).epochs(1, np.random.default_rng(0)))


@needs_compiler
@pytest.mark.parametrize(
    "words",
    [
        "env=cartpole",
        pytest.param("env=toys:Masked net=lstm net.sequence_length=8", marks=pytest.mark.slow),
        pytest.param("env=pendulum net=gru net.sequence_length=8 algo.clip_range_vf=0.1", marks=pytest.mark.slow),
        pytest.param("env=toys:Nested net.features=16", marks=pytest.mark.slow),
    ],
)
def test_native_and_eager_agree_on_losses_and_gradients(words):
    with (
        opened(*SMALL_PPO, *words.split()) as one,
        opened(*SMALL_PPO, *words.split()) as two,
    ):
        minibatch, eager, compiled = first_minibatch(one), one.learners[0], two.learners[0]
    Engine("native").attach(compiled)
    for rate in (1e-3, 3e-4):
        for learner in (eager, compiled):
            learner.hp.learning_rate.fill_(rate)
        torch.testing.assert_close(compiled.learn(minibatch), eager.learn(minibatch), rtol=1e-4, atol=1e-5)
        # Adam's first moment is a running sum of the gradients.
        torch.testing.assert_close(compiled.optimizer.mean, eager.optimizer.mean, rtol=1e-3, atol=1e-6)
        torch.testing.assert_close(compiled.policy.state_dict(), eager.policy.state_dict(), rtol=1e-3, atol=2e-5)


@pytest.mark.parametrize("words", ["net.hidden=[512,512]", "env=toys:Nested net.features=16"])
def test_bfloat16_rounds_large_products_and_keeps_the_gradient(words):
    with opened(*SMALL_PPO, *words.split()) as run:
        minibatch, learner = first_minibatch(run, 32), run.learners[0]
    gradients = []
    for bfloat16 in (False, True):
        traced = trace(learner, type(learner).learn, minibatch, bfloat16)
        traced.graph(*traced.arguments)
        assert ("bfloat16" in traced.graph.code) == bfloat16
        gradients.append(traced.arguments[traced.state.index("optimizer.mean")])
    assert 0 < (gradients[1] - gradients[0]).norm() < 0.1 * gradients[0].norm()
    with pytest.raises(rlcli.UsageError, match="precision=bfloat16 needs the native engine"):
        train("precision=bfloat16")


@needs_compiler
def test_a_native_run_resumes_exactly_and_other_numbers_share_its_build(monkeypatch):
    alone = train("engine=native")
    monkeypatch.setattr(native, "trace", None)
    assert alone["engine"] == "native"
    assert rlcli.resume(interrupted(*TINY, "engine=native"))["weights_sha256"] == alone["weights_sha256"]
    assert (
        train("engine=native", "algo.gamma=0.5", "algo.ent_coef=linear(1,0)")["weights_sha256"]
        != alone["weights_sha256"]
    )


class Accumulator(nn.Module):
    def __init__(self):
        super().__init__()
        self.register_buffer("total", torch.zeros(3))
        self.calls = 0

    @hot
    def add(self, inputs):
        return {"total": self.total.add_(inputs["x"].sum(0))}

    @hot
    def rebind(self, inputs):
        self.total = self.total + inputs["x"].sum(0)
        return {"total": self.total}

    @hot
    def count(self, inputs):
        self.calls += 1
        return {"total": inputs["x"].sum(0) * self.calls}

    @hot
    def branch(self, inputs):
        return {"total": inputs["x"].sum(0) if inputs["x"].sum().item() > 0 else self.total}


@needs_compiler
def test_strided_inputs_are_right_and_a_corrupt_build_is_made_again(monkeypatch):
    monkeypatch.setenv("RLCLI_CACHE", "cache")
    strided = torch.arange(9.0).reshape(3, 3).t()
    for _ in range(2):
        Engine("native").attach(module := Accumulator())
        module.add({"x": strided})
        assert module.add({"x": strided})["total"].tolist() == module.total.tolist() == [6, 24, 42]
        (build,) = Path("cache/builds").glob("*.pt2")
        build.write_bytes(build.read_bytes()[:1000])


def test_an_edited_step_has_another_key():
    def keyed(scale, constant):
        return trace(
            Accumulator(), lambda _, x: {"y": x["x"] * scale + torch.tensor(constant)}, {"x": torch.ones(2)}
        ).digest()

    assert keyed(2, [1.0, 2.0]) == keyed(2, [1.0, 2.0])
    assert len({keyed(2, [1.0, 2.0]), keyed(3, [1.0, 2.0]), keyed(2, [1.0, 3.0])}) == 3


@pytest.mark.parametrize(("step", "second"), [("rebind", 6), ("count", 6), ("branch", 3)])
def test_a_step_that_cant_be_traced_runs_eagerly_and_says_so(step, second, capsys):
    engine, inputs = Engine("native", may_fall_back=True), {"x": torch.ones(3, 3)}
    engine.attach(module := Accumulator())
    getattr(module, step)(inputs)
    assert getattr(module, step)(inputs)["total"].tolist() == [second] * 3
    assert engine.outcome == "eager"
    (line,) = [line for line in capsys.readouterr().err.splitlines() if line]
    assert "runs eagerly" in line
    Engine("native").attach(module := Accumulator())
    with pytest.raises(rlcli.UsageError, match="engine=eager"):
        getattr(module, step)(inputs)


def test_auto_follows_the_budget_and_the_compiler(monkeypatch, capsys):
    def engine(*words):
        with opened("engine=auto", *words) as run:
            return run.hardware.engine

    monkeypatch.setenv("CXX", sys.executable)
    assert (engine("steps=1000"), engine("steps=1e6")) == ("eager", "native")
    monkeypatch.setenv("CXX", "no-such-compiler")
    assert engine("steps=1e6") == "eager"
    assert "No C++ compiler" in capsys.readouterr().err
    with pytest.raises(rlcli.UsageError, match="needs a C"):
        engine("engine=native")


@pytest.mark.parametrize("words", ["env=toys:Nested net=lstm", "env=toys:Masked net=gru", "env=pendulum"])
def test_every_tensor_of_a_step_follows_the_device(words):
    """Fake tensors refuse to mix devices, as a GPU does. A CPU build of torch can differentiate on `meta` alone."""
    from torch._subclasses.fake_tensor import FakeTensorMode

    with opened(*SMALL_PPO, *words.split()) as run:
        learner, minibatch, acting = run.learners[0], first_minibatch(run), run.collector.lineups[0][0]._inputs
    learner.to("meta")
    assert {tensor.device.type for tensor in state_of(learner).values()} == {"meta"}
    with FakeTensorMode(allow_non_fake_inputs=True):
        for step, inputs in ((learner.learn, minibatch), (learner.policy.explore, acting)):
            outputs = step({key: torch.empty_like(tensor, device="meta") for key, tensor in inputs.items()})
            assert {tensor.device.type for tensor in outputs.values()} == {"meta"}
        with pytest.raises(RuntimeError, match="device"):
            torch.ones(2, device="meta") + torch.ones(2)


@pytest.mark.skipif(not torch.cuda.is_available(), reason="no GPU")
def test_a_cuda_graph_agrees_with_eager():
    eager, graphed = (rlcli.load(train("device=cuda", f"engine={engine}")["folder"]) for engine in ("eager", "native"))
    torch.testing.assert_close(graphed._policies[0].state_dict(), eager._policies[0].state_dict(), rtol=1e-3, atol=1e-4)


def test_a_costly_scalar_is_worked_out_once_and_narrow_products_keep_their_values():
    def step(module, inputs):
        return {"y": (inputs["x"] @ inputs["w"]) * (1 - 0.9 ** inputs["n"])}

    inputs = {"x": torch.randn(40, 30), "w": torch.randn(30, 5), "n": torch.tensor(3.0)}
    traced = trace(Accumulator(), step, inputs)
    assert traced.graph.code.count("aten.stack.") == 1
    torch.testing.assert_close(traced.graph(*traced.arguments)[0], step(None, inputs)["y"])


def test_a_trace_gives_back_the_tensors_of_a_module_with_two_parents():
    module = Accumulator()
    module.own = nn.Linear(1, 1)
    module.borrower = nn.Sequential(module.own)
    before = state_of(module)
    trace(module, Accumulator.add, {"x": torch.ones(2, 3)})
    assert [id(tensor) for tensor in state_of(module).values()] == [id(tensor) for tensor in before.values()]
