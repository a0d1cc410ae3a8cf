"""Sampling in proportion to priorities, at a cost that hardly grows with their number."""

import math

import numpy as np

_FANOUT = 32


class SumTree:
    """Each sum is always recomputed from its children, so the leaves alone fix every draw."""

    def __init__(self, size: int) -> None:
        # From the leaves up, each `[node, child]`.
        self._levels: list[np.ndarray] = []
        while not self._levels or size > 1:
            size = math.ceil(size / _FANOUT)
            self._levels.append(np.zeros((size, _FANOUT)))
        self.leaves = self._levels[0].reshape(-1)

    def set(self, indices: np.ndarray, priorities: np.ndarray | float) -> None:
        self.leaves[indices] = priorities
        for level, above in zip(self._levels, self._levels[1:], strict=False):
            indices = indices // _FANOUT
            above.reshape(-1)[indices] = level[indices].sum(1)

    def draw(self, fractions: np.ndarray) -> np.ndarray:
        """The leaf at each fraction, in [0, 1), of the total."""
        nodes, rows = np.zeros(len(fractions), np.intp), np.arange(len(fractions))
        for level in reversed(self._levels):
            children = level[nodes]
            ends = children.cumsum(1)
            # Rounding must never lead to a child of no weight.
            targets = np.minimum(fractions, 1 - 1e-12) * ends[:, -1]
            chosen = (ends <= targets[:, None]).sum(1)
            # Where the target falls within the chosen child.
            fractions = np.maximum(1 - (ends[rows, chosen] - targets) / children[rows, chosen], 0)
            nodes = nodes * _FANOUT + chosen
        return nodes
