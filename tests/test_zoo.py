import pytest
from helpers import compose

from rlcli.base.settings import validate
from rlcli.config.library import Library
from rlcli.run.agent import algorithm_of
from rlcli.run.config import RunConfig


@pytest.mark.parametrize("preset", Library().options("zoo"))
def test_every_preset_composes(preset):
    algo, env = preset.split("/")
    config = validate(RunConfig, compose(f"algo={algo}", f"env={env}"))
    assert (config.zoo, algorithm_of(config)[1].name) == (preset, algo)


def test_the_shipped_pong_agent_scores_first(capsys):
    from rlcli.api import evaluate_from

    words = "algo=ppo", "env=pong_atari", "episodes=1", "eval.max_steps=400"
    assert evaluate_from(compose(*words, command="eval"))["return_mean"] > 0
    assert "zoo's agent" in capsys.readouterr().err
