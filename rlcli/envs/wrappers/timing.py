"""Wrappers that change when steps happen and when episodes end."""

from dataclasses import dataclass
from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces
from pettingzoo.utils import BaseParallelWrapper

from rlcli.base.settings import Count, Size
from rlcli.envs.make import KIND_NAMES, kind_of
from rlcli.envs.spaces import assemble, walk
from rlcli.envs.wrappers.boxes import need_box, with_zero
from rlcli.envs.wrappers.transform import Transform, Wrapper


def _host(wrapper: Wrapper, env: Any, **hosts: type) -> Any:
    if kind_of(env) not in hosts:
        fits = " or ".join(KIND_NAMES[kind] for kind in hosts)
        raise ValueError(f"needs a {fits} env, and this one is {KIND_NAMES[kind_of(env)]}")
    host = hosts[kind_of(env)](env)
    host.settings = wrapper
    return host


def _zeros(space: Any) -> Any:
    leaves = dict(walk(space))

    def zero(path: Any) -> Any:
        leaf = leaves[path]
        if isinstance(leaf, spaces.Discrete | spaces.MultiDiscrete):
            return leaf.start
        return np.zeros(leaf.shape, leaf.dtype)

    return assemble(space, zero)


@dataclass
class TimeLimit(Transform):
    """Truncate the episode once an agent has taken `steps` actions."""

    steps: Size
    schedulable = ("steps",)

    def restart(self) -> None:
        self._taken = 0

    def action(self, action: Any) -> Any:
        self._taken += 1
        return action

    def expired(self) -> bool:
        return self._taken >= self.steps


@dataclass
class FrameSkip(Wrapper):
    """Repeat each action for `skip` steps, or a number drawn from `[LOW, HIGH]`, and sum the rewards."""

    skip: tuple[Size, Size] | Size = 4
    schedulable = ("skip",)

    def wrap(self, env: Any) -> Any:
        if isinstance(self.skip, tuple) and self.skip[0] > self.skip[1]:
            raise ValueError(f"has a reversed range, {list(self.skip)}")
        return _host(self, env, single=_SingleSkip, parallel=_ParallelSkip)

    def draw(self) -> int:
        return int(self.rng.integers(*self.skip, endpoint=True)) if isinstance(self.skip, tuple) else self.skip


class _Seeded:
    """Mixed into a host: gives its wrapper each episode's seed."""

    env: Any
    settings: Any

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Any, Any]:
        self.settings.reseed(seed)
        return self.env.reset(seed=seed, options=options)


class _SingleSkip(_Seeded, gymnasium.Wrapper):
    def step(self, action: Any) -> tuple[Any, Any, bool, bool, Any]:
        total = 0.0
        for _ in range(self.settings.draw()):
            observation, reward, terminated, truncated, info = self.env.step(action)
            total += reward
            if terminated or truncated:
                break
        return observation, total, terminated, truncated, info


class _ParallelSkip(_Seeded, BaseParallelWrapper):
    def step(self, actions: dict[Any, Any]) -> Any:
        observations, terminations, truncations, infos = latest = {}, {}, {}, {}  # type: ignore[var-annotated]
        totals: dict[Any, float] = {}
        for _ in range(self.settings.draw()):
            seen, rewards, *rest = self.env.step({agent: actions[agent] for agent in self.env.agents})
            for merged, news in zip(latest, (seen, *rest), strict=True):
                merged.update(news)
            totals |= {agent: totals.get(agent, 0.0) + reward for agent, reward in rewards.items()}
            # An agent that has just joined has no action to repeat.
            if not self.env.agents or not set(self.env.agents) <= set(actions):
                break
        return observations, totals, terminations, truncations, infos


@dataclass
class NoopReset(Wrapper):
    """Start each episode with 1 to `max_noops` idle steps: the first action, or zeros."""

    max_noops: Count = 30
    schedulable = ("max_noops",)

    def wrap(self, env: Any) -> Any:
        return _host(self, env, single=_SingleNoops, parallel=_ParallelNoops)

    def draw(self) -> int:
        return int(self.rng.integers(1, self.max_noops, endpoint=True)) if self.max_noops else 0


class _SingleNoops(_Seeded, gymnasium.Wrapper):
    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Any, Any]:
        observation, info = super().reset(seed, options)
        noop = _zeros(self.action_space)
        for _ in range(self.settings.draw()):
            observation, _, terminated, truncated, info = self.env.step(noop)
            if terminated or truncated:
                return self.env.reset(options=options)
        return observation, info


class _ParallelNoops(_Seeded, BaseParallelWrapper):
    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Any, Any]:
        observations, infos = super().reset(seed, options)
        for _ in range(self.settings.draw()):
            observations, *_, infos = self.env.step({a: _zeros(self.action_space(a)) for a in self.env.agents})
            if not self.env.agents:
                return self.env.reset(options=options)
        return {agent: observations[agent] for agent in self.env.agents}, infos


@dataclass
class EpisodicLife(Wrapper):
    """End the episode, but not the game, when `info["lives"]` falls. Scores still cover the whole game."""

    def wrap(self, env: Any) -> Any:
        return _host(self, env, single=_Lives)


class _Lives(gymnasium.Wrapper):
    _paused: tuple[Any, Any] | None = None

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Any, Any]:
        observation, info = self._paused or self.env.reset(seed=seed, options=options)
        self._paused, self._lives = None, info.get("lives", 0)
        return observation, info

    def step(self, action: Any) -> tuple[Any, Any, bool, bool, Any]:
        observation, reward, terminated, truncated, info = self.env.step(action)
        lives, self._lives = self._lives, info.get("lives", 0)
        if 0 < self._lives < lives and not (terminated or truncated):
            self._paused, terminated = (observation, info), True
        return observation, reward, terminated, truncated, info


@dataclass
class FireReset(Wrapper):
    """Serve the ball at each reset, in an Atari game that has a FIRE action."""

    def wrap(self, env: Any) -> Any:
        if not hasattr(env.unwrapped, "get_action_meanings"):
            raise ValueError("needs an Atari game")
        return _host(self, env, single=_Serving)


class _Serving(gymnasium.Wrapper):
    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Any, Any]:
        observation, info = self.env.reset(seed=seed, options=options)
        for action in (1, 2) if "FIRE" in self.get_wrapper_attr("get_action_meanings")() else ():
            observation, _, terminated, truncated, info = self.env.step(action)
            if terminated or truncated:
                return self.env.reset(options=options)
        return observation, info


@dataclass
class BlackDeath(Wrapper):
    """Keep absent agents in the game, with zero observations and rewards, until it ends for all."""

    def wrap(self, env: Any) -> Any:
        host = _host(self, env, parallel=_Undead)
        for agent in env.possible_agents:
            need_box(env.observation_space(agent))
        host.spaces = {agent: with_zero(env.observation_space(agent)) for agent in env.possible_agents}
        return host


class _Undead(BaseParallelWrapper):
    spaces: dict[Any, Any]

    def observation_space(self, agent: Any) -> Any:
        return self.spaces[agent]

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Any, Any]:
        observations, infos = self.env.reset(seed=seed, options=options)
        self.agents = list(self.env.possible_agents)
        return self._filled(observations), {agent: infos.get(agent, {}) for agent in self.agents}

    def step(self, actions: dict[Any, Any]) -> Any:
        observations, rewards, _, truncations, infos = self.env.step({a: actions[a] for a in self.env.agents})
        everyone, over, cut = self.agents, not self.env.agents, any(truncations.values())
        self.agents = [] if over else everyone
        return (
            self._filled(observations),
            {agent: rewards.get(agent, 0.0) for agent in everyone},
            dict.fromkeys(everyone, over and not cut),
            dict.fromkeys(everyone, over and cut),
            {agent: infos.get(agent, {}) for agent in everyone},
        )

    def _filled(self, observations: dict[Any, Any]) -> dict[Any, Any]:
        return {a: observations[a] if a in observations else _zeros(space) for a, space in self.spaces.items()}
