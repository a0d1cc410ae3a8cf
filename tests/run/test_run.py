from pathlib import Path

import gymnasium
import numpy as np
import psutil
import pytest
from helpers import TINY, cli, first_env, interrupted, opened, read, rows, train

import rlcli


def test_no_transition_or_frame_stack_crosses_an_ending():
    with opened("env=toys:Toy", "env.wrappers.frame_stack.n=2", "env.n_envs=2") as run:
        (batch,), episodes = run.source.collect_steps(6)
    assert batch["obs"][:, 1].tolist() == [[0, 0], [0, 1], [1, 2]] * 2
    assert batch["next.obs"][:, 1].tolist() == [[0, 1], [1, 2], [2, 3]] * 2
    assert batch["terminated"][:, 1].tolist() == [False, False, True] * 2
    assert [(episode.length, episode.mean_return) for episode in episodes] == [(3, 3.0)] * 4


def test_best_and_last_repeat_their_logged_scores_in_a_new_process():
    result = train(
        "env=pendulum", "eval.every=32", "steps=256", "out=run", "seed=2", "checkpoint.keep=2", "eval.max_steps=50"
    )
    logged = {row["step"]: row["eval/return"] for row in rows("run")}
    assert len(set(logged.values())) == 8
    assert max(logged.values()) == logged[result["best"]["steps"]]
    for checkpoint, step in (("best", result["best"]["steps"]), ("last", 256)):
        cli("eval", f"run=run/checkpoints/{checkpoint}", "out=score.json")
        assert read("score.json")["return_mean"] == logged[step]
    assert sorted(path.name for path in Path("run/checkpoints").glob("step_*")) == ["step_224", "step_256"]
    assert rlcli.evaluate("run/checkpoints/step_224")["return_mean"] == logged[224]


def test_scores_are_raw_and_for_whole_games():
    words = "env=toys:ThreeLives", "env.wrappers.episodic_life={}", "env.wrappers.clip_reward={}"
    result = train(*words, "out=run")
    assert (result["returns"], result["lengths"]) == ([30, 30], [3, 3])
    assert {row["train/return"] for row in rows("run")} == {30}
    assert "return 30 " in cli("enjoy", "run=run")
    with opened(*words) as run:
        (batch,), _ = run.source.collect_steps(3)
    assert batch["terminated"].all()
    assert (batch["reward"] == 1).all()


def test_evaluating_filming_and_workers_leave_learning_alone():
    variants = [(), ("eval.every=32", "eval.deterministic=false"), ("callbacks.video.every=64",), ("env.workers=2",)]
    assert len({train("env=toys:Guess", *words)["weights_sha256"] for words in variants}) == 1
    assert len(list(Path().rglob("*.mp4"))) == 2


def test_no_reset_seed_recurs():
    """Not between copies, between training and evaluation, or between runs on neighbouring seeds."""
    for seed in (0, 1):
        # Without this the run would play some of its episodes again, to test that they repeat.
        once = "env.replay_on_resume=false"
        train("env=toys:SeedLogger", f"env.kwargs.path=seeds{seed}", f"seed={seed}", "eval.seed=null", once)
    seeds = Path("seeds0").read_text().splitlines() + Path("seeds1").read_text().splitlines()
    assert len(seeds) > 80
    assert len(set(seeds)) == len(seeds)


def test_runs_of_any_seed_are_scored_on_the_same_episodes():
    first, second = (train("env=toys:ShortOrLong", "eval.episodes=12", f"seed={seed}") for seed in (1, 2))
    assert first["lengths"] == second["lengths"]
    assert first["lengths"] != train("env=toys:ShortOrLong", "eval.episodes=12", "eval.seed=5")["lengths"]


@pytest.mark.parametrize("deterministic", ["true", "false"])
def test_evaluation_is_the_same_on_any_number_of_copies(deterministic):
    """Copies that finish early must not crowd out the long episodes."""
    folder = train("env=toys:ShortOrLong", f"eval.deterministic={deterministic}")["folder"]
    one, eight = (rlcli.evaluate(folder, f"eval.n_envs={count}", episodes=20) for count in (1, 8))
    assert one | {"overrides": None} == eight | {"overrides": None}
    assert set(one["lengths"]) == {1, 100}


def test_an_endless_evaluation_is_cut_and_says_so():
    result = train("env=toys:OneState", "eval.max_steps=50", "out=run")
    assert (result["lengths"], result["cut"]) == ([50, 50], 2)
    assert "2 of them cut at eval.max_steps=50" in cli("eval", "run=run")


def test_pong_advances_four_frames_and_a_second_skip_warns(capsys):
    with opened("env=pong_atari", "env.n_envs=1", "env.workers=0") as run:
        ale = first_env(run).unwrapped.ale
        before = ale.getEpisodeFrameNumber()
        run.source.collect_steps(5)
        assert 1 <= before <= 30
        assert ale.getEpisodeFrameNumber() - before == 20
        assert not run.source.envs.plan.layout.warnings
    train("env=ALE/Pong-v5", "env.kwargs.obs_type=ram", "env.wrappers.frame_skip={}", "eval.max_steps=2", "steps=1")
    assert "skipped twice" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("fault", "workers", "message"),
    [
        ("observation", 0, r"At step 200, copy 0 of the env gave NaN in its observation\[0\]"),
        ("reward", 2, "At step 200, copy 0 of the env gave NaN in its reward"),
        ("raise", 0, r"(?s)At step 200, copy 0 of the env failed. ValueError: the motor burnt out.*toys.py"),
        ("raise", 2, r"(?s)At step 200, copy 0 of the env failed. ValueError: the motor burnt out.*toys.py"),
        ("die", 2, r"At step 200, the worker for copy 0 of the env died \(exit 7\)"),
        ("hang", 1, "At step 200, the worker for copy 0 of the env gave no answer"),
    ],
)
def test_a_fault_is_named_and_the_checkpoint_survives(fault, workers, message):
    words = "env=toys:Faulty", f"env.kwargs.fault={fault}", f"env.workers={workers}", "env.timeout=3"
    with pytest.raises(rlcli.RunError, match=message):
        train(*words, "steps=400", "checkpoint.every=64", "out=run")
    assert rlcli.evaluate("run", "env.workers=0")["steps"] == 192
    assert not psutil.Process().children()


def test_a_crash_exits_1_without_a_traceback():
    assert "burnt out" in cli("train", *TINY, "env=toys:Faulty", "env.kwargs.fault=raise", "steps=400", code=1)


def test_divergence_is_named_and_not_saved():
    with pytest.raises(rlcli.RunError, match=r"At step \d+, the update's \w+ became NaN"):
        train("env=pendulum", "algo.learning_rate=1e30", "checkpoint.every=32", "out=run")
    assert not Path("run/checkpoints/last").exists()


def test_a_last_minibatch_of_one_stays_finite():
    assert np.isfinite(train("env.n_envs=1", "algo.n_steps=17")["return_mean"])


def test_a_failing_renderer_doesnt_end_training(capsys):
    assert train("env=toys:Faulty", "env.kwargs.fault=none", "callbacks=video")["steps"] == 128
    assert capsys.readouterr().err.count("RuntimeError: no screen") == 1


def test_fifty_clips_hold_no_frames_or_processes():
    """The process's memory as a whole is measured in benchmarks."""
    import gc

    import toys

    train("env=toys:Toy", "steps=1600", "callbacks.video.every=32", "out=run")
    gc.collect()
    assert len(list(Path("run/videos").iterdir())) == 50
    assert not [thing for thing in gc.get_objects() if type(thing) is toys.Toy and thing.render_mode]
    assert not psutil.Process().children()


def test_a_small_network_gets_one_cpu_thread_even_beside_a_gpu(monkeypatch):
    monkeypatch.setattr("torch.cuda.is_available", lambda: True)
    with opened("threads=auto") as run:
        assert (run.hardware.device, run.hardware.threads) == ("cpu", 1)


@pytest.mark.parametrize(
    ("callback", "steps"),
    [("stop_at_return.threshold=3", 32), ("stop_on_plateau.patience=2", 96), ("stop_after_time.seconds=0", 32)],
)
def test_callbacks_stop_a_run_as_finished(callback, steps):
    result = train("env=toys:Toy", "eval.every=32", f"callbacks.{callback}")
    assert (result["steps"], result["return_mean"]) == (steps, 3)
    assert result["stop_reason"]


def test_info_numbers_are_logged_and_can_be_the_metric():
    result = train("env=toys:Guess", "eval.metric=is_success", "steps=1500", "algo.n_epochs=4", "out=run")
    assert result["score"] == result["info"]["is_success"] == 1
    assert {
        "train/info/is_success",
        "algo/approx_kl",
        "algo/clip_fraction",
        "algo/entropy",
        "algo/explained_variance",
        "steps_per_second",
    } <= set(rows("run")[-1])


def test_reset_options_and_wrapper_values_follow_schedules():
    train(
        "env=toys:SeedLogger",
        "env.kwargs.path=log",
        "eval.env.kwargs.path=eval_log",
        "env.reset_options.level=linear(0,8)",
    )
    assert sorted({float(line.split()[1]) for line in Path("log").read_text().splitlines()}) == [0, 2, 4, 6]
    result = train("env=toys:OneState", "env.wrappers.time_limit.steps=linear(2,10)", "out=run")
    assert (rows("run")[0]["train/length"], result["lengths"]) == (2, [10, 10])


def test_box_actions_are_scaled_to_their_bounds():
    agent = rlcli.load(train("env=toys:FarTarget", "steps=3000", "algo.n_epochs=4")["folder"])
    assert agent.act(np.zeros(1))[0] == pytest.approx(170, abs=8)


def test_a_loaded_agent_repeats_the_evaluation_on_raw_observations():
    from rlcli.base.seeds import derive

    result = train("net=lstm", "steps=512", "eval.n_envs=1")
    agent, env = rlcli.load(result["folder"]), gymnasium.make("CartPole-v1")
    for index, expected in enumerate(result["lengths"]):
        (observation, _), done, length = env.reset(seed=derive(0, "eval", index)), False, 0
        agent.reset()
        while not done:
            observation, _, done, _, _ = env.step(agent.act(observation))
            length += 1
        assert length == expected
    with pytest.raises(rlcli.UsageError, match="shape"):
        agent.act(np.zeros(1))


def test_eval_takes_env_overrides_but_not_other_spaces():
    folder = train("env=toys:Toy", "eval.env.kwargs.length=4")["folder"]
    assert rlcli.evaluate(folder)["return_mean"] == 4
    assert rlcli.evaluate(folder, "env.kwargs.length=9")["return_mean"] == 9
    with pytest.raises(rlcli.UsageError, match="was made for"):
        rlcli.evaluate(folder, "env.wrappers.frame_stack={}")
    with pytest.raises(rlcli.UsageError, match="Unknown key"):
        rlcli.evaluate(folder, "algo.gamma=0.5")


def test_evaluations_wait_for_the_training_return_through_a_resume():
    def evaluated(folder):
        return [row["step"] for row in rows(folder) if "eval/return" in row]

    # Every episode returns 30, and the first ends at step 60.
    words = "env=toys:Toy", "env.kwargs.length=30", "eval.every=32", "steps=160"
    assert evaluated(train(*words)["folder"]) == [32, 64, 96, 128, 160]
    assert evaluated(train(*words, "eval.min_train_return=30.5")["folder"]) == [160]
    assert evaluated(train(*words, "eval.min_train_return=30")["folder"]) == [64, 96, 128, 160]
    resumed = rlcli.resume(interrupted(*TINY, *words, "eval.min_train_return=30"))
    assert evaluated(resumed["folder"]) == [64, 96, 128, 160]
