"""A build's name separates any two steps that need different code."""

import math
import random
from types import SimpleNamespace

import pytest
import torch
from helpers import QUIET, needs_compiler, write
from torch import nn

import rlcli
from rlcli.engine import cache, compiler, native

pytestmark = needs_compiler

# Each choice changes what the step computes, or how its memory is laid out.
CHOICES = {
    "rows": [2, 3, 17],
    "columns": [2, 3, 16],
    "dtype": [torch.float32, torch.float64],
    "is_transposed": [False, True],
    "offset": [0, 1],
    "scale": [2, -2, 0.5, 0.5000001, 1e-30, 2e-30, math.inf],
    "function": [torch.tanh, torch.relu, torch.exp, torch.abs],
    "operator": [torch.sub, lambda x, y: y - x, torch.mul, torch.maximum],
    "reduction": [torch.sum, torch.amax, torch.amin, torch.argmax],
    "axis": [0, 1],
    "changes_state": [False, True],
}


@pytest.fixture
def names(monkeypatch):
    """The name of each step's build, in the order in which they are loaded."""
    loaded, load = [], cache.ctypes.CDLL
    monkeypatch.setattr(cache, "ctypes", SimpleNamespace(CDLL=lambda path: loaded.append(path) or load(path)))
    return lambda: loaded[::2]


@pytest.fixture
def name_of(monkeypatch):
    """Names a step's build without making it."""
    monkeypatch.setattr(cache._Build, "is_whole", lambda build: True)
    monkeypatch.setattr(cache, "ctypes", SimpleNamespace(CDLL=lambda path: SimpleNamespace(path=path, product=None)))

    def name(choices):
        chosen, module = SimpleNamespace(**choices), nn.Module()
        shape = chosen.rows + 1, chosen.columns
        state = torch.ones(shape[::-1]).t() if chosen.is_transposed else torch.ones(shape)
        module.register_buffer("state", state.to(chosen.dtype))

        def step(module, inputs):
            rows = module.state.narrow(0, chosen.offset, chosen.rows)
            values = chosen.operator(chosen.function(inputs["x"] * chosen.scale), rows)
            if chosen.changes_state:
                rows.copy_(values)
            return {"y": chosen.reduction(values, chosen.axis)}

        return native.load(
            module, step, {"x": torch.ones(chosen.rows, chosen.columns, dtype=chosen.dtype)}
        )._library.path

    return name


@pytest.mark.parametrize("seed", range(8))
def test_any_one_difference_in_a_step_gives_another_build(seed, name_of):
    rng = random.Random(seed)
    # A float64 reduction is a call to torch, which is made from each new trace and is no part of a build.
    first = {key: rng.choice(options) for key, options in CHOICES.items()} | {"dtype": torch.float32}
    others = [first | {key: option} for key, options in CHOICES.items() for option in options if option != first[key]]
    assert len({name_of(choices) for choices in [first, *others]}) == 1 + len(others)
    assert name_of(first) == name_of(dict(first))


@pytest.mark.parametrize(
    ("part", "other"),
    [
        ("version", lambda command: "another compiler"),
        ("processor", lambda: "another processor"),
        ("flags", lambda **options: [*compiler.flags(**options), "-O1"]),
    ],
)
def test_so_does_any_difference_in_how_it_is_built(part, other, name_of, monkeypatch):
    choices = {key: options[0] for key, options in CHOICES.items()}
    before = name_of(choices)
    monkeypatch.setattr(cache, part, other)
    assert name_of(choices) != before


SAME_SIZES = """
import gymnasium, numpy as np

class Env(gymnasium.Env):
    observation_space = gymnasium.spaces.Box(-1, 1, (3,))

    def __init__(self, discrete):
        self.action_space = gymnasium.spaces.Discrete(2) if discrete else gymnasium.spaces.Box(-1, 1, (2,))

    def reset(self, seed=None, options=None):
        super().reset(seed=seed)
        return self.np_random.uniform(-1, 1, 3).astype(np.float32), {}

    def step(self, action):
        return np.zeros(3, np.float32), float(np.sum(action)), True, False, {}
"""


@pytest.mark.parametrize("algo", ["cem", "ars"])
def test_two_actions_to_choose_from_and_two_to_set_share_no_build(algo, names):
    write("same_sizes.py", SAME_SIZES)

    def weights(engine, discrete):
        words = f"algo={algo}", "env=same_sizes:Env", f"env.kwargs.discrete={discrete}", "steps=64", "eval.episodes=1"
        result = rlcli.train(*QUIET, *words, f"engine={engine}")
        assert result["engine"] == engine
        return rlcli.load(result["folder"]).policy_for(None).state_dict()

    builds = []
    for discrete in (True, False):
        torch.testing.assert_close(weights("native", discrete), weights("eager", discrete), rtol=1e-3, atol=1e-4)
        builds.append(set(names()))
    assert builds[0] < builds[1]
