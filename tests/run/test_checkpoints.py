"""Stored imitation runs, in each layout that their training state has had. Never regenerate them: add a migration.

`format_1_imitation` is from the first release, where GAIL held its algorithm and BC had env copies. In
`reward_model_layout` the algorithm holds GAIL. Both learn from the dataset in the first.
"""

import contextlib
import shutil
from pathlib import Path

import numpy as np
import pytest
import safetensors.numpy
from helpers import read, rows

import rlcli
from rlcli.run.agent import digest
from rlcli.run.loop import Run
from rlcli.run.setup import prepare
from rlcli.run.storage import read_state

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

# For each run, the name that each part of its learner is stored under.
STORED_AS = {
    "format_1_imitation/gail": {
        "policy": "inner.policy",
        "optimizer": "inner.optimizer",
        "scale_reward": "inner.scale_reward",
        "reward_model.preprocessor": "inner.policy.readers",
        "reward_model.discriminator": "judge",
        "reward_model.optimizer": "optimizer",
    },
    "format_1_imitation/bc": {"policy": "policy", "optimizer": "optimizer"},
    "reward_model_layout/gail": {
        "policy": "policy",
        "optimizer": "optimizer",
        "scale_reward": "scale_reward",
        "reward_model.preprocessor": "policy.readers",
        "reward_model.discriminator": "reward_model.discriminator",
        "reward_model.optimizer": "reward_model.optimizer",
    },
}


@pytest.fixture(autouse=True)
def stored(working_folder, monkeypatch):
    for name in ("format_1_imitation", "reward_model_layout"):
        shutil.copytree(Path(__file__).parents[1] / name, working_folder / name)
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(working_folder / "format_1_imitation/datasets"))


@pytest.mark.parametrize("folder", STORED_AS)
def test_a_run_scores_as_it_did_and_resumes_exactly(folder):
    before, logged = read(f"{folder}/result.json"), rows(folder)
    assert rlcli.evaluate(folder)["returns"] == before["returns"]
    # The second resume reads what the first one wrote.
    for steps in (2 * before["steps"], 3 * before["steps"]):
        after = rlcli.resume(folder, steps=steps)
        assert (after["steps"], after["exact"]) == (steps, True)
    assert rows(folder)[: len(logged)] == logged


@pytest.mark.parametrize("folder", STORED_AS)
def test_each_part_of_the_learner_gets_its_stored_state(folder):
    last, result = Path(folder, "checkpoints/last"), read(f"{folder}/result.json")
    with contextlib.closing(Run(prepare(rlcli.load(folder).config, is_resumed=True), Path(folder))) as run:
        run.state.load_state_dict(read_state(last / "training"))
    assert (run.steps, digest(run.agent.weights())) == (result["steps"], result["weights_sha256"])

    (learner,), arrays = run.learners, safetensors.numpy.load_file(last / "training.safetensors")
    compared = {"_extra_state"}
    for part, stored_as in STORED_AS[folder].items():
        for name, tensor in learner.get_submodule(part).state_dict().items():
            np.testing.assert_array_equal(tensor, arrays[f"/learners/0/{stored_as}.{name}"], f"{part}.{name}")
            compared.add(f"{part}.{name}")
    assert compared == learner.state_dict().keys()
    assert learner.rng.bit_generator.state == read(last / "training.json")["learners"][0]["_extra_state"]["rng"]
