"""The stepper that gives each copy an env of its own."""

import pytest
from envs.making import (
    env_config,
    plan_of,
)

from rlcli.base.errors import RunError
from rlcli.envs.board import Board
from rlcli.envs.steppers.stepper import make_stepper


def started(plan, copies):
    board = Board(plan.layout, plan.copies)
    stepper = make_stepper(plan, board, copies)
    stepper.start()
    return stepper, board.groups[0]


def test_it_writes_only_its_own_slice():
    stepper, seats = started(plan_of(env_config("toys:Toy"), 4), range(1, 3))
    assert stepper.step() == (2, [])
    assert seats.reward.tolist() == seats.acting.tolist() == seats.inputs["obs"][:, 0].tolist() == [0, 1, 1, 0]


def test_a_cut_episode_is_truncated_and_keeps_its_final_observation():
    stepper, seats = started(plan_of(env_config("toys:Toy"), 1, max_steps=2), range(1))
    stepper.step()
    _, (episode,) = stepper.step()
    assert (episode.length, episode.mean_return, episode.cut) == (2, 2, True)
    assert (seats.terminated.item(), seats.truncated.item()) == (False, True)
    assert (seats.final["obs"].item(), seats.inputs["obs"].item()) == (2, 0)


def test_a_copy_that_pauses_waits_to_be_released():
    stepper, _ = started(plan_of(env_config("toys:Toy"), 1, pauses=True), range(1))
    assert [stepper.step()[0] for _ in range(4)] == [1, 1, 1, 0]
    stepper.release()
    assert stepper.step()[0] == 1


@pytest.mark.parametrize(
    ("env", "exact"),
    [("toys:Guess", True), ("toys:ComeAndGo", True), ("toys:Scripted", True), ("toys:Unseeded", False)],
)
def test_loading_a_state_says_whether_the_replay_was_exact(env, exact):
    plan = plan_of(env_config(env), 1)
    stepper, _ = started(plan, range(1))
    stepper.step()
    (state,) = stepper.state_dict()
    assert set(state) >= {"number", "progress", "length", "actions", "observation"}
    assert make_stepper(plan, Board(plan.layout, 1), range(1)).load_state_dict([state]) == [exact]


def test_the_copy_that_fails_is_named():
    stepper, _ = started(plan_of(env_config("toys:Faulty", kwargs={"fault": "raise", "after": 1}), 4), range(2, 4))
    with pytest.raises(RunError, match=r"copy 2 of the env failed\. ValueError: the motor burnt out"):
        stepper.step()
