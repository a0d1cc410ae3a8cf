"""Each task has its own registered model, and `best` ranks the scores of one task alone."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from helpers import read, train, write
from sending import client, send

import rlcli
from rlcli.base.scoring import task_id
from rlcli.base.trees import merge
from rlcli.tracking.registry import register
from rlcli.tracking.store import tracking_uri

OLD_CONFIG = read(Path(__file__).parents[1] / "format_1/dqn/checkpoints/best/checkpoint.json")["config"]
USUAL = merge(OLD_CONFIG, {"env": {"name": "game"}, "usual_task": task_id(OLD_CONFIG)})
QUADRUPLED = merge(USUAL, {"env": {"kwargs": {"scale": 4}}})


def add(config, score):
    register(client(), {"config": config, "score": score}, "file:///model", "run")


def best_scores():
    """By model."""
    names = [model.name for model in client().search_registered_models()]
    return {name: float(client().get_model_version_by_alias(name, "best").tags["score"]) for name in names}


def add_as_the_first_release(score):
    client().create_registered_model("dqn-game")
    client().create_model_version("dqn-game", "file:///model", "run", {"score": repr(score), "metric": "return"})
    client().set_registered_model_alias("dqn-game", "best", "1")


@pytest.mark.parametrize(
    "change",
    [
        {"env": {"kwargs": {"scale": 4}}},
        {"env": {"id": "ALE/Breakout-v5"}},
        {"eval": {"metric": "length"}},
        {"eval": {"env": {"kwargs": {"level": 1}}}},
    ],
)
def test_another_task_gets_its_own_model_even_if_it_comes_first(change, capsys):
    other = merge(USUAL, change)
    name = f"dqn-game-{task_id(other)}"
    add(other, 40)
    assert f"registered as {name}" in capsys.readouterr().err
    for score in (10, 30, 20):
        add(USUAL, score)
    assert capsys.readouterr().err == ""
    assert best_scores() == {"dqn-game": 30, name: 40}
    for model, config in (("dqn-game", USUAL), (name, other)):
        tagged = client().get_registered_model(model), client().get_model_version(model, "1")
        assert [entry.tags["task"] for entry in tagged] == [task_id(config)] * 2


def test_a_model_belongs_to_the_first_task_under_it(capsys):
    add(QUADRUPLED | {"usual_task": None}, 40)
    add(USUAL, 50)
    assert best_scores() == {"dqn-game": 40, f"dqn-game-{task_id(USUAL)}": 50}
    assert "dqn-game holds the scores of another task" in capsys.readouterr().err


def test_the_usual_task_claims_a_model_of_the_first_release_and_keeps_its_best():
    add_as_the_first_release(30)
    add(QUADRUPLED, 40)
    add(USUAL, 20)
    assert best_scores() == {"dqn-game": 30, f"dqn-game-{task_id(QUADRUPLED)}": 40}
    assert client().get_registered_model("dqn-game").tags == {"task": task_id(USUAL)}


def test_an_old_run_of_another_task_cant_keep_such_a_model_from_the_usual_task():
    add_as_the_first_release(30)
    add(QUADRUPLED | {"usual_task": None}, 40)
    add(USUAL, 35)
    assert best_scores() == {"dqn-game": 35}


@pytest.fixture
def model():
    """A recurrent policy of two agents, logged from a uv project."""
    import mlflow

    write("uv.lock", "version = 1\n")
    write("pyproject.toml", "[project]\nname = 'mine'\n")
    send(train("env=toys:UnequalRps", "net=lstm", "out=run")["folder"])
    mlflow.set_tracking_uri(tracking_uri())
    try:
        return mlflow.artifacts.download_artifacts("models:/ppo-toys_UnequalRps@best", dst_path="model")
    finally:
        mlflow.set_tracking_uri(None)


def test_a_model_takes_its_params_and_leaves_the_installed_rlcli_in_sight(model):
    import mlflow.pyfunc

    path_before = list(sys.path)
    loaded, agent = mlflow.pyfunc.load_model(model), rlcli.load("run/checkpoints/best")
    for name in ("left", "right"):
        shape, dtype = agent.policy_for(name).spec.inputs["obs"]
        batch = np.zeros((40, *shape), dtype)
        for deterministic in (True, False):
            actions = loaded.predict(batch, {"agent": name, "deterministic": deterministic}).tolist()
            assert actions == agent.act_batch(batch, agent=name, deterministic=deterministic)
            assert (len(set(actions)) == 1) == deterministic
    memory = loaded.unwrap_python_model()._agent._memory
    assert len(memory) == 2
    loaded.predict(batch, {"agent": name, "reset": True})
    assert len(memory) == 1
    assert sys.path == path_before
    assert not {"uv.lock", "pyproject.toml"} & {path.name for path in Path(model).rglob("*")}


@pytest.mark.slow
def test_a_model_acts_where_rlcli_is_not_installed(model):
    name, agent = "left", rlcli.load("run/checkpoints/best")
    batch = np.zeros((3, *agent.policy_for(name).spec.inputs["obs"][0]))
    code = (
        "import os, sys; sys.path = [entry for entry in sys.path if not os.path.isdir(f'{entry}/rlcli/api')]\n"
        "sys.modules.update(hydra=None, omegaconf=None, optuna=None, rich=None, cv2=None)\n"
        f"import mlflow.pyfunc; model = mlflow.pyfunc.load_model({model!r})\n"
        f"print(model.predict({batch.tolist()}, dict(agent={name!r})).tolist(), sys.modules['rlcli'].__file__)"
    )
    output = subprocess.check_output([sys.executable, "-c", code], text=True)
    assert output.startswith(str(agent.act_batch(batch, agent=name)))
    assert "rlcli.zip" in output
