"""Batched envs in whole runs and commands."""

import contextlib
import sys
from pathlib import Path

import batches
import numpy as np
import pytest
import yaml
from helpers import QUIET, TINY, compose, interrupted, needs_compiler, opened, train

import rlcli
from rlcli.base.errors import RunError, UsageError
from rlcli.base.scoring import task_id
from rlcli.cli import check, enjoy, record
from rlcli.envs.copies import one_by_one
from rlcli.run.setup import prepare

MODES = "next_step", "same_step", "disabled"
FOUR = "env.n_envs=4"


def collected(*words, steps=30):
    with opened(*words) as run:
        rollouts, finished = run.source.collect_steps(steps)
    return rollouts, one_by_one(finished)


@pytest.mark.parametrize("tensors", [False, True])
@pytest.mark.parametrize("mode", MODES)
def test_every_mode_gives_the_envs_own_transitions(mode, tensors):
    (rollout,), episodes = collected("env=batches:Cues", f"env.kwargs={{mode:{mode},tensors:{tensors}}}")
    rows = {name: values[rollout.valid].squeeze() for name, values in rollout.items()}
    assert rollout.valid.all() == (mode != "next_step")
    assert (rows["reward"] == (rows["action"] == rows["obs.cue"])).all()
    assert (rows["next.obs.clock"] == rows["obs.clock"] + 1).all()
    assert (rows["next.mask"].argmin(1) == (rows["next.obs.cue"] + 1) % 3).all()
    assert set(rows["next.obs.clock"][rows["terminated"]]) == {3, 4}
    assert set(rows["next.obs.clock"][rows["truncated"]]) == {5}
    assert len(episodes) == rollout.ended.sum()
    assert all(episode.info == {"clock": episode.length} for episode in episodes)


@pytest.mark.parametrize("words", ["env.kwargs.mode=next_step", "env.wrappers.frame_stack.key=clock"])
def test_the_calls_in_a_step_dont_grow_with_the_copies(words):
    def calls(copies):
        events = []
        with opened("env=batches:Cues", f"env.n_envs={copies}", words) as run:
            run.source.collect_steps(12)
            sys.setprofile(lambda *event: events.append(None))
            run.source.collect_steps(5)
            sys.setprofile(None)
        return len(events)

    assert calls(2000) <= calls(200) * 1.02


def test_ppo_learns():
    words = "env.n_envs=64", "algo.n_steps=8", "algo.batch_size=128", "algo.learning_rate=0.01", "steps=4000"
    result = train("env=batches:Cues", "env.kwargs.tensors=true", *words, "eval.episodes=10")
    assert result["returns"] == result["lengths"]


STACK = "env.wrappers={frame_stack:{key:clock},time_limit:{steps:4},sticky_actions:{},action_noise:{probability:0.1}}"


@pytest.mark.parametrize(
    "words",
    [
        *(f"env=batches:SavedCues env.kwargs.mode={mode} {STACK}" for mode in MODES),
        "env=batches:SavedCues env.kwargs.tensors=true net=lstm",
        "env=batches:Pair algo=mappo",
    ],
)
def test_a_state_dict_makes_a_resume_exact(words):
    whole, resumed = train(*words.split()), rlcli.resume(interrupted(*TINY, *words.split(), at=20))
    assert (resumed["weights_sha256"], resumed["exact"]) == (whole["weights_sha256"], True)


def test_an_exclusive_batch_makes_way_for_evaluations():
    words = "env=batches:SavedCues", "eval.every=32"
    result = train(*words, "env.exclusive=true")
    assert (result["weights_sha256"], result["exact"]) == (train(*words)["weights_sha256"], True)


@pytest.mark.parametrize(
    ("env", "message"),
    [("Cues", "inexact"), ("ForgetsItsGenerator", "leaves something out"), ("SavesAFunction", "builtins.method")],
)
def test_without_a_whole_state_a_resume_is_called_inexact(env, message, capsys):
    assert not rlcli.resume(interrupted(*TINY, f"env=batches:{env}"))["exact"]
    assert message in capsys.readouterr().err


@pytest.mark.parametrize(
    ("words", "training", "evaluation"),
    [
        ("env=batches:Cues env.n_envs=16", 16, 2),
        ("env=batches:Cues env.n_envs=16 env.kwargs.num_envs=16", 16, 2),
        ("env=batches:Cues env.n_envs=16 eval.env.kwargs.num_envs=1", 16, 1),
        ("env=batches:Cues env.n_envs=16 eval.resize_batch=false", 16, 16),
        ("env=batches:VectorCues env.n_envs=16", 12, 2),
        ("env=batches:VectorCues env.n_envs=16 env.batched=true", 16, 2),
        ("env=batches:twelve_cues", 12, 12),
    ],
)
def test_the_sizes_of_training_and_evaluation(words, training, evaluation, capsys):
    result = train(*words.split(), "out=run")
    assert yaml.safe_load(Path("run/config.yaml").read_text())["env"]["n_envs"] == training
    assert ("env.n_envs has no effect" in capsys.readouterr().err) == (training == 12)
    batches.SIZES.clear()
    assert rlcli.evaluate("run/checkpoints/last")["returns"] == result["returns"]
    assert set(batches.SIZES) == {evaluation}


def test_a_batched_id_is_a_task_of_its_own():
    assert task_id(compose("env=CartPole-v1")) != task_id(compose("env=CartPole-v1", "env.batched=true"))


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        ("key:clock,value:nan", r"gave NaN in its observation.clock\[0\]"),
        ("key:cue,value:7", "broke its space. The observation.cue holds 7"),
        ("key:action_mask,value:0", "gave an action_mask with no legal move"),
        ("key:action_mask,value:2", "broke its space. The action_mask holds 2"),
    ],
)
def test_a_bad_value_is_named_with_its_step_and_copy(mode, spoil, message):
    with pytest.raises(RunError, match=f"At step 8, copy 2 of the env {message}"):
        collected("env=batches:Cues", FOUR, f"env.kwargs={{mode:{mode},spoil:{{at:2,{spoil}}}}}")


def test_a_failure_names_the_copy_where_the_env_shows_which():
    with pytest.raises(RunError, match=r"At step 3, copy 1 of the env failed\. ZeroDivisionError"):
        collected("env=batches:second_copy_fails")


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("env=toys:Toy env.batched=true", "as num_envs, which toys:Toy doesn't take"),
        ("env=batches:Cues env.kwargs.mode=sometimes", "should be next_step, same_step or disabled"),
        ("env=batches:Cues env.kwargs.num_envs=0", "needs one copy or more"),
        ("env=batches:Cues env.reset_options.level=1", "only the first episodes"),
        ("env=types:SimpleNamespace env.batched=true", "needs a reset method"),
        ("env=batches:Cues env.asynchronous=true", "can't work with evolution or a batched env"),
    ],
)
def test_what_cant_work_is_refused(words, message):
    with pytest.raises(UsageError, match=message):
        train(*words.split())


@pytest.mark.parametrize("by_agent", [False, True])
def test_agents_leave_a_copy_one_by_one(by_agent):
    (rollout,), episodes = collected("env=batches:Pair", FOUR, f"env.kwargs.by_agent={by_agent}", steps=8)
    assert rollout.valid.sum(0).tolist() == [4, 8] * 4
    assert (rollout.reward == (rollout.action[..., 0] == rollout["obs"][..., 0]))[rollout.valid].all()
    assert rollout["next.obs"][:4, :2, 1].T.tolist() == [[1, 2, 1, 2], [1, 2, 3, 4]]
    assert rollout.terminated[:4, :2].T.tolist() == [[False, True, False, True], [False, False, False, True]]
    assert [episode.length for episode in episodes] == [4] * 8
    assert episodes[0].returns == {"early": rollout.reward[:2, 0].sum(), "late": rollout.reward[:4, 1].sum()}


def test_a_critic_sees_the_envs_state_or_the_agents_that_are_present():
    (own,), _ = collected("env=batches:Pair", "algo=mappo", "env.kwargs.with_state=true", steps=4)
    assert (own["state"][:, 1, 0].tolist(), own["next.state"][:, 1, 0].tolist()) == ([0, 1, 2, 3], [1, 2, 3, 4])
    (joint,), _ = collected("env=batches:Pair", "algo=mappo", steps=4)
    assert joint["state"][:, 1, 1::2].tolist() == [[0, 0], [1, 1], [0, 2], [0, 3]]


def test_unlike_agents_get_a_policy_each_or_are_padded():
    rollouts, _ = collected("env=batches:Unlike", FOUR)
    assert [rollout["obs"].shape for rollout in rollouts] == [(30, 4, 2), (30, 4, 3)]
    stack = "env.wrappers={pad_observations:{},pad_action_space:{},agent_indicator:{}}"
    (shared,), _ = collected("env=batches:Unlike", FOUR, stack)
    assert shared["obs"][0, :2, 2:].tolist() == [[0, 1, 0], [3, 0, 1]]


def test_a_batch_of_competitors_plays_a_pool():
    result = train("env=batches:Pair", FOUR, "selfplay=pool", "eval.episodes=6")
    assert result["wins"] + result["draws"] + result["losses"] == 6


def test_a_population_plays_a_batch():
    result = rlcli.train(*QUIET, "algo=cem", "env=batches:Cues", "env.kwargs.mode=next_step", "steps=1500")
    assert result["returns"] == result["lengths"]


@needs_compiler
def test_auto_takes_the_native_engine_sooner_with_many_copies():
    words = "env=batches:Cues", "algo.n_epochs=1", "algo.batch_size=16384", "steps=1_000_000", "engine=auto"
    assert prepare(compose(*words, "env.n_envs=4096")).hardware.engine == "native"


def test_check_tries_a_batch_and_its_state(capsys, monkeypatch):
    monkeypatch.setattr("rlcli.envs.checks._MAX_STEPS", 20)
    check.run(compose("env=batches:SavedCues", "env.n_envs=64", command="check"))
    assert "Warning" not in capsys.readouterr().out
    check.run(compose("env=batches:Cues", command="check"))
    assert "needs state_dict()" in capsys.readouterr().out
    with pytest.raises(RunError, match="leaves something out"):
        check.run(compose("env=batches:ForgetsItsGenerator", command="check"))


@pytest.mark.parametrize("saves", [False, True])
def test_a_counter_that_the_state_leaves_out_is_named_before_it_shows(saves):
    result = rlcli.resume(interrupted(*TINY, "env=batches:ForgetsACounter", f"env.kwargs.saves={saves}"))
    assert result["exact"] if saves else "keeps another ForgetsACounter.calls, which" in result["inexact_reason"]


def test_check_names_a_wrapper_that_keeps_state_and_a_reset_that_ignores_its_mask(capsys, monkeypatch):
    monkeypatch.setattr("rlcli.envs.checks._MAX_STEPS", 20)
    wrapper = "env.wrappers.own._target_=gymnasium.wrappers.vector.NormalizeObservation"
    with pytest.raises(RunError, match="the state of NormalizeObservation isn't saved"):
        check.run(compose("env=batches:SavedClock", wrapper, command="check"))
    words = "env=batches:SavedCues", "env.kwargs.mode=disabled"
    check.run(compose(*words, command="check"), words)
    assert "ignores its mask" not in (printed := capsys.readouterr()).err
    assert "with the same env.* overrides" in printed.out
    with contextlib.suppress(RunError):
        check.run(compose("env=batches:IgnoresTheMask", command="check"))
    assert "ignores its mask" in capsys.readouterr().err


def test_a_vector_env_that_declares_no_mode_is_known_by_what_it_does(capsys):
    _, episodes = collected("env=batches:Undeclared", FOUR)
    assert [episode.length for episode in episodes] == [3] * 40
    assert "autoreset_mode" not in capsys.readouterr().err
    collected("env=batches:Undeclared", "env.kwargs.resets=false")
    assert "set its autoreset_mode to disabled" in capsys.readouterr().err


def test_a_bad_flag_is_named_with_its_copy():
    with pytest.raises(RunError, match=r"At step 4, copy 2 of the env .* terminations holds 0\.5"):
        collected("env=batches:Undeclared", FOUR, "env.kwargs.flag=0.5")


def test_a_run_is_filmed_and_recorded(monkeypatch):
    minari = pytest.importorskip("minari")
    monkeypatch.setenv("MINARI_DATASETS_PATH", "datasets")
    train("env=batches:Cues", "env.kwargs={mode:next_step,tensors:true}", "out=run")
    enjoy.run(compose("run=run", "video=cues.gif", command="enjoy"))
    assert Path("cues.gif").stat().st_size
    record.run(compose("run=run", "dataset=cues-v0", "episodes=13", command="record"))
    clocks = [episode.observations["clock"].ravel() for episode in minari.load_dataset("cues-v0")]
    assert len(clocks) == 13
    assert all(np.array_equal(clock, np.arange(len(clock))) for clock in clocks)


@pytest.mark.parametrize("mode", ["NextStep", "SameStep"])
def test_ales_batch_takes_wrappers_and_is_reset_copy_by_copy(mode):
    kwargs = f"env.kwargs={{autoreset_mode:{mode},img_height:8,img_width:8,num_threads:1,noop_max:0}}"
    words = "env=ALE/Pong-v5", "env.batched=true", "env.n_envs=2", kwargs, "env.wrappers.time_limit.steps=5"
    (rollout,), episodes = collected(*words, steps=11)
    assert rollout.valid.all()
    assert [(episode.length, episode.info["episode_frame_number"] < 40) for episode in episodes] == [(5, True)] * 4


def test_envpool_trains():
    pytest.importorskip("envpool")
    words = "env=envpool:make_gymnasium", "env.kwargs.task_id=CartPole-v1", "env.batched=true", FOUR
    (rollout,), episodes = collected(*words, steps=60)
    fallen = (np.abs(rollout["next.obs"][..., 2]) > 0.2095) | (np.abs(rollout["next.obs"][..., 0]) > 2.4)
    assert (fallen == rollout.terminated).all()
    assert all(episode.length == episode.mean_return for episode in episodes)
    result = train(*words)
    assert result["returns"] == result["lengths"]
