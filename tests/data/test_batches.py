"""Reading a flat dict as a typed batch."""

import pytest
from helpers import rollout_of

from rlcli.data.batches import Minibatch, ReplaySample, Rollout

MINIBATCH_FIELDS = "action", "advantage", "returns", "weight"
SAMPLE_FIELDS = "action", "rewards", "steps", "terminated", "weight"


def named(*names):
    """Each value is its own key, which shows where it ends up."""
    return {name: name for name in names}


def test_a_minibatch_sorts_its_fields_extras_and_inputs():
    inputs = named("obs.extra.x", "mask", "memory.actor", "first")
    tensors = named(*MINIBATCH_FIELDS, "extra.value", "extra.action") | inputs
    before = dict(tensors)
    extras = {"value": "extra.value", "action": "extra.action"}
    assert Minibatch.of(tensors) == Minibatch(inputs=inputs, extras=extras, **named(*MINIBATCH_FIELDS))
    # The same dict serves every epoch.
    assert tensors == before


def test_a_sample_of_transitions_has_next_inputs_and_keeps_its_masks_apart():
    tensors = named(*SAMPLE_FIELDS, "obs", "next.obs", "mask", "next.mask", "extra.behaviour", "noise.next_action")
    before = dict(tensors)
    sample = ReplaySample.of(tensors)
    assert sample == ReplaySample(
        inputs={"obs": "obs"},
        next_inputs={"obs": "next.obs"},
        mask="mask",
        next_mask="next.mask",
        extras={"behaviour": "extra.behaviour"},
        noise={"next_action": "noise.next_action"},
        **named(*SAMPLE_FIELDS),
    )
    assert not sample.is_sequence
    assert tensors == before


@pytest.mark.parametrize("masks", [(), ("mask", "next.mask")])
def test_a_sample_without_next_inputs_is_a_sequence(masks):
    sample = ReplaySample.of(named(*SAMPLE_FIELDS, "obs", "memory.actor", *masks))
    assert sample.is_sequence
    assert sample.inputs == named("obs", "memory.actor")
    assert (sample.mask, sample.next_mask) == (masks or (None, None))


def test_a_rollout_marks_the_rows_after_each_ending_as_first():
    rollout = rollout_of([(1, 2, "terminated"), (3, 4), (4, 5, "truncated"), (6, 7, "terminated")])
    assert rollout.ended[:, 0].tolist() == [True, False, True, True]
    assert rollout.first[:, 0].tolist() == [False, True, False, True]


def test_replacing_a_field_leaves_the_original():
    rollout = rollout_of([(1, 2)])
    changed = rollout.replaced(reward=-rollout.reward)
    assert isinstance(changed, Rollout)
    assert (rollout.reward.item(), changed.reward.item(), changed.next_inputs(["obs"])["obs"].item()) == (2, -2, 2)
