"""Drawing in proportion to priorities."""

import numpy as np
import pytest

from rlcli.data.sum_tree import SumTree


@pytest.mark.parametrize("size", [1, 32, 33, 2000])
def test_a_sum_tree_draws_as_a_cumulative_sum_does(size):
    rng, tree = np.random.default_rng(size), SumTree(size)
    priorities = rng.random(size) * (rng.random(size) < 0.5) + (np.arange(size) == size // 2)
    tree.set(np.arange(size), 9.0)
    tree.set(np.arange(size), priorities)
    fractions = np.append(rng.random(500), 0)
    assert (tree.draw(fractions) == np.searchsorted(priorities.cumsum(), fractions * priorities.sum(), "right")).all()
    assert priorities[tree.draw(np.ones(1))] > 0
