"""Where the replay's ring puts each observation, and which slots begin a transition."""

import numpy as np
import pytest
from gymnasium import spaces
from helpers import rollout_of

from rlcli.data.ring import Ring
from rlcli.envs.spaces import Spec

SPEC = Spec(spaces.Box(-np.inf, np.inf, (1,)), spaces.Discrete(2))


def transitions_in(ring):
    """Each usable slot's observation, with the one after it."""
    slots = np.flatnonzero(ring.usable)
    return sorted(zip(ring.read("obs", slots)[:, 0], ring.read("obs", ring.shifted(slots, 1))[:, 0], strict=True))


@pytest.mark.parametrize("split", range(1, 5))
def test_each_observation_takes_one_slot_wherever_a_rollout_ends(split):
    ring, steps = Ring(SPEC, {}, 1, 8), [(10, 11), (11, 12), (12, 13, "terminated"), (20, 21), (21, 22)]
    ring.add(rollout_of(steps[:split]))
    ring.add(rollout_of(steps[split:]))
    assert ring.data["obs"][:, 0].tolist() == [10, 11, 12, 13, 20, 21, 22, 0]
    assert ring.usable.tolist() == [True, True, True, False, True, True, False, False]
    assert (ring.added, ring.reach) == (5, 7)


def test_wrapping_around_drops_the_oldest_transitions():
    ring = Ring(SPEC, {}, 1, 4)
    for time in range(9):
        ring.add(rollout_of([(time, time + 1)]))
    assert transitions_in(ring) == [(6, 7), (7, 8), (8, 9)]


def test_each_seat_moves_at_its_own_pace():
    ring = Ring(SPEC, {}, 2, 16)
    ring.add(rollout_of([(1, 2), (2, 3)], [(11, 12, "truncated")]))
    ring.add(rollout_of([(3, 4)], []))
    ring.add(rollout_of([], [(21, 22)]))
    assert transitions_in(ring) == [(1, 2), (2, 3), (3, 4), (11, 12), (21, 22)]


def test_a_cut_keeps_the_last_observation_of_a_lost_episode():
    ring = Ring(SPEC, {}, 2, 16)
    ring.add(rollout_of([(1, 2)], [(11, 12)]))
    ring.cut(np.array([True, False]))
    ring.add(rollout_of([(5, 6)], [(12, 13)]))
    assert transitions_in(ring) == [(1, 2), (5, 6), (11, 12), (12, 13)]


def test_a_stack_keeps_each_frame_once_and_comes_back_whole():
    ring = Ring(Spec(spaces.Box(0, 255, (1, 1, 3), np.uint8), spaces.Discrete(2), stacked_frames=3), {}, 1, 8)
    stacks = np.array([[1, 2, 3], [2, 3, 4], [3, 4, 5]], np.uint8).reshape(3, 1, 1, 1, 3)
    _, slots = ring.add(rollout_of([(0, 0), (0, 0)]).replaced(obs=stacks[:-1], **{"next.obs": stacks[1:]}))
    assert ring.data["obs"].ravel().tolist() == [1, 2, 3, 4, 5, 0, 0, 0]
    assert ring.read("obs", slots).reshape(2, 3).tolist() == [[1, 2, 3], [2, 3, 4]]


def test_a_loaded_ring_goes_on_with_the_open_episode():
    saved, loaded = Ring(SPEC, {}, 1, 8), Ring(SPEC, {}, 1, 8)
    saved.add(rollout_of([(1, 2, "terminated"), (11, 12)]))
    loaded.load_state_dict(saved.state_dict())
    _, slots = loaded.add(rollout_of([(12, 13)]))
    assert (transitions_in(loaded), slots.tolist()) == ([(1, 2), (11, 12), (12, 13)], [3])


@pytest.mark.parametrize("seed", range(20))
def test_a_lone_seats_short_cut_stores_what_the_general_way_does(seed, monkeypatch):
    monkeypatch.setattr("rlcli.data.ring._CHUNK_BYTES", 50)
    rng, quick, general = np.random.default_rng(seed), Ring(SPEC, {}, 1, 19), Ring(SPEC, {}, 1, 19)
    general._add_in_a_row = lambda rollout: None
    for start in range(0, 200, 4):
        endings = [[rng.choice(["terminated", "truncated"])] * (rng.random() < 0.1) for _ in range(rng.integers(1, 5))]
        rollout = rollout_of([(start + time, start + time + 1, *ending) for time, ending in enumerate(endings)])
        rollout.valid[rng.integers(1, 12) :] = False
        np.testing.assert_equal(quick.add(rollout), general.add(rollout))
        for name in ("data", "usable", "heads", "fresh", "added", "_versions"):
            np.testing.assert_equal(getattr(quick, name), getattr(general, name))
