"""Wrappers that change when steps happen and when episodes end."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from typing import Any

import gymnasium
from pettingzoo import ParallelEnv
from pettingzoo.utils import BaseParallelWrapper

from rlcli.base.settings import Count, Size
from rlcli.envs.apis import Info, OneEnv, ParallelReset, ParallelStep, ResetOptions, SingleStep
from rlcli.envs.wrappers.base import Wrapper, require_api
from rlcli.envs.wrappers.boxes import zeros_of
from rlcli.envs.wrappers.transform import Transform


@dataclass
class TimeLimit(Transform):
    """Truncate the episode once an agent has taken `steps` actions."""

    steps: Size
    schedulable = ("steps",)

    def restart(self) -> None:
        self._taken = 0

    def action(self, action: object) -> object:
        self._taken += 1
        return action

    def expired(self) -> bool:
        return self._taken >= self.steps


@dataclass
class FrameSkip(Wrapper):
    """Repeat each action for `skip` steps, or a number drawn from `[LOW, HIGH]`, and sum the rewards."""

    skip: tuple[Size, Size] | Size = 4
    schedulable = ("skip",)

    def wrap(self, env: OneEnv) -> OneEnv:
        if isinstance(self.skip, tuple) and self.skip[0] > self.skip[1]:
            raise ValueError(f"has a reversed range, {list(self.skip)}")
        require_api(env, "single", "parallel")
        if isinstance(env, gymnasium.Env):
            return _SingleFrameSkip(env, self)
        return _ParallelFrameSkip(env, self)

    def draw_repeats(self) -> int:
        if isinstance(self.skip, tuple):
            low, high = self.skip
            return int(self.rng.integers(low, high, endpoint=True))
        return self.skip


class _SingleFrameSkip(gymnasium.Wrapper):
    def __init__(self, env: gymnasium.Env, wrapper: FrameSkip) -> None:
        super().__init__(env)
        self._wrapper = wrapper

    def reset(self, *, seed: int | None = None, options: ResetOptions = None) -> tuple[object, Info]:
        self._wrapper.reseed(seed)
        return self.env.reset(seed=seed, options=options)

    def step(self, action: object) -> SingleStep:
        total = 0.0
        reward: Any
        for _ in range(self._wrapper.draw_repeats()):
            observation, reward, terminated, truncated, info = self.env.step(action)
            total += reward
            if terminated or truncated:
                break
        return observation, total, terminated, truncated, info


class _ParallelFrameSkip(BaseParallelWrapper):
    def __init__(self, env: ParallelEnv, wrapper: FrameSkip) -> None:
        super().__init__(env)
        self._wrapper = wrapper

    def reset(self, seed: int | None = None, options: ResetOptions = None) -> ParallelReset:
        self._wrapper.reseed(seed)
        return self.env.reset(seed=seed, options=options)

    def step(self, actions: Mapping[Hashable, object]) -> ParallelStep:
        # Each frame updates these, so an agent that leaves part of the way through keeps its last entries.
        observations: dict[Hashable, object] = {}
        totals: dict[Hashable, float] = {}
        terminations: dict[Hashable, bool] = {}
        truncations: dict[Hashable, bool] = {}
        infos: dict[Hashable, Info] = {}
        for _ in range(self._wrapper.draw_repeats()):
            repeated = {agent: actions[agent] for agent in self.env.agents}
            new_observations, rewards, new_terminations, new_truncations, new_infos = self.env.step(repeated)
            observations.update(new_observations)
            terminations.update(new_terminations)
            truncations.update(new_truncations)
            infos.update(new_infos)
            for agent, reward in rewards.items():
                totals[agent] = totals.get(agent, 0.0) + reward
            # An agent that has just joined has no action to repeat.
            if not self.env.agents or not set(self.env.agents).issubset(actions):
                break
        return observations, totals, terminations, truncations, infos


@dataclass
class NoopReset(Wrapper):
    """Start each episode with 1 to `max_noops` idle steps: the first action, or zeros."""

    max_noops: Count = 30
    schedulable = ("max_noops",)

    def wrap(self, env: OneEnv) -> OneEnv:
        require_api(env, "single", "parallel")
        if isinstance(env, gymnasium.Env):
            return _SingleNoopReset(env, self)
        return _ParallelNoopReset(env, self)

    def draw_noops(self) -> int:
        if not self.max_noops:
            return 0
        return int(self.rng.integers(1, self.max_noops, endpoint=True))


class _SingleNoopReset(gymnasium.Wrapper):
    def __init__(self, env: gymnasium.Env, wrapper: NoopReset) -> None:
        super().__init__(env)
        self._wrapper = wrapper

    def reset(self, *, seed: int | None = None, options: ResetOptions = None) -> tuple[object, Info]:
        self._wrapper.reseed(seed)
        observation, info = self.env.reset(seed=seed, options=options)
        noop = zeros_of(self.action_space)
        for _ in range(self._wrapper.draw_noops()):
            observation, _, terminated, truncated, info = self.env.step(noop)
            if terminated or truncated:
                return self.env.reset(options=options)
        return observation, info


class _ParallelNoopReset(BaseParallelWrapper):
    def __init__(self, env: ParallelEnv, wrapper: NoopReset) -> None:
        super().__init__(env)
        self._wrapper = wrapper

    def reset(self, seed: int | None = None, options: ResetOptions = None) -> ParallelReset:
        self._wrapper.reseed(seed)
        observations, infos = self.env.reset(seed=seed, options=options)
        for _ in range(self._wrapper.draw_noops()):
            noops = {agent: zeros_of(self.action_space(agent)) for agent in self.env.agents}
            observations, _, _, _, infos = self.env.step(noops)
            if not self.env.agents:
                return self.env.reset(options=options)
        return {agent: observations[agent] for agent in self.env.agents}, infos
