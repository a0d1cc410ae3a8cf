"""From env steps to transitions, with the test in the part of the envs."""

from types import SimpleNamespace

import numpy as np
import pytest

from rlcli.data.recorder import Recorder


def recorder_for(acting, observations, lockstep=False):
    seats = SimpleNamespace(count=2, acting=np.array(acting), reward=np.zeros(2, np.float32))
    seats.inputs, seats.final = {"obs": np.array(observations)}, {"obs": np.zeros(2, int)}
    return Recorder(seats, lockstep)


def step(recorder, acting, observations, rewards, *, terminated=(False, False), final=(0, 0), playing=(True, True)):
    """The acting seats take their observation's negative as their action, and then the envs give the arguments."""
    seats = recorder.seats
    recorder.open(seats.inputs | {"action": -seats.inputs["obs"]}, np.array(playing))
    seats.acting[:], seats.reward[:] = acting, rewards
    seats.inputs["obs"][:], seats.final["obs"][:] = observations, final
    seats.terminated, seats.truncated = np.array(terminated), np.zeros(2, bool)
    recorder.close(seats.terminated if any(terminated) else None)


def transitions(rollout, seat):
    columns = [rollout[name][rollout.valid[:, seat], seat] for name in ("obs", "action", "reward", "next.obs")]
    return list(zip(*columns, rollout.terminated[rollout.valid[:, seat], seat], strict=True))


@pytest.mark.parametrize("lockstep", [True, False])
def test_an_episodes_last_transition_leads_to_its_final_observation(lockstep):
    recorder = recorder_for([True, True], [1, 11], lockstep)
    recorder.begin(2)
    step(recorder, [True, True], [2, 21], [1, 2], terminated=[False, True], final=[0, 12])
    step(recorder, [True, True], [3, 22], [3, 4])
    rollout = recorder.finish()
    assert transitions(rollout, 0) == [(1, -1, 1, 2, False), (2, -2, 3, 3, False)]
    assert transitions(rollout, 1) == [(11, -11, 2, 12, True), (21, -21, 4, 22, False)]


def test_a_waiting_seat_adds_up_its_rewards_until_its_turn_or_the_end():
    recorder = recorder_for([True, False], [1, 0])
    recorder.begin(3)
    step(recorder, [False, True], [0, 11], [1, 0])
    step(recorder, [True, False], [2, 0], [2, 4])
    step(recorder, [True, False], [5, 0], [8, -16], terminated=[True, True], final=[3, 12])
    rollout = recorder.finish()
    assert transitions(rollout, 0) == [(1, -1, 3, 2, False), (2, -2, 8, 3, True)]
    assert transitions(rollout, 1) == [(11, -11, -12, 12, True)]


@pytest.mark.parametrize(("is_lost", "expected"), [(False, [(1, -1, 3, 2, False)]), (True, [])])
def test_an_open_transition_outlives_a_rollout_and_a_checkpoint_unless_it_is_dropped(is_lost, expected):
    saved = recorder_for([True, False], [1, 0])
    saved.begin(1)
    step(saved, [False, True], [0, 11], [1, 0])
    assert not saved.finish().valid.any()

    loaded = Recorder(saved.seats, lockstep=False)
    loaded.load_state_dict(saved.state_dict())
    loaded.drop(np.array([is_lost, False]))
    loaded.begin(1)
    step(loaded, [True, False], [2, 0], [2, 0])
    assert transitions(loaded.finish(), 0) == expected


def test_an_opponents_seat_is_not_recorded_and_an_early_finish_is_short():
    recorder = recorder_for([True, True], [1, 11])
    recorder.begin(5)
    step(recorder, [True, True], [2, 12], [1, 1], playing=[False, True])
    assert recorder.finish().valid.tolist() == [[False, True]]
