"""What the wrappers of actions, rewards and time do to one agent in every copy of a batched env."""

from collections.abc import Callable, Mapping
from typing import Generic, TypeVar

import numpy as np
from gymnasium import spaces

from rlcli.base.state import State
from rlcli.envs.action_rows import Actions
from rlcli.envs.batches.values import Nested, as_array, choose_rows, map_leaves, per_row
from rlcli.envs.batches.views import View
from rlcli.envs.leaves import assemble
from rlcli.envs.misfits import as_reward, fitted
from rlcli.envs.spaces import MASK_KEY
from rlcli.envs.wrappers import actions, agents, lambdas, rewards, timing
from rlcli.envs.wrappers.transform import AgentSpaces, Transform

WrapperT = TypeVar("WrapperT", bound=Transform, covariant=True)


class BatchForm(Generic[WrapperT]):
    """The hooks of a `Transform`, for arrays of [copies, ...]. `wrapper` has been set up, and holds the arguments."""

    def __init__(self, wrapper: WrapperT, inner: AgentSpaces, outer: AgentSpaces, copies: int) -> None:
        self.wrapper, self.inner, self.outer, self.copies = wrapper, inner, outer, copies
        # All that it remembers. Each copy keeps a scheduled argument as it was when its episode began.
        self.state: State = {name: np.zeros(copies) for name in wrapper.schedulable}
        self.setup()

    def setup(self) -> None:
        """Add its arrays to `state`."""

    def restart(self, copies: np.ndarray) -> None:
        """An episode begins in the copies with these indices."""
        for name in self.wrapper.schedulable:
            self.state[name][copies] = getattr(self.wrapper, name)

    def observe(self, view: View, begun: np.ndarray | None) -> View:
        """`view` is of every copy after a step, or else of the first observations in the copies that have `begun`."""
        return view

    def action(self, batch: Nested) -> Nested:
        return batch

    def reward(self, batch: np.ndarray, terminated: np.ndarray) -> np.ndarray:
        return batch

    def expired(self) -> np.ndarray | None:
        """The copies whose episode to truncate now."""
        return None

    def state_dict(self) -> State:
        return {"arrays": self.state, "rng": self.wrapper.rng}

    def load_state_dict(self, state: State) -> None:
        self.state, self.wrapper.rng = state["arrays"], state["rng"]


def row_by_row(function: Callable[[Nested], Nested], batch: Nested, copies: int) -> Nested:
    """For a function that takes only one copy's value."""
    results = [function(map_leaves(lambda values, copy=copy: values[copy], batch)) for copy in range(copies)]
    return map_leaves(lambda *rows: np.stack(rows), *results)


class ClipReward(BatchForm[rewards.ClipReward]):
    def reward(self, batch: np.ndarray, terminated: np.ndarray) -> np.ndarray:
        return np.minimum(np.maximum(batch, self.state["low"]), self.state["high"])


class ScaleReward(BatchForm[rewards.ScaleReward]):
    def reward(self, batch: np.ndarray, terminated: np.ndarray) -> np.ndarray:
        return batch * self.state["scale"]


class DropTerminalReward(BatchForm[rewards.DropTerminalReward]):
    def reward(self, batch: np.ndarray, terminated: np.ndarray) -> np.ndarray:
        return np.where(terminated, 0.0, batch)


class RewardLambda(BatchForm[lambdas.RewardLambda]):
    def reward(self, batch: np.ndarray, terminated: np.ndarray) -> np.ndarray:
        if not self.wrapper.vectorized:
            return np.array([as_reward(self.wrapper.call(reward)) for reward in batch.tolist()])
        return fitted(
            as_array(self.wrapper.call(batch)), batch.shape, batch.dtype, f"result of {self.wrapper.function}"
        )


class TimeLimit(BatchForm[timing.TimeLimit]):
    def setup(self) -> None:
        self.state["taken"] = np.zeros(self.copies, np.int64)

    def restart(self, copies: np.ndarray) -> None:
        super().restart(copies)
        self.state["taken"][copies] = 0

    def action(self, batch: Nested) -> Nested:
        self.state["taken"] += 1
        return batch

    def expired(self) -> np.ndarray:
        return self.state["taken"] >= self.state["steps"]


class BroadcastAction(BatchForm[Transform]):
    """For a wrapper whose own arithmetic broadcasts over the copies."""

    def action(self, batch: Nested) -> Nested:
        return self.wrapper.action(batch)


class ActionLambda(BatchForm[lambdas.ActionLambda]):
    def action(self, batch: Nested) -> Nested:
        if self.wrapper.vectorized:
            return map_leaves(as_array, self.wrapper.call(batch))
        # A Discrete action is a Python int.
        is_discrete = isinstance(self.outer.action_space, spaces.Discrete)
        return row_by_row(lambda own: self.wrapper.call(int(own) if is_discrete else own), batch, self.copies)


class _ActionReplacer(BatchForm[WrapperT]):
    """It notes the latest masks, so as never to choose an illegal action."""

    def setup(self) -> None:
        self.actions = Actions(self.inner.action_space, scale=False)
        self.state["mask"] = np.ones((self.copies, sum(self.actions.choices)), bool)

    def observe(self, view: View, begun: np.ndarray | None) -> View:
        if view.mask is not None and view.mask.shape[1] == self.state["mask"].shape[1]:
            self.state["mask"][slice(None) if begun is None else begun] = view.mask
        return view


class StickyActions(_ActionReplacer[actions.StickyActions]):
    def setup(self) -> None:
        super().setup()
        self.state["has_acted"] = np.zeros(self.copies, bool)

    def restart(self, copies: np.ndarray) -> None:
        super().restart(copies)
        self.state["has_acted"][copies] = False

    def action(self, batch: Nested) -> Nested:
        state = self.state
        sticks = state["has_acted"] & (self.wrapper.rng.random(self.copies) < state["probability"])
        if sticks.any():
            if isinstance(space := self.inner.action_space, spaces.Discrete):
                sticks &= state["mask"][np.arange(self.copies), state["previous"] - space.start]
            batch = choose_rows(sticks, state["previous"], batch)
        # A copy, since the env may change the arrays that it is given.
        state["previous"] = map_leaves(np.array, batch)
        state["has_acted"][:] = True
        return batch


class ActionNoise(_ActionReplacer[actions.ActionNoise]):
    def action(self, batch: Nested) -> Nested:
        rng, space = self.wrapper.rng, self.inner.action_space
        if isinstance(space, spaces.Box) and self.state["sigma"].any():
            spread = per_row(self.state["sigma"], batch) * (space.high - space.low) / 2
            batch = (batch + spread * rng.standard_normal(batch.shape)).clip(space.low, space.high).astype(space.dtype)
        if self.state["probability"].any():
            leaves = self.actions.decode_leaves(self.actions.random_rows(rng, self.copies, self.state["mask"]))
            is_random = rng.random(self.copies) < self.state["probability"]
            batch = choose_rows(is_random, assemble(space, leaves.__getitem__), batch)
        return batch


class PadActionSpace(BatchForm[agents.PadActionSpace]):
    def observe(self, view: View, begun: np.ndarray | None) -> View:
        space = self.outer.action_space
        if view.mask is None or not isinstance(space, spaces.Discrete):
            return view
        mask, observation = np.pad(view.mask, [(0, 0), (0, space.n - view.mask.shape[1])]), view.observation
        if isinstance(observation, Mapping) and MASK_KEY in observation:
            observation = {**observation, MASK_KEY: mask.astype(np.int8)}
        return View(observation, mask)

    def action(self, batch: Nested) -> Nested:
        space = self.inner.action_space
        if isinstance(space, spaces.Discrete):
            return space.start + np.where(batch < space.n, batch, 0)
        assert isinstance(space, spaces.Box)
        return np.clip(batch[:, *map(slice, space.shape)], space.low, space.high)
