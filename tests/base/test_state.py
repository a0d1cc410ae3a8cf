"""The named parts of a checkpoint."""

import json

import numpy as np
import pytest

from rlcli.base.state import Parts, RandomState


class Box:
    def __init__(self, content):
        self.content = content

    def state_dict(self):
        return self.content

    def load_state_dict(self, state):
        self.content = state


def test_each_part_is_saved_and_loaded_under_its_name_at_any_depth():
    state = Parts(first=Box(1), inner=Parts(first=Box(2))).state_dict()
    assert state == {"first": 1, "inner": {"first": 2}}
    loaded = Parts(inner=Parts(first=Box("fresh")), first=Box("fresh"))
    loaded.load_state_dict(state)
    assert loaded.state_dict() == state


def test_a_part_that_was_not_saved_stays_fresh_and_one_that_has_gone_is_ignored():
    parts = Parts(added=Box("fresh"), left_out=Box("fresh"))
    parts.load_state_dict({"left_out": None, "gone": 1})
    assert parts.state_dict() == {"added": "fresh", "left_out": "fresh"}


@pytest.mark.parametrize("state", [0, False, {}, [], np.zeros(2)])
def test_an_empty_or_zero_state_is_still_loaded(state):
    parts = Parts(part=Box("fresh"))
    parts.load_state_dict({"part": state})
    assert parts["part"].content is state


def test_a_generator_goes_on_in_place_from_its_state_as_json():
    saved, loaded = np.random.default_rng(1), np.random.default_rng(2)
    # This leaves half of a 64-bit draw waiting in the generator.
    saved.random(dtype=np.float32)
    RandomState(loaded).load_state_dict(json.loads(json.dumps(RandomState(saved).state_dict())))
    assert loaded.random(3, np.float32).tolist() == saved.random(3, np.float32).tolist()
