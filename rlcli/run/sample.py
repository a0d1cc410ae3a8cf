"""A few of a run's recent transitions, from which its metrics describe the observations, rewards and actions."""

import math

import numpy as np
import torch

from rlcli.base.state import State
from rlcli.data.batches import Rollout
from rlcli.envs.spaces import Arrays
from rlcli.nets.config import NetConfig
from rlcli.nets.policy import Policy
from rlcli.run.diagnosis.units import numeric_leaves, sizes_in

# A sample holds this many transitions, or fewer if they are large, as images are. It is part of each checkpoint.
_MOST_ROWS, _FEWEST_ROWS, _BYTES = 128, 16, 1 << 18
# The gap between sampled steps starts at the first number, and grows by one step in every so many. So a sample spans
# about the last fifth of a long run, costs next to nothing, and can't fall in step with episodes of a fixed length.
_FIRST_GAP, _STEPS_PER_GROWTH = 16, 640
# Its multiples spread evenly between whole numbers, so they choose rows without drawing from a random stream.
_GOLDEN_RATIO = (1 + math.sqrt(5)) / 2
# An action's bounds are -1 and 1.
_AT_A_BOUND = 0.98


def _taken_by(steps: int) -> int:
    return math.ceil(_STEPS_PER_GROWTH * math.log1p(steps / (_FIRST_GAP * _STEPS_PER_GROWTH)))


class Sample:
    """Of one group of agents. It only reads the rollouts, so it leaves learning as it was."""

    def __init__(self, policy: Policy, net: NetConfig) -> None:
        self._spec, self._numeric_leaves = policy.spec, numeric_leaves(policy.spec, net)
        self._names = [*policy.input_names(), "reward"]
        # A ring of `[row, ...]` for each name, and the number of rows that it has ever been given.
        self._rows: Arrays = {}
        self._added = 0

    def add(self, rollout: Rollout, before: int, after: int) -> None:
        """Take the rows that are due from a rollout that brought the run's steps from `before` to `after`."""
        due = _taken_by(after) - _taken_by(before)
        if not due or not rollout:
            return
        (places,) = rollout.valid.ravel().nonzero()
        if not self._rows and len(places):
            size = _BYTES // sum(rollout[name][0, 0].nbytes for name in self._names)
            size = min(max(size, _FEWEST_ROWS), _MOST_ROWS)
            self._rows = {name: np.zeros((size, *rollout[name].shape[2:]), rollout[name].dtype) for name in self._names}
        for _ in range(min(due, len(places), _MOST_ROWS)):
            place = divmod(int(places[int(self._added * _GOLDEN_RATIO % 1 * len(places))]), rollout.valid.shape[1])
            for name, ring in self._rows.items():
                ring[self._added % len(ring)] = rollout[name][place]
            self._added += 1

    def metrics(self, policy: Policy) -> dict[str, float]:
        """`policy` is evaluation's copy. It acts without noise here, as exploration would hide a constant action."""
        if not self._added:
            return {}
        rows = {name: ring[: self._added] for name, ring in self._rows.items()}
        metrics = sizes_in(rows, self._numeric_leaves)
        count = len(rows.pop("reward"))
        # Where there is only one thing to see, one action is no fault.
        if count < _FEWEST_ROWS or all((array == array[0]).all() for array in rows.values()):
            return metrics
        blank = {key: np.zeros((count, size), np.float32) for key, size in policy.memory_sizes().items()}
        with torch.no_grad():
            actions = policy.decide({name: torch.tensor(array) for name, array in (blank | rows).items()})["action"]
        return metrics | self._describe(actions.numpy())

    def _describe(self, actions: np.ndarray) -> dict[str, float]:
        own, metrics = self._spec.actions, {}
        values, choices = actions[:, : own.continuous], actions[:, own.continuous :]
        if own.continuous:
            # In units where the bounds are -1 and 1, even with `env.scale_actions=false`.
            low, high = np.where(own.bounded, own.low, -1), np.where(own.bounded, own.high, 1)
            values = (own.centre + own.radius * values - (high + low) / 2) / np.maximum((high - low) / 2, 1e-12)
            values = np.where(own.bounded, values.clip(-1, 1), values)
            metrics["action_std"] = float(values.std(0).max())
            metrics["action_at_bounds"] = float((own.bounded & (np.abs(values) >= _AT_A_BOUND)).mean())
        if own.choices:
            metrics["action_commonest"] = float(np.unique(choices, axis=0, return_counts=True)[1].max() / len(choices))
        return metrics

    def state_dict(self) -> State:
        return {"rows": self._rows, "added": self._added}

    def load_state_dict(self, state: State) -> None:
        self._rows, self._added = {name: np.array(ring) for name, ring in state["rows"].items()}, state["added"]
