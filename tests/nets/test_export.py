"""An exported policy acts as the agent does, on raw observations, and without rlcli."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from algorithms import ALGOS, DISCRETE, small
from helpers import QUIET, TINY, cli

import rlcli
from rlcli.cli import export
from rlcli.envs.leaves import pick
from rlcli.nets.export import Standalone

WITHOUT_RLCLI = """
import sys, numpy as np
inputs = dict(np.load("inputs.npz"))
if sys.argv[1].endswith("onnx"):
    import onnxruntime
    session = onnxruntime.InferenceSession(sys.argv[1])
    assert "wrappers" in session.get_modelmeta().custom_metadata_map["rlcli"]
    step = lambda: session.run(None, inputs)
else:
    import torch
    module = torch.export.load(sys.argv[1]).module()
    step = lambda: [t.numpy() for t in torch.utils._pytree.tree_leaves(module(*map(torch.tensor, inputs.values())))]
for _ in range(2):
    outputs = step()
    if "memory.actor" in inputs:
        inputs["memory.actor"] = outputs.pop()
assert "rlcli" not in sys.modules
np.savez("outputs.npz", *outputs)
"""


def assert_exports_faithfully(words, file):
    folder = rlcli.train(*words)["folder"]
    export.run({"run": folder, "algo": None, "env": None, "agent": None, "out": file, "prefix": "policy"})
    agent = rlcli.load(folder)
    module, spec = Standalone(agent.policies[0]), agent.policies[0].spec
    arrays = {key: values * ("memory" not in key) for key, values in module.example(1000).items()}
    np.savez("inputs.npz", **dict(zip(module.input_names, arrays.values(), strict=True)))
    subprocess.run([sys.executable, "-c", WITHOUT_RLCLI, file], check=True)
    for _ in range(2):
        actions = agent.act_batch([spec.read(arrays, row) for row in range(1000)], deterministic=True)
    for path, exported in zip(spec.actions.columns, np.load("outputs.npz").values(), strict=True):
        np.testing.assert_allclose(exported, [pick(action, path) for action in actions], rtol=1e-5, atol=1e-5)
    assert [path.name for path in Path().glob("policy*")] == [file]


@pytest.mark.parametrize(
    ("words", "file"),
    [
        ("env=toys:Nested net=lstm net.features=8 net.pixels=center net.critic_only=[secret]", "policy.onnx"),
        ("env=toys:Nested net.features=8 net.pixels=standardize", "policy.onnx"),
        ("env=toys:Masked net=gru", "policy.pt2"),
        ("env=toys:FarTarget", "policy.onnx"),
    ],
)
def test_normaliser_bounds_masks_and_memory(words, file):
    assert_exports_faithfully([*TINY, *words.split()], file)


@pytest.mark.parametrize(
    "algo",
    [name if name in ("rainbow", "crossq", "cem") else pytest.param(name, marks=pytest.mark.slow) for name in ALGOS],
)
def test_every_algorithm(algo):
    words = small(algo, "toys:Masked" if algo in DISCRETE else "toys:FarTarget")
    if algo != "random":
        words = *words, "algo.standardize_obs=true"
    assert_exports_faithfully([*words, *["net=gru"] * ALGOS[algo].supports.memory], "policy.onnx")


def test_nfsp_exports_its_average_policy():
    assert_exports_faithfully([*QUIET, "algo=nfsp", "env=tictactoe", "steps=64"], "policy.onnx")


def test_another_kind_of_file_is_refused():
    assert ".c, .onnx or .pt2" in cli("export", "out=policy.pkl", code=2)
