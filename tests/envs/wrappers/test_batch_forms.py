"""A wrapper does to a batch what it does to each copy."""

import contextlib

import numpy as np
import pytest
from envs.making import env_config, plan_of

from rlcli.base.errors import UsageError
from rlcli.envs.copies import one_by_one
from rlcli.envs.pool import started
from rlcli.envs.wrappers.batch_host import BATCH_FORMS
from rlcli.envs.wrappers.stack import BUILT_IN


def lives(config, copies=3, steps=12, progress=0.0):
    """Each seat's first transitions and the first episodes. A seat's actions follow from its own count of steps."""
    rows, episodes = [[] for _ in range(copies)], []
    with contextlib.closing(started(plan_of(config, copies))) as envs:
        (seats,) = envs.board.groups
        envs.board.progress[0] = progress
        while min(map(len, rows)) < steps:
            acting = np.flatnonzero(seats.acting)
            seen = {name: array.copy() for name, array in seats.inputs.items()}
            for seat in acting:
                mask = seen["mask"][seat] if "mask" in seen else None
                seats.action[seat] = seats.spec.actions.random(np.random.default_rng([seat, len(rows[seat])]), mask)
            episodes += one_by_one(envs.step()[1])
            for seat in acting:
                flags = {"terminated": seats.terminated[seat], "truncated": seats.truncated[seat]}
                after = seats.final if any(flags.values()) else seats.inputs
                row = {name: seen[name][seat] for name in seen} | flags | {"reward": seats.reward[seat]}
                rows[seat].append(row | {f"next.{name}": after[name][seat].copy() for name in seen})
    first_episodes = sorted(episodes, key=lambda episode: episode.index)[:copies]
    return [row for own in rows for row in own[:steps]], first_episodes


CASES = [
    ("nested", {}),
    ("masked", {"frame_stack": {"n": 3}, "time_limit": {"steps": 3}}),
    ("vector", {"frame_stack": {"padding": "zeros"}}),
    ("vector", {"frame_stack": {"n": 1}}),
    ("grey", {"crop": {"top": 1}, "frame_stack": {}}),
    ("planes", {"crop": {"left": 2}, "frame_stack": {"n": 2}}),
    ("image", {"crop": {"right": 1}, "color_reduction": {}, "resize": {"width": 4, "height": 3}, "frame_stack": {}}),
    ("image", {"dtype": {}, "normalize_obs": {}, "reshape": {"shape": [-1, 3]}, "agent_indicator": {}}),
    ("vector", {"max_observation": {"memory": 3}, "mask_observation": {"indices": [1]}, "delay_observations": {}}),
    ("choice", {"delay_observations": {"delay": 2}, "agent_indicator": {}, "pad_observations": {}}),
    ("nested", {"frame_stack": {"key": "a"}, "flatten": {}}),
    ("masked", {"flatten": {}, "pad_action_space": {}}),
    ("vector", {"scale_reward": {"scale": 3}, "clip_reward": {"low": -2}, "drop_terminal_reward": {}}),
    ("vector", {"scale_reward": {"scale": "linear(1, 5)"}, "time_limit": {"steps": "linear(2, 4)"}}),
    ("masked", {"sticky_actions": {"probability": 1}}),
    ("vector", {"reward_lambda": {"function": "math:tanh"}, "action_lambda": {"function": "batches:reversed_choice"}}),
    ("vector", {"reward_lambda": {"function": "batches:halved", "vectorized": True}}),
    ("vector", {"observation_lambda": {"function": "batches:first_two"}}),
    ("vector", {"observation_lambda": {"function": "batches:first_two", "vectorized": True}}),
    ("continuous", {"rescale_action": {}, "clip_actions": {}, "action_lambda": {"function": "numpy:negative"}}),
]


@pytest.mark.parametrize("mode", ["NextStep", "SameStep", "Disabled"])
@pytest.mark.parametrize(("sees", "wrappers"), CASES, ids=[" ".join([sees, *stack]) for sees, stack in CASES])
def test_a_batch_plays_as_its_copies_do_alone(sees, wrappers, mode):
    kwargs = {"continuous": True} if sees == "continuous" else {"sees": sees}
    keys = {"wrappers": wrappers, "n_envs": 3, "channels_first": True}
    alone, episodes_alone = lives(env_config("batches:Scripted", kwargs=kwargs, **keys), progress=0.5)
    batched, episodes = lives(env_config("batches:scripted", kwargs=kwargs | {"mode": mode}, **keys), progress=0.5)
    assert episodes == episodes_alone
    assert any(row["terminated"] or row["truncated"] for row in alone)
    np.testing.assert_equal(batched, alone)


def rewards_under(wrappers, **kwargs):
    config = env_config("batches:scripted", kwargs={"mode": "SameStep", **kwargs}, n_envs=200, wrappers=wrappers)
    with contextlib.closing(started(plan_of(config, 200))) as envs:
        (seats,) = envs.board.groups
        envs.step()
        seats.action[:] = 0 if kwargs else 1
        envs.step()
        return seats.reward.copy()


def test_random_wrappers_draw_for_each_copy():
    assert (rewards_under({"sticky_actions": {"probability": 0.25}}) == -1.5).mean() == pytest.approx(0.25, abs=0.07)
    assert (rewards_under({"action_noise": {"probability": 0.6}}) != -0.5).mean() == pytest.approx(0.4, abs=0.07)
    # Two actions with a half-range of 2 are summed.
    noisy = rewards_under({"action_noise": {"sigma": 0.1}}, continuous=True)
    assert (noisy.mean(), noisy.std()) == pytest.approx((2.5, 0.2 * 2**0.5), abs=0.05)


@pytest.mark.parametrize("name", [name for name, wrapper in BUILT_IN.items() if wrapper not in BATCH_FORMS])
def test_a_wrapper_without_a_batch_form_is_refused_by_name(name):
    assert name in ("frame_skip", "noop_reset", "episodic_life", "fire_reset", "black_death")
    with pytest.raises(UsageError, match=rf"env.wrappers.{name}, .* can't work on a batched env"):
        plan_of(env_config("batches:Cues", wrappers={name: {}}), 1)


def test_a_third_partys_vector_wrapper_goes_first_and_others_are_refused():
    def config(**wrappers):
        return env_config("CartPole-v1", batched=True, n_envs=3, wrappers=wrappers)

    clip = {"_target_": "gymnasium.wrappers.vector.ClipReward", "max_reward": 0.25}
    rows, _ = lives(config(clip=clip, scale_reward={"scale": 2}), steps=2)
    assert {row["reward"] for row in rows} == {0.5}
    with pytest.raises(UsageError, match=r"env.wrappers.clip: .* before the built-in ones"):
        lives(config(scale_reward={"scale": 2}, clip=clip))
    with pytest.raises(UsageError, match=r"env.wrappers.clip: gymnasium.wrappers.ClipReward wraps one copy"):
        lives(config(clip=clip | {"_target_": "gymnasium.wrappers.ClipReward"}))


def test_a_time_limit_holds_where_no_copy_can_be_reset_alone():
    config = env_config("CartPole-v1", batched=True, n_envs=4, wrappers={"time_limit": {"steps": 12}})
    rows, _ = lives(config, copies=4, steps=60)
    assert "env.wrappers.time_limit truncates is idle" in plan_of(config, 4).layout.warnings[0]
    assert {"terminated", "truncated"} == {flag for row in rows for flag in ("terminated", "truncated") if row[flag]}
    for seat in range(4):
        length = 0
        for row in rows[60 * seat : 60 * (seat + 1)]:
            # Every episode begins at a real reset.
            assert length or np.abs(row["obs"]).max() <= 0.05
            length += 1
            assert row["truncated"] == (length == 12 and not row["terminated"])
            length *= not (row["terminated"] or row["truncated"])
