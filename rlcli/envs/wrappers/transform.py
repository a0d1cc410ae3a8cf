"""What a wrapper does to one agent, and the three hosts that apply it: one per env API."""

import copy
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import gymnasium
from gymnasium import spaces
from pettingzoo import AECEnv, ParallelEnv
from pettingzoo.utils import BaseParallelWrapper, BaseWrapper

from rlcli.envs.apis import (
    SOLO,
    Env,
    Info,
    OneEnv,
    ParallelReset,
    ParallelStep,
    ResetOptions,
    SingleStep,
    agents_of,
    kind_of,
    spaces_of,
)
from rlcli.envs.wrappers.base import Wrapper


@dataclass
class AgentSpaces:
    """One agent of the env that is being wrapped. A transform's `setup` replaces the spaces that it changes."""

    env: Env
    agent: Hashable
    observation_space: spaces.Space
    action_space: spaces.Space


class Transform(Wrapper):
    """A wrapper that treats each agent alone. Every agent gets its own copy, and a host calls that copy's hooks."""

    # The info that came with the agent's latest observation.
    info: Info | None = None

    def setup(self, own: AgentSpaces) -> None:
        """Check the agent's spaces, and replace those that change."""

    def restart(self) -> None:
        """An episode begins for the agent."""

    def observation(self, observation: Any) -> object:
        """What the agent sees in place of `observation`."""
        return observation

    def action(self, action: Any) -> object:
        """What the env is sent in place of `action`."""
        return action

    def reward(self, reward: float, terminated: bool) -> float:
        return reward

    def expired(self) -> bool:
        """Whether to truncate the episode now, for all the agents."""
        return False

    def observe(self, observation: object, info: Info | None) -> object:
        """Hosts call this, so that the `observation` hook can read `self.info`."""
        self.info = info
        return self.observation(observation)

    def for_each_agent(self, env: Env) -> tuple[dict[Hashable, Self], dict[Hashable, AgentSpaces]]:
        """Each agent's own copy of this wrapper, set up, and the spaces that it gives."""
        transforms = {}
        agent_spaces = {}
        for agent in agents_of(env):
            transforms[agent] = copy.copy(self)
            transforms[agent].name = f"{self.name}/{agent}"
            agent_spaces[agent] = AgentSpaces(env, agent, *spaces_of(env, agent))
            transforms[agent].setup(agent_spaces[agent])
        self._instances: list[Any] = list(transforms.values())
        return transforms, agent_spaces

    def wrap(self, env: OneEnv) -> OneEnv:
        transforms, agent_spaces = self.for_each_agent(env)
        if isinstance(env, gymnasium.Env):
            return _SingleHost(env, transforms[SOLO], agent_spaces[SOLO])
        if kind_of(env) == "parallel":
            return _ParallelHost(env, transforms, agent_spaces)
        return _TurnHost(env, transforms, agent_spaces)

    def instances(self) -> Sequence[Self]:
        """One for each agent, in the order of `agents_of`."""
        return self._instances


class _SingleHost(gymnasium.Wrapper):
    def __init__(self, env: gymnasium.Env, transform: Transform, own: AgentSpaces) -> None:
        super().__init__(env)
        self._transform = transform
        self.observation_space = own.observation_space
        self.action_space = own.action_space

    def reset(self, *, seed: int | None = None, options: ResetOptions = None) -> tuple[object, Info]:
        observation, info = self.env.reset(seed=seed, options=options)
        self._transform.reseed(seed)
        self._transform.restart()
        return self._transform.observe(observation, info), info

    def step(self, action: object) -> SingleStep:
        transform = self._transform
        reward: Any
        observation, reward, terminated, truncated, info = self.env.step(transform.action(action))
        reward = transform.reward(reward, terminated)
        observation = transform.observe(observation, info)
        return observation, reward, terminated, truncated or transform.expired(), info


class _MultiAgentHost:
    """What the hosts for PettingZoo's two APIs share."""

    _transforms: Mapping[Hashable, Transform]
    _spaces: Mapping[Hashable, AgentSpaces]
    # Whether a transform has truncated the episode. The inner env doesn't know, and would play on.
    _truncated = False

    def observation_space(self, agent: Hashable) -> spaces.Space:
        return self._spaces[agent].observation_space

    def action_space(self, agent: Hashable) -> spaces.Space:
        return self._spaces[agent].action_space

    def _restart(self, seed: int | None) -> None:
        self._truncated = False
        for transform in self._transforms.values():
            transform.reseed(seed)
            transform.restart()

    def _expired(self) -> bool:
        return any(transform.expired() for transform in self._transforms.values())


class _ParallelHost(_MultiAgentHost, BaseParallelWrapper):
    def __init__(
        self, env: ParallelEnv, transforms: Mapping[Hashable, Transform], agent_spaces: Mapping[Hashable, AgentSpaces]
    ) -> None:
        BaseParallelWrapper.__init__(self, env)
        self._transforms = transforms
        self._spaces = agent_spaces

    @property
    def agents(self) -> list[Hashable]:
        return [] if self._truncated else self.env.agents

    def reset(self, seed: int | None = None, options: ResetOptions = None) -> ParallelReset:
        observations, infos = self.env.reset(seed=seed, options=options)
        # The agents that have left this game. One that comes back begins a new episode.
        self._departed: set[Hashable] = set()
        self._restart(seed)
        return self._observe_all(observations, infos), infos

    def step(self, actions: Mapping[Hashable, object]) -> ParallelStep:
        transforms = self._transforms
        actions = {agent: transforms[agent].action(action) for agent, action in actions.items()}
        observations, rewards, terminations, truncations, infos = self.env.step(actions)
        present = set(self.env.agents)
        for agent in self._departed & present:
            transforms[agent].restart()
        self._departed = (self._departed | set(actions)) - present
        rewards = {
            agent: transforms[agent].reward(reward, terminations.get(agent, False)) for agent, reward in rewards.items()
        }
        if self._expired():
            self._truncated = True
            truncations = dict.fromkeys([*truncations, *present], True)
        return self._observe_all(observations, infos), rewards, terminations, truncations, infos

    def _observe_all(
        self, observations: Mapping[Hashable, object], infos: Mapping[Hashable, Info]
    ) -> dict[Hashable, object]:
        # An env may add entries that belong to no agent. Those pass through.
        transformed = dict(observations)
        for agent, observation in observations.items():
            if agent in self._transforms:
                transformed[agent] = self._transforms[agent].observe(observation, infos.get(agent))
        return transformed


class _TurnHost(_MultiAgentHost, BaseWrapper):
    """Keeps its own rewards, and each agent's latest observation: a frame stack advances once a turn."""

    agents: list[Hashable]
    agent_selection: Hashable
    terminations: dict[Hashable, bool]
    truncations: dict[Hashable, bool]
    infos: dict[Hashable, Info]

    def __init__(
        self, env: AECEnv, transforms: Mapping[Hashable, Transform], agent_spaces: Mapping[Hashable, AgentSpaces]
    ) -> None:
        BaseWrapper.__init__(self, env)
        self._transforms = transforms
        self._spaces = agent_spaces

    def reset(self, seed: int | None = None, options: ResetOptions = None) -> None:
        self.env.reset(seed=seed, options=options)
        self._restart(seed)
        self._observations: dict[Hashable, object] = {}
        self.rewards = dict.fromkeys(self.env.agents, 0.0)
        self._cumulative_rewards = dict(self.rewards)
        self._begin_turn()

    def step(self, action: object) -> None:
        mover = self.agent_selection
        if self._truncated:
            # The agents leave one by one, and the inner env takes no part.
            self._was_dead_step(action)
            self.agent_selection = self.agents[0] if self.agents else mover
            return
        env, transforms = self.env, self._transforms
        if self.terminations[mover] or self.truncations[mover]:
            # The mover only leaves the game, so there is nothing to transform.
            env.step(action)
            self.rewards = dict(env.rewards)
        else:
            env.step(transforms[mover].action(action))
            self.rewards = {
                agent: transforms[agent].reward(reward, env.terminations.get(agent, False))
                for agent, reward in env.rewards.items()
            }
        self._cumulative_rewards[mover] = 0.0
        self._cumulative_rewards = {
            agent: self._cumulative_rewards.get(agent, 0.0) + self.rewards.get(agent, 0.0) for agent in env.agents
        }
        self._begin_turn()
        if self.agents and self._expired():
            self._truncated = True
            self.truncations = dict.fromkeys(self.agents, True)
            # The other agents' observations date from their last turns, and must be made anew as they leave.
            self._observations = {self.agent_selection: self._observations[self.agent_selection]}

    def _begin_turn(self) -> None:
        """Copy the state of play from the inner env, and give the next mover a new observation."""
        env = self.env
        self.agents = list(env.agents)
        self.agent_selection = env.agent_selection
        self.terminations = dict(env.terminations)
        self.truncations = dict(env.truncations)
        self.infos = dict(env.infos)
        if self.agents:
            self._observations.pop(self.agent_selection, None)
            self.observe(self.agent_selection)

    def observe(self, agent: Hashable) -> object:
        if agent not in self._observations:
            self._observations[agent] = self._transforms[agent].observe(self.env.observe(agent), self.infos.get(agent))
        return self._observations[agent]
