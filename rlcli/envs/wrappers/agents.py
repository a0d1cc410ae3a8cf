"""Wrappers for games of several agents, which let agents that differ, or that come and go, share a policy."""

import re
from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from gymnasium import spaces
from pettingzoo import ParallelEnv
from pettingzoo.utils import BaseParallelWrapper

from rlcli.envs.apis import Env, OneEnv, ParallelReset, ParallelStep, ResetOptions, agents_of, spaces_of
from rlcli.envs.spaces import MASK_KEY
from rlcli.envs.wrappers.base import Wrapper, require_api
from rlcli.envs.wrappers.boxes import box, common_box, padded, require_box, with_entry, with_zero, zeros_of
from rlcli.envs.wrappers.observations import ObservationTransform
from rlcli.envs.wrappers.transform import AgentSpaces, Transform


@dataclass
class AgentIndicator(ObservationTransform):
    """Append which agent this is, one-hot: as entries of a vector or channels of an image."""

    type_only: bool = False

    def _label(self, agent: Hashable) -> str:
        """An agent's type is its name without the number, as in `archer_0`."""
        return re.sub(r"_\d+$", "", str(agent)) if self.type_only else str(agent)

    def change_space(self, space: spaces.Space, own: AgentSpaces) -> spaces.Space:
        labels = list(dict.fromkeys(self._label(agent) for agent in agents_of(own.env)))
        self._count = len(labels)
        self._index = labels.index(self._label(own.agent))
        self._is_discrete = isinstance(space, spaces.Discrete)
        if isinstance(space, spaces.Discrete):
            return spaces.Discrete(space.n * self._count, start=space.start * self._count)

        space = require_box(space, "a vector, an image or a Discrete", axes=(1, 2, 3))
        # A grey image gains an axis for its channels.
        self._shape = (*space.shape, 1) if len(space.shape) == 2 else space.shape
        # In an image, the agent's own channel is as bright as a pixel can be.
        is_image = len(space.shape) > 1
        hot = space.high.max() if is_image and space.is_bounded("above") else 1
        self._indicator = np.zeros((*self._shape[:-1], self._count), space.dtype)
        self._indicator[..., self._index] = hot
        low = np.concatenate([space.low.reshape(self._shape), np.full_like(self._indicator, min(hot, 0))], axis=-1)
        high = np.concatenate([space.high.reshape(self._shape), np.full_like(self._indicator, max(hot, 0))], axis=-1)
        return box(low, high, space.dtype)

    def change(self, value: Any) -> object:
        if self._is_discrete:
            return np.int64(value) * self._count + self._index
        return np.concatenate([np.reshape(value, self._shape), self._indicator], axis=-1)


@dataclass
class PadObservations(ObservationTransform):
    """Pad with zeros to the largest agent's shape, so that all can share a policy."""

    def change_space(self, space: spaces.Space, own: AgentSpaces) -> spaces.Space:
        everyones = [self._incoming_space(own.env, agent) for agent in agents_of(own.env)]
        # It stays None for Discrete values, which need no padding.
        self._shape: tuple[int, ...] | None = None
        discretes = [part for part in everyones if isinstance(part, spaces.Discrete)]
        if len(discretes) == len(everyones):
            start = min(part.start for part in discretes)
            stop = max(part.start + part.n for part in discretes)
            return spaces.Discrete(stop - start, start=start)
        wanted = "a Box for every agent, or a Discrete for every agent"
        common = common_box([require_box(part, wanted) for part in everyones])
        self._shape = common.shape
        return common

    def _incoming_space(self, env: Env, agent: Hashable) -> spaces.Space:
        whole, _ = spaces_of(env, agent)
        if self.key is None:
            return whole
        if not isinstance(whole, spaces.Dict):
            raise ValueError(f"finds no entry '{self.key}' in the observation")
        return whole[self.key]

    def change(self, value: object) -> object:
        if self._shape is None:
            return value
        return padded(np.asarray(value), self._shape)


@dataclass
class PadActionSpace(Transform):
    """Widen to the largest agent's action space. Extra choices mean the first action; extra values are dropped."""

    def setup(self, own: AgentSpaces) -> None:
        everyones = [spaces_of(own.env, agent)[1] for agent in agents_of(own.env)]
        discretes = [space for space in everyones if isinstance(space, spaces.Discrete)]
        boxes = [space for space in everyones if isinstance(space, spaces.Box)]
        inner = own.action_space
        # The padded length of a mask.
        self._choices = 0
        if isinstance(inner, spaces.Discrete) and len(discretes) == len(everyones):
            self._choices = int(max(space.n for space in discretes))
            own.action_space = spaces.Discrete(self._choices)
        elif isinstance(inner, spaces.Box) and len(boxes) == len(everyones):
            own.action_space = common_box(boxes)
        else:
            raise ValueError("needs Box actions for every agent, or Discrete ones for every agent")
        self._inner: spaces.Discrete | spaces.Box = inner
        if isinstance(own.observation_space, spaces.Dict) and MASK_KEY in own.observation_space.spaces:
            own.observation_space = with_entry(own.observation_space, MASK_KEY, box(0, 1, np.int8, (self._choices,)))

    def observation(self, observation: object) -> object:
        """Pad the mask, so that it forbids the extra choices."""
        if isinstance(observation, Mapping) and MASK_KEY in observation:
            return {**observation, MASK_KEY: padded(np.asarray(observation[MASK_KEY], np.int8), (self._choices,))}
        if self.info and MASK_KEY in self.info:
            self.info[MASK_KEY] = padded(np.asarray(self.info[MASK_KEY], np.int8), (self._choices,))
        return observation

    def action(self, action: Any) -> object:
        inner = self._inner
        if isinstance(inner, spaces.Discrete):
            choice = action if action < inner.n else 0
            return int(inner.start + choice)
        return np.clip(action[tuple(map(slice, inner.shape))], inner.low, inner.high)


@dataclass
class BlackDeath(Wrapper):
    """Keep absent agents in the game, with zero observations and rewards, until it ends for all."""

    def wrap(self, env: OneEnv) -> OneEnv:
        require_api(env, "parallel")
        return _KeepAbsentAgents(env)


class _KeepAbsentAgents(BaseParallelWrapper):
    def __init__(self, env: ParallelEnv) -> None:
        super().__init__(env)
        self._spaces = {agent: with_zero(require_box(env.observation_space(agent))) for agent in env.possible_agents}

    def observation_space(self, agent: Hashable) -> spaces.Space:
        return self._spaces[agent]

    def reset(self, seed: int | None = None, options: ResetOptions = None) -> ParallelReset:
        observations, infos = self.env.reset(seed=seed, options=options)
        self.agents = list(self.env.possible_agents)
        return self._fill_with_zeros(observations), {agent: infos.get(agent, {}) for agent in self.agents}

    def step(self, actions: Mapping[Hashable, object]) -> ParallelStep:
        everyone = self.agents
        actions = {agent: actions[agent] for agent in self.env.agents}
        observations, rewards, _, truncations, infos = self.env.step(actions)
        game_over = not self.env.agents
        truncated = any(truncations.values())
        if game_over:
            self.agents = []
        return (
            self._fill_with_zeros(observations),
            {agent: rewards.get(agent, 0.0) for agent in everyone},
            dict.fromkeys(everyone, game_over and not truncated),
            dict.fromkeys(everyone, game_over and truncated),
            {agent: infos.get(agent, {}) for agent in everyone},
        )

    def _fill_with_zeros(self, observations: Mapping[Hashable, object]) -> dict[Hashable, object]:
        return {
            agent: observations[agent] if agent in observations else zeros_of(space)
            for agent, space in self._spaces.items()
        }
