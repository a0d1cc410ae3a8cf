"""What a wrapper does to one agent, and the three hosts that apply it: one per env API."""

import copy
import functools
from dataclasses import dataclass
from typing import Any, ClassVar

import gymnasium
import numpy as np
from pettingzoo.utils import BaseParallelWrapper, BaseWrapper

from rlcli.base.seeds import stream
from rlcli.envs.make import kind_of

SOLO = "agent"


def agents_of(env: Any) -> list[Any]:
    return [SOLO] if kind_of(env) in ("single", "vector") else list(env.possible_agents)


def spaces_of(env: Any, agent: Any) -> tuple[Any, Any]:
    """An agent's observation space and action space."""
    match kind_of(env):
        case "single":
            return env.observation_space, env.action_space
        case "vector":
            return env.single_observation_space, env.single_action_space
    return env.observation_space(agent), env.action_space(agent)


class Wrapper:
    """A built-in wrapper: a dataclass of its arguments. It raises ValueError on an env that it can't take."""

    # Arguments that may follow a schedule. The others shape a space or a buffer.
    schedulable: ClassVar[tuple[str, ...]] = ()
    # Its name in the stack, which keeps its random stream apart from the others'.
    name = ""
    _seed: int | None = None

    def wrap(self, env: Any) -> Any:
        raise NotImplementedError

    def reseed(self, seed: int | None) -> None:
        """An unseeded reset carries the stream on, as Gymnasium's envs do."""
        if seed is not None:
            self._seed = seed
            self.__dict__.pop("rng", None)

    @functools.cached_property
    def rng(self) -> np.random.Generator:
        return np.random.default_rng() if self._seed is None else stream(self._seed, self.name)


@dataclass
class Seat:
    """What a transform may know of its agent. It replaces the spaces that it changes."""

    env: Any
    agent: Any
    observation_space: Any
    action_space: Any


class Transform(Wrapper):
    """A wrapper that treats each agent alone. Every agent gets its own copy."""

    info: Any = None

    def setup(self, seat: Seat) -> None:
        pass

    def restart(self) -> None:
        """An episode begins for the agent."""

    def observation(self, observation: Any) -> Any:
        return observation

    def action(self, action: Any) -> Any:
        return action

    def reward(self, reward: float, terminated: bool) -> float:
        return reward

    def expired(self) -> bool:
        return False

    def wrap(self, env: Any) -> Any:
        host = {"single": _SingleHost, "parallel": _ParallelHost, "turns": _TurnHost}[kind_of(env)]
        transforms, seats = {}, {}
        for agent in agents_of(env):
            transforms[agent], seats[agent] = copy.copy(self), Seat(env, agent, *spaces_of(env, agent))
            transforms[agent].name = f"{self.name}/{agent}"
            transforms[agent].setup(seats[agent])
        return host(env, transforms, seats)

    def see(self, observation: Any, info: Any) -> Any:
        self.info = info
        return self.observation(observation)


class _SingleHost(gymnasium.Wrapper):
    def __init__(self, env: Any, transforms: dict[Any, Transform], seats: dict[Any, Seat]) -> None:
        super().__init__(env)
        self.transforms, self._transform = transforms, transforms[SOLO]
        self.observation_space, self.action_space = seats[SOLO].observation_space, seats[SOLO].action_space

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Any, Any]:
        observation, info = self.env.reset(seed=seed, options=options)
        self._transform.reseed(seed)
        self._transform.restart()
        return self._transform.see(observation, info), info

    def step(self, action: Any) -> tuple[Any, Any, bool, bool, Any]:
        transform = self._transform
        observation, reward, terminated, truncated, info = self.env.step(transform.action(action))
        reward = transform.reward(reward, terminated)  # type: ignore[arg-type]
        return transform.see(observation, info), reward, terminated, truncated or transform.expired(), info


class _ManyAgents:
    def __init__(self, env: Any, transforms: dict[Any, Transform], seats: dict[Any, Seat]) -> None:
        super().__init__(env)  # type: ignore[call-arg]
        self.transforms, self._seats = transforms, seats

    def observation_space(self, agent: Any) -> Any:
        return self._seats[agent].observation_space

    def action_space(self, agent: Any) -> Any:
        return self._seats[agent].action_space

    def _restart(self, seed: int | None) -> None:
        for transform in self.transforms.values():
            transform.reseed(seed)
            transform.restart()

    def _expired(self) -> bool:
        return any(transform.expired() for transform in self.transforms.values())


class _ParallelHost(_ManyAgents, BaseParallelWrapper):
    _cut = False

    @property
    def agents(self) -> list[Any]:
        return [] if self._cut else self.env.agents

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Any, Any]:
        observations, infos = self.env.reset(seed=seed, options=options)
        self._cut = False
        self._left: set[Any] = set()
        self._restart(seed)
        return self._see(observations, infos), infos

    def step(self, actions: dict[Any, Any]) -> tuple[Any, Any, Any, Any, Any]:
        transforms = self.transforms
        actions = {agent: transforms[agent].action(action) for agent, action in actions.items()}
        observations, rewards, terminations, truncations, infos = self.env.step(actions)
        present = set(self.env.agents)
        for agent in self._left & present:
            transforms[agent].restart()
        self._left = (self._left | set(actions)) - present
        rewards = {a: transforms[a].reward(reward, terminations.get(a, False)) for a, reward in rewards.items()}
        if self._expired():
            self._cut, truncations = True, dict.fromkeys([*truncations, *present], True)
        return self._see(observations, infos), rewards, terminations, truncations, infos

    def _see(self, observations: dict[Any, Any], infos: dict[Any, Any]) -> dict[Any, Any]:
        return {
            agent: self.transforms[agent].see(observation, infos.get(agent))
            if agent in self.transforms
            else observation
            for agent, observation in observations.items()
        }


class _TurnHost(_ManyAgents, BaseWrapper):
    """Keeps its own rewards, and each agent's latest observation: a frame stack advances once a turn."""

    truncations: dict[Any, bool]

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> None:
        self.env.reset(seed=seed, options=options)
        self._restart(seed)
        self._seen: dict[Any, Any] = {}
        self._cut = False
        self.agents, self.agent_selection = list(self.env.agents), self.env.agent_selection
        self.rewards = dict.fromkeys(self.agents, 0.0)
        self._cumulative_rewards = dict(self.rewards)
        self._follow()

    def step(self, action: Any) -> None:
        mover = self.agent_selection
        if self._cut:
            self._was_dead_step(action)
            self.agent_selection = self.agents[0] if self.agents else mover
            return
        leaving = self.terminations[mover] or self.truncations[mover]
        self.env.step(action if leaving else self.transforms[mover].action(action))
        self._cumulative_rewards[mover] = 0.0
        self.rewards = {
            agent: reward if leaving else self.transforms[agent].reward(reward, self.env.terminations.get(agent, False))
            for agent, reward in self.env.rewards.items()
        }
        self._cumulative_rewards = {
            agent: self._cumulative_rewards.get(agent, 0.0) + self.rewards.get(agent, 0.0) for agent in self.env.agents
        }
        self._follow()
        if self.agents and self._expired():
            self._cut = True
            self.truncations = dict.fromkeys(self.agents, True)
            self._seen = {self.agent_selection: self._seen[self.agent_selection]}

    def _follow(self) -> None:
        env = self.env
        self.agents, self.agent_selection = list(env.agents), env.agent_selection
        self.terminations, self.truncations, self.infos = dict(env.terminations), dict(env.truncations), dict(env.infos)
        if self.agents:
            self._seen.pop(self.agent_selection, None)
            self.observe(self.agent_selection)

    def observe(self, agent: Any) -> Any:
        if agent not in self._seen:
            self._seen[agent] = self.transforms[agent].see(self.env.observe(agent), self.infos.get(agent))
        return self._seen[agent]
