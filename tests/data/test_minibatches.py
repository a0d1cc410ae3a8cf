"""Dealing a rollout out in minibatches of one shape."""

import numpy as np
import pytest
import torch

from rlcli.data.minibatches import Minibatches

# Each row is numbered 10 * seat + time. The second seat has only three of the five steps.
NUMBERS = np.arange(5)[:, None] + [0, 10]
VALID = np.arange(5)[:, None] < [5, 3]
VALID_NUMBERS = [0, 1, 2, 3, 4, 10, 11, 12]


def dealt(size, sequence_length=0, epochs=1):
    columns = {"number": NUMBERS, "memory.actor": -NUMBERS[..., None]}
    minibatches = Minibatches(columns, VALID, size, sequence_length, torch.device("cpu"))
    return list(minibatches.epochs(epochs, np.random.default_rng(0)))


def weighted_numbers(minibatches):
    return [number for batch in minibatches for number in batch["number"][batch["weight"] > 0].tolist()]


@pytest.mark.parametrize("sequence_length", [0, 2, 3, 9])
@pytest.mark.parametrize("size", [1, 3, 4, 100])
def test_an_epoch_weighs_each_valid_row_once_in_minibatches_of_one_shape(size, sequence_length):
    minibatches = dealt(size, sequence_length)
    assert sorted(weighted_numbers(minibatches)) == VALID_NUMBERS
    assert len({batch["number"].shape for batch in minibatches}) == 1
    for batch in minibatches:
        weights = batch["weight"][batch["weight"] > 0]
        assert batch["weight"].numel() <= size
        assert weights.tolist() == pytest.approx([1 / len(weights)] * len(weights))


def test_each_epoch_has_its_own_order():
    numbers = weighted_numbers(dealt(4, epochs=2))
    assert numbers[:8] != numbers[8:]
    assert sorted(numbers[:8]) == sorted(numbers[8:]) == VALID_NUMBERS


def test_a_sequence_runs_down_one_seat_from_the_memory_that_it_began_on():
    sequences = {}
    for batch in dealt(4, sequence_length=2):
        for numbers, weights, memory in zip(batch["number"].T, batch["weight"].T, batch["memory.actor"], strict=True):
            if weights.any():
                sequences[memory.item()] = numbers[weights > 0].tolist()
    assert sequences == {0: [0, 1], -2: [2, 3], -4: [4], -10: [10, 11], -12: [12]}
