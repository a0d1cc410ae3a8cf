"""A mistake in any layer is named before anything is written."""

import pytest
from helpers import compose, train, write

import rlcli


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("algo=pop", "Did you mean ppo"),
        ("env=cartpol", "Did you mean cartpole"),
        ("env=toys:Gues", "Did you mean Guess"),
        ("env=nowhere:Env", "can't import nowhere"),
        ("zoo=ppo/cartpol", "Did you mean ppo/cartpole"),
        ("algo.lerning_rate=1", "Did you mean learning_rate"),
        ("+algo.lerning_rate=1", "Did you mean learning_rate"),
        ("gamma=0.9", "Did you mean algo.gamma"),
        ("algo.gamma=1.5", "algo.gamma=1.5: should be at least 0 and at most 1"),
        ("algo.gamma=linear(0.9,2)", "at most 1"),
        ("algo.gamma=0,9", "Add -m"),
        ("algo.learning_rate=nan", "algo.learning_rate"),
        ("algo.n_steps=0", "algo.n_steps=0"),
        ("steps=1.5", "steps=1.5"),
        ("steps=true", "whole number"),
        ("env.n_envs=-1", "env.n_envs"),
        ("env.kwargs.colour=red", "colour"),
        ("env.wrappers.frame_stak.n=2", "Did you mean frame_stack"),
        ("env.wrappers.frame_stack.m=2", "env.wrappers.frame_stack.m"),
        ("env.wrappers.frame_stack=null", "there is none of that name"),
        ("env.wrappers.frame_stack.n=linear(1,4)", "can't follow a schedule"),
        ("callbacks.stop_at_retrun.threshold=1", "Did you mean stop_at_return"),
        ("callbacks.stop_at_return={}", "threshold needs a value"),
        ("eval.env.kwarg.x=1", "Did you mean kwargs"),
        ("eval.metric=is_success", "not a number in the env's last info"),
        ("net=cnn", "needs an image"),
        ("selfplay=pool", "needs a competitive game"),
        ("device=cuda:99", "GPUs"),
        ("seed", "KEY=VALUE"),
    ],
)
def test_bad_input_is_named_and_nothing_is_written(words, message, working_folder):
    with pytest.raises(rlcli.UsageError) as refusal:
        train(*words.split())
    assert message in str(refusal.value)
    assert not list(working_folder.iterdir())


def test_a_misspelt_key_in_a_file_names_the_file():
    write("zoo/ppo/cartpole.yaml", "algo: {n_step: 5}")
    with pytest.raises(rlcli.UsageError, match=r"cartpole\.yaml: Unknown key algo\.n_step\. Did you mean n_steps"):
        compose()


def test_a_file_that_cant_be_read_is_named():
    write("conf/experiment/mine.yaml", "seed: 1\nseed: 2")
    with pytest.raises(rlcli.UsageError, match=r"mine\.yaml, line 2"):
        compose("experiment=mine")
