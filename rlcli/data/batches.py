"""The three shapes in which experience reaches an algorithm: a rollout, a minibatch of one, and a replay's sample.

A hot step takes one flat dict of tensors, so its first line reads that dict as a `Minibatch` or a `ReplaySample`.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

import numpy as np
from torch import Tensor

from rlcli.engine.steps import Tensors
from rlcli.envs.spaces import Arrays


class Rollout(dict[str, np.ndarray]):
    """Transitions as arrays shaped `[time, seat, ...]`, each seat in its own time.

    A seat's valid rows come first, without gaps, and the other rows hold nothing. As a dict it holds the fields below,
    the policy's inputs, each of those again as `next.*`, and the policy's extras.
    """

    @classmethod
    def of_episode(cls, seen: Arrays, actions: np.ndarray, rewards: np.ndarray, terminated: bool) -> Self:
        """One seat's whole episode, from arrays over time. `seen` has one more row, for the final observation."""
        is_last = np.arange(len(rewards)) == len(rewards) - 1
        columns = {
            **{name: values[:-1] for name, values in seen.items()},
            **{f"next.{name}": values[1:] for name, values in seen.items()},
            "action": actions,
            "reward": rewards,
            "terminated": is_last & terminated,
            "truncated": is_last & (not terminated),
            "valid": np.ones(len(rewards), bool),
        }
        return cls({name: values[:, None] for name, values in columns.items()})

    @property
    def action(self) -> np.ndarray:
        return self["action"]

    @property
    def reward(self) -> np.ndarray:
        return self["reward"]

    @property
    def terminated(self) -> np.ndarray:
        """The episode reached a terminal state, so nothing follows."""
        return self["terminated"]

    @property
    def truncated(self) -> np.ndarray:
        """The episode was cut short, so the value of its next observation still counts."""
        return self["truncated"]

    @property
    def valid(self) -> np.ndarray:
        return self["valid"]

    @property
    def ended(self) -> np.ndarray:
        return self.terminated | self.truncated

    @property
    def first(self) -> np.ndarray:
        """Marks the rows that begin an episode, apart from row 0, whose stored memory is already right."""
        first = np.zeros_like(self.valid)
        first[1:] = self.ended[:-1]
        return first

    def inputs(self, names: Iterable[str]) -> Arrays:
        """What the policy was given."""
        return {name: self[name] for name in names}

    def next_inputs(self, names: Iterable[str]) -> Arrays:
        """What each action led to. After an episode's last action, that is its final observation."""
        return {name: self[f"next.{name}"] for name in names}

    def extra(self, name: str) -> np.ndarray:
        """One of the outputs that the policy declares in `extras`."""
        return self[name]

    def replaced(self, **fields: np.ndarray) -> "Rollout":
        return Rollout(self | fields)


@dataclass(frozen=True)
class Minibatch:
    """Part of a rollout. Every field is `[row, ...]`, or for a net with memory `[time, sequence, ...]`."""

    # For the policy. With memory they hold `first`, and each `memory.*` as it was at the sequence's start.
    inputs: Tensors
    action: Tensor
    advantage: Tensor
    returns: Tensor
    # The policy's extras, as they were when it acted.
    extras: Tensors
    # Sums to one, and is zero on padding, so `(weight * x).sum()` is the mean of x.
    weight: Tensor

    @classmethod
    def of(cls, tensors: Tensors) -> Self:
        rest = dict(tensors)
        fields = {name: rest.pop(name) for name in ("action", "advantage", "returns", "weight")}
        extras = _take_prefixed(rest, "extra.")
        return cls(inputs=rest, extras=extras, **fields)


@dataclass(frozen=True)
class ReplaySample:
    """Transitions of up to `n_steps` steps each, drawn from the replay. Every field is `[row, ...]`.

    Where the replay draws sequences, the rows are their steps, time first. Then `inputs` are `[time, sequence, ...]`,
    run on for `n_steps` past the last row in place of `next_inputs`, and hold each `memory.*` for time 0 alone.
    """

    inputs: Tensors
    # What was seen `steps` later.
    next_inputs: Tensors
    mask: Tensor | None
    next_mask: Tensor | None
    action: Tensor
    # `[row, n_steps]`, with zeros after the first `steps`. An episode's end leaves fewer than `n_steps`.
    rewards: Tensor
    steps: Tensor
    terminated: Tensor
    # The policy's extras, as they were when it acted.
    extras: Tensors
    # The algorithm's own random numbers for this gradient step, by name.
    noise: Tensors
    # Each row's share in a mean, times its importance weight. It is zero on burn-in and padding.
    weight: Tensor

    @classmethod
    def of(cls, tensors: Tensors) -> Self:
        rest = dict(tensors)
        fields = {name: rest.pop(name) for name in ("action", "rewards", "steps", "terminated", "weight")}
        mask, next_mask = rest.pop("mask", None), rest.pop("next.mask", None)
        extras, noise, next_inputs = (_take_prefixed(rest, prefix) for prefix in ("extra.", "noise.", "next."))
        return cls(rest, next_inputs, mask, next_mask, extras=extras, noise=noise, **fields)

    @property
    def is_sequence(self) -> bool:
        return not self.next_inputs


def _take_prefixed(tensors: Tensors, prefix: str) -> Tensors:
    """Remove the entries whose names begin with `prefix`, and return them without it."""
    names = [name for name in tensors if name.startswith(prefix)]
    return {name.removeprefix(prefix): tensors.pop(name) for name in names}
