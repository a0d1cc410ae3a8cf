"""An env is somebody else's code: it may do anything to its process, and what it hands over is checked."""

import signal
import socket
from pathlib import Path

import numpy as np
import pytest
import torch
from envs.making import env_config, wrapped
from helpers import QUIET, TINY, compose, interrupted, opened, read, rows, train, write

import rlcli
from rlcli.base.errors import RunError, UsageError
from rlcli.cli import check, record
from rlcli.config.compose import Composer
from rlcli.tuning.plan import make_spec


def test_a_table_of_floats_is_standardised_and_learned(capsys):
    words = "env=unruly:Prices", "steps=512", "algo.n_steps=32", "algo.n_epochs=2", "algo.gamma=0.1"
    assert train(*words, "log.progress=true")["return_mean"] == 10
    output = "".join(capsys.readouterr())
    assert "reads obs (40, 36) as a table, flattened and standardised" in output
    # This env can't render.
    assert "Next: rlcli eval" in output


@pytest.mark.parametrize("wrappers", ["{}", "{frame_stack:{n:2}}"])
def test_masks_come_from_the_method_that_maskable_ppo_calls(wrappers):
    assert train("env=unruly:MaskByMethod", f"env.wrappers={wrappers}", "steps=32")["return_mean"] == 10


def test_the_mask_method_can_be_ignored():
    assert train("env=unruly:MaskByMethod", "env.mask_method=false", "steps=32")["return_mean"] < 8


@pytest.mark.parametrize(
    ("case", "message"),
    [
        ("short", r"observation has shape \(1, 2\), but its space has shape \(5, 2\)"),
        ("scalar", r"observation has shape \(\)"),
        ("fraction", "observation holds 0.5, which its type, uint8, can't"),
        ("overflow", "observation holds 256"),
        ("range", r"observation holds 0, which is outside Discrete\(3, start=1\)"),
        ("leaf", r"observation.b has shape \(1,\)"),
        ("missing", "no observation.b"),
        ("none", "should be an array of numbers, but is None"),
    ],
)
def test_an_observation_that_breaks_its_space_is_named_with_its_step_and_copy(case, message):
    with pytest.raises(RunError, match=rf"At step 1\d, copy 0 of the env broke its space.*{message}"):
        train("env=unruly:Misfit", f"env.kwargs.case='{case}'")


@pytest.mark.parametrize(("when", "workers"), [("reset", 0), ("step", 0), ("step", 1)])
def test_an_env_that_exits_has_failed(when, workers):
    with pytest.raises(RunError, match=r"copy 0 of the env failed.*sys.exit"):
        train("env=unruly:Quits", f"env.kwargs.when={when}", f"env.workers={workers}")


def test_an_exit_as_an_env_is_imported_or_made_is_a_failure():
    write("script.py", "raise SystemExit(0)")
    with pytest.raises(RunError, match=r"sys.exit\(0\)"):
        train("env=script:Env")
    for when in ("init", "space"):
        with pytest.raises(RunError, match=r"sys.exit"):
            train("env=unruly:Quits", f"env.kwargs.when={when}")


def test_an_exit_as_an_env_closes_costs_nothing():
    assert train("env=unruly:Quits", "env.kwargs.when=close", "steps=32")["return_mean"] == 10


def test_an_env_that_changes_its_process_does_no_harm():
    def settings():
        return Path.cwd(), signal.getsignal(signal.SIGTERM), torch.get_default_dtype(), np.geterr()

    before = settings()
    result = rlcli.resume(interrupted(*TINY, "env=unruly:Meddler"), "callbacks.stop=null")
    assert result["return_mean"] == 10 == read("stopped/result.json")["return_mean"]
    assert settings() == before
    assert torch.get_num_threads() == 1


def test_a_failed_evaluation_leaves_a_checkpoint_and_names_the_key_that_finishes_the_run():
    words = "env=unruly:OnlyOnce", "env.n_envs=1", "eval.every=64", "checkpoint.every=0"
    with pytest.raises(RunError, match=r"(?s)evaluation after step 64.*env.exclusive=true"):
        train(*words, "eval.n_envs=1", "out=run")
    assert read("run/checkpoints/last/checkpoint.json")["steps"] == 64
    resumed = rlcli.resume("run", "env.exclusive=true")
    assert [row["step"] for row in rows("run") if "eval/return" in row] == [64, 128]
    # Closing the env for each evaluation leaves training as it was.
    undisturbed = train("env=unruly:OnlyOnce", "env.n_envs=1", "eval.n_envs=1")
    assert resumed["exact"]
    assert resumed["weights_sha256"] == undisturbed["weights_sha256"]


def test_one_key_is_enough_for_an_env_that_can_exist_only_once():
    result = train("env=unruly:OnlyOnce", "env.exclusive=true", "eval.every=48")
    assert result["exact"]
    assert len(result["returns"]) == 2


@pytest.mark.parametrize("layout", [("env.n_envs=2", "env.workers=2"), ("env.n_envs=1",)])
def test_evaluation_keeps_to_one_copy_in_a_process_where_training_did(layout):
    result = train("env=unruly:OnlyOnce", "env.kwargs.per_process=true", "steps=32", "eval.episodes=3", *layout)
    assert len(result["returns"]) == 3


@pytest.mark.parametrize(
    ("env", "advice"), [("OnlyOnce", "env.exclusive=true"), ("SharedClock", "process of its own: add env.workers=2")]
)
def test_check_finds_an_env_that_cant_run_beside_another(env, advice):
    words = f"env=unruly:{env}", "env.n_envs=2"
    with pytest.raises(RunError, match=advice):
        check.run(compose(*words, command="check"))
    check.run(compose(*words, "env.exclusive=true", command="check"))


def test_an_env_that_frees_its_port_only_as_it_is_deleted_can_be_exclusive():
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    words = "env=unruly:NeverCloses", f"env.kwargs.port={port}", "env.exclusive=true", "env.wrappers.frame_stack.n=2"
    assert train(*words, "eval.every=64")["return_mean"] == 10


def test_a_study_of_an_exclusive_env_has_one_worker():
    composer, words = Composer("tune"), [*TINY, "env=unruly:OnlyOnce", "env.exclusive=true"]
    assert make_spec(composer(words), composer, words).tune.workers == 1


def test_a_close_that_frees_too_little_is_named():
    with pytest.raises(UsageError, match=r"Its close\(\) must free"):
        train("env=unruly:KeepsItsLock", "env.exclusive=true")


def test_what_stable_baselines3_lets_pass_trains():
    assert train("env=unruly:Loose", "steps=32")["return_mean"] == 10


def test_an_env_that_wants_numpys_integers_is_told_how_to_get_them():
    with pytest.raises(RunError, match="action_lambda") as caught:
        train("env=unruly:NumpyAction")
    assert train("env=unruly:NumpyAction", str(caught.value).split()[-1], "steps=32")["return_mean"] == 10


def test_reset_needs_no_options_parameter():
    assert train("env=unruly:NoOptions", "steps=32")["return_mean"] == 10
    with pytest.raises(UsageError, match="reset takes no options"):
        train("env=unruly:NoOptions", "env.reset_options.level=2")


@pytest.mark.parametrize("mode", ["Disabled", "NextStep", "SameStep"])
def test_a_batch_has_the_right_masks_and_its_options_in_every_episode(mode):
    words = "env=unruly:batch_with_masks", f"env.kwargs.mode={mode}", "env.reset_options.pay=3"
    result = train(*words, "eval.episodes=6")
    assert result["returns"] == [3 * length for length in result["lengths"]]


def test_ales_own_batch_trains_in_same_step_mode_and_refuses_options():
    kwargs = "{game:pong,num_envs:2,autoreset_mode:SameStep,max_num_frames_per_episode:80,img_height:8,img_width:8}"
    words = "env=ale_py.vector_env:AtariVectorEnv", f"env.kwargs={kwargs}", "steps=64"
    assert len(train(*words)["returns"]) == 2
    with pytest.raises(UsageError, match="only the first episodes"):
        train(*words, "env.reset_options.level=2")


def test_a_bare_atari_id_is_pointed_to_the_stack():
    with opened("env=ALE/Breakout-v5", "env.n_envs=1", "net.features=1", "net.channels=[1,1,1]") as run:
        assert "rlcli train env=atari env.kwargs.game=breakout" in run.layout.warnings[0]


def test_a_step_of_four_values_is_named():
    with pytest.raises(RunError, match=r"step must return five values"):
        train("env=unruly:FourValues")


def test_bounds_at_the_largest_float_count_as_none(capsys):
    assert train("env=unruly:LargestBounds")["return_mean"] > -10
    assert "too large to scale to" in capsys.readouterr().err


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_a_divergence_names_the_huge_value_that_caused_it():
    with pytest.raises(RunError, match=r"copy 0 of the env gave 3e\+38 in its reward"):
        train("env=unruly:HugeReward", "algo.standardize_reward=false")


def test_a_recording_whose_keys_minari_sorts_can_be_learned_from(monkeypatch):
    monkeypatch.setenv("MINARI_DATASETS_PATH", "datasets")
    train("env=unruly:Unsorted", "steps=32", "out=run")
    record.run(compose("run=run", "dataset=own-v0", command="record"))
    words = "algo=bc", "env=unruly:Unsorted", "algo.dataset=own-v0", "steps=4", "eval.episodes=1"
    assert rlcli.train(*QUIET, *words)["return_mean"] == 10


def test_an_agent_refuses_to_act_on_nan():
    agent = rlcli.load(train("env=unruly:Ten", "steps=32")["folder"])
    with pytest.raises(UsageError, match=r"observation\[0\] is nan"):
        agent.act([np.nan])


def test_wrappers_find_the_channels_of_an_image_that_has_them_first():
    def after_a_step(channels_first=True, **wrappers):
        env = wrapped(env_config("unruly:ChannelsFirst", channels_first=channels_first), **wrappers)
        env.reset(seed=0)
        observation = env.step(0)[0]
        assert observation in env.observation_space
        return observation

    assert after_a_step(frame_stack={"n": 2})[:, 0, 0].tolist() == [0, 100, 200, 1, 101, 201]
    assert after_a_step(resize={"width": 5, "height": 4}).shape == (3, 4, 5)
    assert after_a_step(color_reduction={"mode": "g"}).tolist() == [[101] * 44] * 40
    assert after_a_step(channels_first=False, frame_stack={"n": 2}).shape == (3, 40, 88)


def test_a_replay_stores_channels_first_frames_once_and_learns_the_same():
    net = "net.features=4", "net.channels=[2,2,2]"
    algo = "algo=dqn", "algo.learning_starts=8", "algo.buffer_size=200", "algo.batch_size=4"
    words = *QUIET, *net, *algo, "env.wrappers={frame_stack:{n:2}}", "steps=32", "eval.episodes=1"
    with opened(*words, "env=unruly:ChannelsFirst") as run:
        assert run.learners[0].replay.ring.data["obs"].shape[1:] == (3, 40, 44)
    first, last = (rlcli.train(*words, f"env=unruly:Channels{side}")["folder"] for side in ("First", "Last"))
    weights = [rlcli.load(folder).policy_for(None).state_dict() for folder in (first, last)]
    torch.testing.assert_close(*weights)


def cartpole_whose_step_returns(values, info="{}"):
    write(
        "changed.py",
        "from gymnasium.envs.classic_control import CartPoleEnv\n"
        "class Env(CartPoleEnv):\n"
        f"    def reset(self, **keys): return super().reset(**keys)[0], {info}\n"
        f"    def step(self, action): return super().step(action)[0], {values}\n",
    )
    return "env=changed:Env"


@pytest.mark.parametrize(
    "values", ["False, 0.5, False, {}", "1, [False], False, {}", "1, {'__all__': False}, False, {}"]
)
def test_what_is_no_flag_does_not_end_an_episode(values):
    with pytest.raises(RunError, match=r"terminated=.*, which should be a bool"):
        train(cartpole_whose_step_returns(values))


def test_a_mask_that_stops_coming_gets_a_warning(capsys):
    train(cartpole_whose_step_returns("1, False, False, {}", "{'action_mask': [1, 0]}"), "eval.max_steps=2")
    assert "came without its action_mask" in capsys.readouterr().err
