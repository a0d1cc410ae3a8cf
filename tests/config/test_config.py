import codecs

import pytest
import yaml
from helpers import TINY, cli, compose, train, write
from hypothesis import given, settings
from hypothesis import strategies as st

import rlcli
from rlcli.base.schedule import Schedule
from rlcli.base.trees import difference, merge
from rlcli.config.overrides import parse, written
from rlcli.envs.wrappers.stack import layers_of

seeded = settings(derandomize=True, max_examples=60, deadline=None, database=None)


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
    layers = layers_of(compose("env=breakout_atari", *edits, added)["env"]["wrappers"], training=False)
    assert [layer.name for layer in layers][3:] == ["frame_skip", "again", "resize", "frame_stack"]
    assert layers[-2].arguments == {"width": 32, "height": 84}
    assert compose("env=breakout_atari", "wrappers=none")["env"]["wrappers"] == {}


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


BOMB = "a0: &a0 [1, 1]\n" + "".join(f"a{i}: &a{i} [*a{i - 1}, *a{i - 1}, *a{i - 1}]\n" for i in range(1, 25))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("algo:\n\tgamma: 0.9", "line 2: has a tab"),
        ("seed: 1\nseed: 2", "line 2: the key seed appears twice"),
        ("algo:\n  gamma: 0,9", "line 2: 0,9 has a comma"),
        ("algo: {gamma: 0,9}", "line 1: a comma splits"),
        ("seed: 1\nname: caf\xe9".encode("latin-1"), "line 2: unreadable encoding"),
        ("seed: !!python/object/apply:os.getcwd []", "line 1"),
        ("- seed", "key: value"),
        pytest.param(BOMB, "expands past the limit", id="aliases"),
        ("a: &a [*a]", "expands past the limit"),
        pytest.param("a: " + "[" * 5000, "nested deeper", id="depth"),
        pytest.param("#" * 2_000_000, "larger than the limit", id="size"),
    ],
)
def test_yaml_that_could_be_misread_is_refused(content, message):
    write("conf/experiment/mine.yaml", content)
    with pytest.raises(rlcli.UsageError) as refusal:
        compose("experiment=mine")
    assert message in str(refusal.value)
    assert "mine.yaml" in str(refusal.value)


def test_a_saved_config_repeats_its_run():
    first = train("env=toys:Guess", "seed=4", "out=é (1)", "algo.learning_rate=cosine(1e-3,0)")
    cli("train", "--config-dir", "é (1)", "--config-name", "config", "out=again")
    assert rlcli.resume("again")["weights_sha256"] == first["weights_sha256"]


def test_config_dir_is_searched_first():
    write("elsewhere/env/cartpole.yaml", "id: Acrobot-v1")
    assert "id: Acrobot-v1" in cli("train", *TINY, "--config-dir", "elsewhere", "--cfg", "job")


def test_a_multirun_shows_each_jobs_config():
    shown = yaml.safe_load_all(cli("train", "-m", "algo=ppo,dqn", "seed=range(2)", "name=é 1", "--cfg", "job"))
    jobs = [(job["algo"]["name"], job["seed"], job["name"]) for job in shown]
    assert jobs == [(algo, seed, "é 1") for algo in ("ppo", "dqn") for seed in (0, 1)]


def test_schedules():
    assert [Schedule.parse("linear(1, 0, 0.5)").at(p) for p in (0, 0.25, 0.5, 1.1)] == [1, 0.5, 0, 0]
    assert Schedule.parse("cosine(2, 0)").at(1 / 3) == pytest.approx(1.5)
    assert Schedule.parse(Schedule.parse("cosine(3e-4,1e-5,0.3)").written()) == Schedule("cosine", 3e-4, 1e-5, 0.3)


trees = st.recursive(st.integers(), lambda inner: st.dictionaries(st.sampled_from("abc"), inner, min_size=1))


@seeded
@given(st.dictionaries(st.sampled_from("abc"), trees), st.dictionaries(st.sampled_from("abc"), trees))
def test_a_difference_merges_back(base, layer):
    merged = merge(base, layer)
    assert merge(base, difference(merged, base)) == merged


@seeded
@given(st.recursive(st.text() | st.integers() | st.booleans() | st.none(), st.lists))
def test_any_value_survives_the_override_grammar(value):
    assert parse(f"key={written(value)}").value == value


def test_one_dqn_preset_serves_every_atari_game():
    assert (
        compose("algo=dqn", "env=pong_atari")["algo"]
        == compose("algo=dqn", "env=atari")["algo"]
        != compose("algo=dqn")["algo"]
    )
