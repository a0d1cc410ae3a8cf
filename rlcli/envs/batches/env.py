"""One face for every batched env: Gymnasium's VectorEnv or a user's class, of arrays or tensors, and of any agents."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from gymnasium import spaces
from gymnasium.vector import AutoresetMode, VectorEnv

from rlcli.base.errors import UsageError
from rlcli.envs.apis import SOLO, Batch, Info, ResetOptions
from rlcli.envs.batches.resets import Resets
from rlcli.envs.batches.values import CopyMisfit, Nested, as_array, as_infos, as_tensors, device_of, map_leaves
from rlcli.envs.conventions import batched_mask_method
from rlcli.envs.misfits import Misfit, fitted
from rlcli.envs.spaces import MASK_KEY

# Where an env that resets on the same step keeps the observations that ended episodes.
FINAL_KEYS = "final_obs", "final_observation"
_FLOAT, _BOOL = np.dtype(np.float64), np.dtype(bool)

# One agent's observations in every copy, and infos that hold its masks if there are any, as the env gave them.
Part = tuple[Nested, Info]


@dataclass
class BatchStep:
    # For each agent.
    parts: list[Part]
    # [agents, copies] each.
    rewards: np.ndarray
    terminated: np.ndarray
    truncated: np.ndarray
    infos: Info


class BatchedEnv(Batch):
    """Takes and gives values agent by agent. `raw` is the env itself, which may be of any class."""

    def __init__(self, raw: Any, copies: int, mask_method: bool) -> None:
        for method in ("reset", "step"):
            if not callable(getattr(raw, method, None)):
                raise UsageError(f"A batched env needs a {method} method, and {type(raw).__name__} has none.")
        if copies < 1:
            raise UsageError(f"A batched env needs one copy or more, and its num_envs is {copies}.")
        named_agents = _agents_of(raw)
        # Whether its values have an axis or a key for the agent.
        self._names_agents = bool(named_agents)
        self.agents = named_agents or [SOLO]
        self.spaces = {
            agent: (_space_of(raw, "observation", agent), _space_of(raw, "action", agent)) for agent in self.agents
        }
        self.raw, self.copies = raw, copies
        self.resets = Resets(raw)
        has_choices = any(not isinstance(space, spaces.Box) for _, space in self.spaces.values())
        self._mask_method = batched_mask_method(raw) if mask_method and has_choices else None
        state_shape = list(getattr(getattr(raw, "single_state_space", None), "shape", None) or ())
        # The length of one copy's `state()`, or 0 if the env doesn't give that as a vector.
        self.state_size = int(state_shape[0]) if len(state_shape) == 1 else 0

        # Actions go back in the form that the first observations came in: as tensors on this device, and by agent.
        self._device: object | None = None
        self._is_by_agent = False
        self._has_stepped = False

    def reset(self, rows: np.ndarray, seed: int | None, options: ResetOptions) -> list[Part]:
        """Reset the copies that `rows` marks. What the parts hold for the others means nothing."""
        outcome = self.raw.reset(**self.resets.arguments(seed, options, rows, self._outgoing))
        if not (isinstance(outcome, tuple) and len(outcome) == 2):
            raise UsageError("The reset of a batched env must return (observations, infos).")
        observations, infos = outcome
        if not self._has_stepped:
            self._device = device_of(observations)
            self._is_by_agent = self._has_agent_keys(observations)
        return self._parts(observations, self._with_method_masks(as_infos(infos)))

    def step(self, actions: list[Nested]) -> BatchStep:
        """`actions` has a batch for each agent."""
        observations, rewards, terminated, truncated, infos = self._step_raw(self._joined(actions))
        infos = as_infos(infos)
        if self.resets.is_undeclared and any(key in infos for key in FINAL_KEYS):
            self.resets.mode = AutoresetMode.SAME_STEP
        return BatchStep(
            self._parts(observations, self._with_method_masks(infos)),
            self._table(rewards, _FLOAT, "batch of rewards"),
            self._table(terminated, _BOOL, "batch of terminations"),
            self._table(truncated, _BOOL, "batch of truncations"),
            infos,
        )

    def final_parts(self, infos: Info) -> list[Part] | None:
        """What the copies saw last that the env has reset already, if its infos tell."""
        finals = next((infos[key] for key in FINAL_KEYS if key in infos), None)
        return None if finals is None else self._parts(finals, as_infos(infos.get("final_info")))

    def state(self) -> np.ndarray:
        """[copies, state size]"""
        return fitted(as_array(self.raw.state()), (self.copies, self.state_size), _FLOAT, "batch of states")

    def _step_raw(self, actions: Nested) -> Nested:
        is_first, self._has_stepped = not self._has_stepped, True
        try:
            return self.raw.step(self._outgoing(actions))
        except (TypeError, AttributeError, AssertionError):
            # A VectorEnv may give tensors and yet want arrays, as its action space says.
            if not (is_first and self._device is not None and isinstance(self.raw, VectorEnv)):
                raise
        self._device = None
        return self.raw.step(actions)

    def _outgoing(self, value: Nested) -> Nested:
        return value if self._device is None else as_tensors(value, self._device)

    def _with_method_masks(self, infos: Info) -> Info:
        if self._mask_method is None:
            return infos
        masks = as_array(self._mask_method())
        return {MASK_KEY: masks if isinstance(masks, Mapping) else np.asarray(masks)}

    def _parts(self, observations: Nested, infos: Info) -> list[Part]:
        if not self._names_agents:
            return [(observations, infos)]
        parts: list[Part] = []
        for place, agent in enumerate(self.agents):
            if infos.get(MASK_KEY) is not None:
                own_infos = {MASK_KEY: self._own(infos[MASK_KEY], place, MASK_KEY)}
            else:
                own_infos = next((as_infos(own) for key, own in infos.items() if key == agent), {})
            parts.append((self._own(observations, place, "observations"), own_infos))
        return parts

    def _has_agent_keys(self, value: Nested) -> bool:
        return self._names_agents and isinstance(value, Mapping) and any(agent in value for agent in self.agents)

    def _own(self, value: Nested, place: int, name: str) -> Nested:
        """One agent's batch, from a mapping by agent, or else from nested arrays of [copies, agents, ...]."""
        if self._has_agent_keys(value):
            if self.agents[place] not in value:
                raise Misfit(f"There is no entry for {self.agents[place]} in its {name}.")
            return value[self.agents[place]]

        def column(leaf: Nested) -> np.ndarray:
            array, start = np.asarray(as_array(leaf)), (self.copies, len(self.agents))
            if array.shape[:2] != start:
                raise Misfit(f"The shape of its {name}, {array.shape}, should start with copies and agents: {start}.")
            return array[:, place]

        return map_leaves(column, value)

    def _table(self, value: Nested, dtype: np.dtype, name: str) -> np.ndarray:
        """A reward or a flag, as [agents, copies]. One value for a copy holds for all its agents."""
        agents = len(self.agents)
        if self._has_agent_keys(value):
            parts = [as_array(self._own(value, place, name)) for place in range(agents)]
            return np.stack([self._one_for_each_copy(part, dtype, name) for part in parts])
        value = as_array(value)
        if agents == 1:
            return self._one_for_each_copy(value, dtype, name)[None]
        if np.size(value) == self.copies:
            return np.broadcast_to(self._one_for_each_copy(value, dtype, name), (agents, self.copies))
        return fitted(value, (self.copies, agents), dtype, name).T

    def _one_for_each_copy(self, value: Nested, dtype: np.dtype, name: str) -> np.ndarray:
        try:
            return fitted(value, (self.copies,), dtype, name)
        except Misfit as misfit:
            if isinstance(value, np.ndarray) and value.dtype.kind in "fiu" and value.size == self.copies:
                # With the right size, only a flag that is neither 0 nor 1 can have failed.
                for copy in np.flatnonzero(~np.isin(value, (0, 1)))[:1]:
                    raise CopyMisfit(str(misfit), int(copy)) from None
            raise

    def _joined(self, actions: list[Nested]) -> Nested:
        if not self._names_agents:
            return actions[0]
        if self._is_by_agent:
            return dict(zip(self.agents, actions, strict=True))
        return map_leaves(lambda *parts: np.stack(parts, axis=1), *actions)


def _agents_of(env: object) -> list[Hashable]:
    """Empty for an env of one agent."""
    agents = getattr(env, "possible_agents", None)
    return list(agents) if isinstance(agents, list | tuple) else []


def _space_of(env: object, what: str, agent: Hashable) -> spaces.Space:
    """One copy's space for `agent`. The env gives one for all its agents, or a dict or a function of the agent."""
    space = getattr(env, f"single_{what}_space", None)
    if callable(space):
        space = space(agent)
    elif isinstance(space, dict):
        space = space.get(agent)
    if not isinstance(space, spaces.Space):
        whose = "one copy" if agent == SOLO else f"{agent} in one copy"
        raise UsageError(
            f"A batched env needs single_{what}_space, the Gymnasium space of {whose}, "
            f"and {type(env).__name__} has none."
        )
    return space
