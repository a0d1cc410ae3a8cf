"""Files and overrides merge into one tree, in the order that the manual gives."""

import codecs

import pytest
from helpers import compose, write

import rlcli
from rlcli.envs.wrappers.stack import layers_of


def test_precedence_is_defaults_preset_experiment_command_line():
    write("zoo/ppo/acrobot.yaml", "algo: {gamma: 0.5, n_steps: 5, n_epochs: 5}\nevidence: {anything: 1}")
    write("conf/experiment/mine.yaml", "defaults: [{override /env: acrobot}]\nalgo: {n_steps: 6, n_epochs: 6}")
    config = compose("+experiment=mine", "algo.n_epochs=7")
    assert [config["algo"][key] for key in ("vf_coef", "gamma", "n_steps", "n_epochs")] == [0.5, 0.5, 6, 7]
    assert (config["zoo"], config["env"]["id"]) == ("ppo/acrobot", "Acrobot-v1")
    assert compose("env=acrobot", "zoo=none")["algo"]["gamma"] != 0.5


def test_choosing_a_group_discards_the_presets_values_for_it():
    write("zoo/ppo/cartpole.yaml", "net: {hidden: [7]}\nalgo: {gamma: 0.5}")
    assert compose()["net"]["hidden"] == [7]
    config = compose("net=lstm")
    assert (config["net"]["hidden"], config["net"]["memory"], config["algo"]["gamma"]) == ([64, 64], "lstm", 0.5)


@pytest.mark.parametrize(("env", "file"), [("ALE/Pong-v5", "ALE_Pong-v5"), ("toys:Guess", "toys_Guess")])
def test_any_id_is_an_env_and_has_a_preset_name(env, file):
    write(f"zoo/ppo/{file}.yaml", "seed: 9")
    config = compose(f"env={env}")
    assert (config["env"]["id"], config["seed"]) == (env, 9)


def test_the_stack_is_edited_by_name():
    edits = "env.wrappers.resize.width=32", "env.wrappers.clip_reward=null"
    added = "+env.wrappers.again={type:frame_skip,skip:2,before:resize}"
    layers = layers_of(compose("env=breakout_atari", "zoo=none", *edits, added)["env"]["wrappers"], training=False)
    assert [layer.name for layer in layers][3:] == ["frame_skip", "again", "resize", "frame_stack"]
    assert layers[-2].arguments == {"width": 32, "height": 84}
    assert compose("env=breakout_atari", "zoo=none", "wrappers=none")["env"]["wrappers"] == {}


def test_one_dqn_preset_serves_every_atari_game():
    assert (
        compose("algo=dqn", "env=pong_atari")["algo"]
        == compose("algo=dqn", "env=atari")["algo"]
        != compose("algo=dqn")["algo"]
    )


def test_an_experiment_may_choose_the_preset_unless_the_command_line_does():
    write("zoo/ppo/other.yaml", "seed: 9")
    write("conf/experiment/mine.yaml", "zoo: ppo/other")
    assert compose("experiment=mine")["seed"] == 9
    assert compose("experiment=mine", "zoo=none")["zoo"] == "none"


def test_a_tilde_takes_an_argument_away_where_null_passes_none():
    write("conf/env/mine.yaml", "id: Mine-v0\nkwargs: {a: 1, b: 2}")
    assert compose("env=mine", "~env.kwargs.a", "env.kwargs.b=null")["env"]["kwargs"] == {"b": None}


def test_a_command_on_a_stored_run_gathers_the_overrides_of_its_keys():
    assert compose("run=x", "steps=5", command="resume")["changes"] == {"steps": 5}
    assert compose("run=x", "eval.max_steps=5", command="eval")["changes"] == {"eval": {"max_steps": 5}}
    with pytest.raises(rlcli.UsageError, match=r"only env\.\* and eval\.\* apply"):
        compose("run=x", "steps=5", command="eval")


CLEAN = "# @package _global_\nsteps: 1000000\nalgo:\n  learning_rate: 0.0003\n  normalize_advantage: false\n"


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("mine.yaml", codecs.BOM_UTF8 + CLEAN.encode()),
        ("mine.yaml", CLEAN.encode("utf-16")),
        ("mine.yaml", CLEAN.replace("\n", "\r\n")),
        ("mine.yml", CLEAN),
        ("Mine.YAML", CLEAN),
        ("mine.yaml", CLEAN.partition("\n")[2]),
        ("mine.yaml", CLEAN.replace("1000000", "1e6").replace("0.0003", "3e-4")),
        ("mine.yaml", CLEAN.replace("1000000", "1_000_000").replace("false", "No")),
        ("mine.yaml", CLEAN.replace("1000000", "01000000")),
        ("mine.yaml", CLEAN.replace("1000000", "'1e6'").replace("0.0003", '"0.0003"').replace("false", "'False'")),
    ],
)
def test_yaml_as_people_save_it(name, content):
    from rlcli.run.setup import prepare

    write(f"conf/experiment/{name}", content)
    config = prepare(compose("experiment=mine", "env=CartPole")).config
    assert (config.steps, config.algo["learning_rate"], config.algo["normalize_advantage"]) == (10**6, 3e-4, False)
