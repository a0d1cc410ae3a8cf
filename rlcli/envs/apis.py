"""The four env APIs that rlcli takes, and how to ask each of them the same question."""

from collections.abc import Hashable
from typing import Any, Literal, SupportsFloat, TypeAlias

import gymnasium
from gymnasium import spaces
from pettingzoo import AECEnv, ParallelEnv

from rlcli.base.errors import UsageError


class Batch:
    """A batched env, as rlcli holds it: all the copies in one object."""

    # The env itself, which may be of any class.
    raw: Any
    copies: int
    agents: list[Hashable]
    # Each agent's observation space and action space, in one copy.
    spaces: dict[Hashable, tuple[spaces.Space, spaces.Space]]

    @property
    def unwrapped(self) -> Any:
        return getattr(self.raw, "unwrapped", self.raw)

    @property
    def metadata(self) -> dict[str, Any]:
        return getattr(self.raw, "metadata", {})

    def close(self) -> None:
        if hasattr(self.raw, "close"):
            self.raw.close()


Kind = Literal["single", "parallel", "turns", "vector"]
# One copy of an env, which wrappers can go around.
OneEnv: TypeAlias = gymnasium.Env | ParallelEnv | AECEnv
Env: TypeAlias = OneEnv | Batch

Info = dict[str, object]
ResetOptions = dict[str, object] | None
# What Gymnasium's `step` returns: the observation, reward, terminated, truncated and info.
SingleStep = tuple[object, SupportsFloat, bool, bool, Info]
# What a parallel env's `reset` and `step` return: the same as Gymnasium's, each by agent.
ParallelReset = tuple[dict[Hashable, object], dict[Hashable, Info]]
ParallelStep = tuple[
    dict[Hashable, object], dict[Hashable, float], dict[Hashable, bool], dict[Hashable, bool], dict[Hashable, Info]
]

# The name of a Gymnasium env's only agent.
SOLO = "agent"


def kind_of(env: object) -> Kind:
    """Which API `env` follows. It is refused if it follows none."""
    if isinstance(env, gymnasium.Env):
        return "single"
    if isinstance(env, Batch):
        return "vector"
    if isinstance(env, ParallelEnv):
        return "parallel"
    if isinstance(env, AECEnv):
        return "turns"
    is_sb3s = type(env).__module__.startswith("stable_baselines3")
    advice = "Name one copy's env, and set env.n_envs." if is_sb3s else "Shimmy converts envs on the old gym API."
    raise UsageError(
        f"The env is a {type(env).__module__}.{type(env).__name__}, but must be a Gymnasium Env or VectorEnv, a "
        f"PettingZoo ParallelEnv or AECEnv, or a batched env with num_envs. {advice}"
    )


def agents_of(env: Env) -> list[Hashable]:
    if isinstance(env, gymnasium.Env):
        return [SOLO]
    return list(env.agents if isinstance(env, Batch) else env.possible_agents)


def spaces_of(env: Env, agent: Hashable) -> tuple[spaces.Space, spaces.Space]:
    """An agent's observation space and action space."""
    if isinstance(env, gymnasium.Env):
        return env.observation_space, env.action_space
    if isinstance(env, Batch):
        return env.spaces[agent]
    return env.observation_space(agent), env.action_space(agent)


def copies_in(env: Env) -> int | None:
    """The number of copies, if the env fixes it."""
    return env.copies if isinstance(env, Batch) else None


def reset_and_observe(
    env: OneEnv, seed: int, options: ResetOptions, name: str
) -> dict[Hashable, tuple[object, object]]:
    """The first observation and info of each agent that starts the game. `name` is the env's, for messages."""
    outcome = env.reset(seed=seed, options=options)
    if isinstance(env, AECEnv):
        return {agent: (env.observe(agent), env.infos.get(agent)) for agent in env.agents}
    if not (isinstance(outcome, tuple) and len(outcome) == 2 and isinstance(outcome[1], dict | None)):
        raise UsageError(f"The reset of {name} must return (observation, info).")
    observation, info = outcome
    if isinstance(env, gymnasium.Env):
        return {SOLO: (observation, info)}
    return {agent: (observation[agent], info.get(agent)) for agent in env.agents}
