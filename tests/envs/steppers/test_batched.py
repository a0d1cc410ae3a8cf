"""The stepper of a batched env."""

import pytest
from envs.making import (
    env_config,
    plan_of,
)

from rlcli.envs.board import Board
from rlcli.envs.copies import one_by_one
from rlcli.envs.steppers.stepper import make_stepper


def stepper_of(mode="NextStep", **options):
    plan = plan_of(env_config("toys:vector_cartpole", kwargs={"mode": mode}), 3, **options)
    board = Board(plan.layout, 3)
    return make_stepper(plan, board, range(3)), board.groups[0]


@pytest.mark.parametrize("mode", ["NextStep", "SameStep", "Disabled"])
@pytest.mark.parametrize("max_steps", [0, 4])
def test_it_plays_each_planned_episode_once_and_counts_no_reset_as_a_step(mode, max_steps):
    stepper, _ = stepper_of(mode, episodes=range(7), max_steps=max_steps)
    stepper.start()
    outcomes = [stepper.step() for _ in range(60)]
    episodes = [episode for _, finished in outcomes for episode in one_by_one(finished)]
    assert sorted(episode.index for episode in episodes) == list(range(7))
    assert sum(steps for steps, _ in outcomes) == sum(episode.mean_return for episode in episodes)
    assert {episode.cut for episode in episodes} == {max_steps > 0}


def test_a_resume_starts_new_episodes_and_says_so():
    (first, first_seats), (second, second_seats) = stepper_of(), stepper_of()
    first.start()
    assert first.state_dict() == [{"starts": 1}]
    assert second.load_state_dict(first.state_dict()) == [False] * 3
    assert second_seats.acting.all()
    assert (second_seats.inputs["obs"] != first_seats.inputs["obs"]).all()
