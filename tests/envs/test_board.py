"""The arrays that envs and the collector share."""

import itertools

import numpy as np
from envs.making import (
    env_config,
)

from rlcli.envs.board import Board
from rlcli.envs.layout import probe


def test_each_copy_has_a_run_of_seats():
    (seats,) = Board(probe(env_config("toys:ComeAndGo"), seed=0), copies=4).groups
    assert (seats.count, seats.rows(1), seats.rows(range(1, 3))) == (12, slice(3, 6), slice(3, 9))
    assert seats.describe(4) == "copy 1 of the env (early)"


def test_boards_over_one_buffer_share_arrays_that_dont_overlap():
    def arrays(board):
        (seats,) = board.groups
        outcomes = seats.reward, seats.terminated, seats.truncated, seats.acting
        return [
            *seats.inputs.values(),
            *seats.final.values(),
            seats.action,
            *outcomes,
            board.progress,
            board.episode,
            board.busy,
        ]

    layout = probe(env_config("toys:Masked"), seed=0)
    buffer = bytearray(Board(layout, 3).size)
    ours, theirs = arrays(Board(layout, 3, buffer)), arrays(Board(layout, 3, buffer))
    assert all(np.shares_memory(*pair) for pair in zip(ours, theirs, strict=True))
    assert not any(np.shares_memory(*pair) for pair in itertools.combinations(ours, 2))
