"""The replay's windows: first on transitions written by hand, and then on what envs give."""

import itertools

import numpy as np
import pytest
from gymnasium import spaces
from helpers import opened, rollout_of

from rlcli.data.replay import Replay
from rlcli.data.ring import Ring
from rlcli.envs.spaces import Spec

SPEC = Spec(spaces.Box(-np.inf, np.inf, (1,)), spaces.Discrete(2))
DQN = "algo=dqn", "env.n_envs=3", "algo.learning_starts=1e9"


def holding(transitions, **options):
    replay = Replay(Ring(SPEC, {}, 1, 32), **options)
    replay.add(rollout_of(transitions))
    return replay


def sample(replay, count=600):
    rng = np.random.default_rng(0)
    return replay.windows(*replay.draw(count, rng), rng)


def test_a_window_stops_at_an_ending_a_time_limit_and_the_newest_step():
    transitions = [(1, 2), (2, 3), (3, 4, "terminated"), (11, 12), (12, 13, "truncated"), (21, 22)]
    drawn = sample(holding(transitions, n_steps=2))
    columns = drawn["obs"][:, 0], *drawn["rewards"].T, drawn["steps"], drawn["next.obs"][:, 0], drawn["terminated"]
    assert set(zip(*columns, strict=True)) == {
        (1, 2, 3, 2, 3, False),
        (2, 3, 4, 2, 4, True),
        (3, 4, 0, 1, 4, True),
        (11, 12, 13, 2, 13, False),
        (12, 13, 0, 1, 13, False),
        (21, 22, 0, 1, 22, False),
    }
    assert (drawn["action"] == drawn["obs"] % 2).all()
    assert drawn["weight"] == pytest.approx(1 / 600)


def test_priorities_set_the_odds_and_weights_undo_them():
    replay = holding([(1, 2), (2, 3), (3, 4)], prioritized=True)
    slots = np.flatnonzero(replay.ring.usable)
    replay.reprioritize(slots, np.array([1.0, -4.0, 25.0]), np.ones(3), alpha=0.5)
    drawn, weights = replay.draw(800, np.random.default_rng(0), beta=1)
    assert np.bincount(drawn).tolist() == pytest.approx([100, 200, 500], abs=1)
    assert np.bincount(drawn, weights).tolist() == pytest.approx([100] * 3, abs=1)


def test_a_new_transition_gets_the_highest_priority_so_far_even_after_loading():
    saved, loaded = holding([(1, 2), (2, 3)], prioritized=True), Replay(Ring(SPEC, {}, 1, 32), prioritized=True)
    saved.reprioritize(np.arange(2), np.array([1.0, 3.0]), np.ones(2), alpha=1)
    loaded.load_state_dict(saved.state_dict())
    loaded.add(rollout_of([(3, 4)]))
    assert np.bincount(sample(loaded, 700)["obs"][:, 0].astype(int)) == pytest.approx([0, 100, 300, 300], abs=1)


def filled(*words, rollouts=60):
    """A replay that has wrapped around, and every transition that went into it."""
    with opened(*DQN, "algo.buffer_size=240", *words) as run:
        learner, batches = run.learners[0], []
        for length in itertools.islice(itertools.cycle([1, 4, 3]), rollouts):
            batches += run.source.collect_steps(length)[0]
            learner.update(batches[-1])
    return learner.replay, batches


@pytest.mark.parametrize("prioritized", ["false", "true"])
@pytest.mark.parametrize(("frames", "padding"), [(1, "zeros"), (3, "zeros"), (4, "first")])
def test_windows_hold_real_stacks_and_never_cross_an_ending(frames, padding, prioritized):
    """The replay stores each frame once, and rebuilds only stacks that the env really gave."""
    stack = f"env.wrappers.frame_stack={{n:{frames},padding:{padding}}}"
    replay, batches = filled("env=toys:Frames", stack, "algo.n_steps=3", f"algo.prioritized={prioritized}")
    assert replay.ring.data["obs"].shape == (240, 2, 2, 1)
    real = {view.tobytes() for batch in batches for name in ("obs", "next.obs") for view in batch[name][batch["valid"]]}
    drawn = sample(replay)
    now, later = (
        np.moveaxis(drawn[name], 1, -2).reshape(-1, 2, 2, frames) if frames > 1 else drawn[name]
        for name in ("obs", "next.obs")
    )
    assert {view.tobytes() for view in [*now, *later]} <= real
    assert (now[:, 0, :, -1] == later[:, 0, :, -1]).all()
    (time, length), later_time = now[:, 1, :, -1].T.astype(int), later[:, 1, 0, -1]
    assert (later_time == time + drawn["steps"]).all()
    assert (drawn["terminated"] == (later_time == length)).all()
    assert (drawn["rewards"] == (time[:, None] + [1, 2, 3]) * (np.arange(3) < drawn["steps"][:, None])).all()
    # Only a seat's newest two transitions may stop short for want of data.
    assert len({view.tobytes() for view in now[(drawn["steps"] < 3) & ~drawn["terminated"]]}) <= 6
    assert len({view.tobytes() for view in now}) > 0.9 * replay.ring.usable.sum()


def test_sequences_stay_in_their_episode_and_start_from_stored_memory():
    words = (
        "env=toys:Toy",
        "env.kwargs.length=20",
        "net=gru",
        "net.sequence_length=4",
        "algo.burn_in=3",
        "algo.n_steps=2",
    )
    replay, _ = filled(*words)
    drawn = sample(replay, 4000)
    times, learned = drawn["obs"][:7, :, 0], drawn["weight"].reshape(7, -1) > 0
    assert drawn["obs"].shape == (9, 4000, 1)
    assert ((times - times[0] == np.arange(7)[:, None]) | ~learned).all()
    assert drawn["weight"].sum() == pytest.approx(1)
    assert learned.sum(0).max() == 4
    assert ((drawn["memory.actor"] == 0).all(1) == (times[0] == 0)).all()
    assert (learned.argmax(0)[times[0] > 0] == 3).mean() > 0.9
    counts = np.bincount(times[learned].astype(int))
    assert counts[0] > 0.4 * counts.max()


def test_each_seat_of_a_turn_based_game_has_its_own_windows():
    drawn = sample(filled("env=toys:Scripted", "algo.n_steps=2")[0])
    rows = zip(drawn["obs"][:, 0], drawn["rewards"].sum(1), drawn["terminated"], strict=True)
    assert (
        {(0, 1, True), (1, -1, True), (2, 1, True)}
        <= set(rows := list(rows))
        <= {(0, 1, True), (1, -1, True), (2, 1, True), (0, 0, False)}
    )


@pytest.mark.parametrize("strategy", ["future", "final", "episode"])
def test_hindsight_goals_come_from_the_same_episode(strategy):
    replay, batches = filled("env=toys:BitFlip", "env.kwargs.bits=24", f"algo.her={strategy}", "algo.n_steps=2")
    whole = {name: np.concatenate([batch[name] for batch in batches]) for name in batches[0]}
    episodes = {}
    for before, after, goal in zip(
        *(whole[name].reshape(-1, 24) for name in ("obs.achieved_goal", "next.obs.achieved_goal", "obs.desired_goal")),
        strict=True,
    ):
        episodes.setdefault(goal.tobytes(), []).append((before.tobytes(), after.tobytes()))
    drawn, swapped = sample(replay), 0
    for state, goal in zip(drawn["obs.achieved_goal"], drawn["obs.desired_goal"], strict=True):
        (steps,) = [steps for steps in episodes.values() if state.tobytes() in dict(steps)]
        reached = [after for _, after in steps]
        allowed = {
            "future": reached[[before for before, _ in steps].index(state.tobytes()) :],
            "final": reached[-1:],
            "episode": reached,
        }
        swapped += goal.tobytes() in allowed[strategy]
        assert goal.tobytes() in allowed[strategy] or episodes[goal.tobytes()] is steps
    assert swapped == pytest.approx(0.8 * 600, abs=40)
    assert (drawn["next.obs.desired_goal"] == drawn["obs.desired_goal"]).all()
    last_rewards = drawn["rewards"][np.arange(600), drawn["steps"] - 1]
    assert (last_rewards == -1 * (drawn["next.obs.achieved_goal"] != drawn["obs.desired_goal"]).any(1)).all()


def test_an_inexact_resume_joins_no_episodes():
    with opened(*DQN, "env=toys:Toy", "env.kwargs.length=50") as run:
        for _ in range(2):
            run.learners[0].update(run.source.collect_steps(4)[0][0])
            run.learners[0].lose_episodes(np.ones(3, bool))
            run.source.start()
    drawn = sample(run.learners[0].replay)
    assert (drawn["next.obs"][:, 0] - drawn["obs"][:, 0] == drawn["steps"]).all()
