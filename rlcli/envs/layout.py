"""Which seats an env has, and how they form groups. Found by making one copy and resetting it."""

import dataclasses
import fnmatch
import math
from dataclasses import dataclass
from typing import Any

import gymnasium
import numpy as np

from rlcli.base.errors import RlcliError, RunError, UsageError, explain, suggest
from rlcli.base.seeds import derive
from rlcli.envs.config import EnvConfig
from rlcli.envs.make import Kind, kind_of
from rlcli.envs.spaces import MASK_KEY, Spec, find_mask
from rlcli.envs.wrappers.observations import View
from rlcli.envs.wrappers.stack import BUILT_IN, Stack, options_at
from rlcli.envs.wrappers.transform import SOLO, agents_of, spaces_of

# Their physics world outlives a reset, so an episode would depend on the ones before it.
_NEED_REBUILDING = ("BipedalWalker",)


@dataclass(frozen=True)
class Group:
    """Agents that share spaces and one policy. Agent `j` of copy `i` has seat `i * len(agents) + j`."""

    name: str
    agents: tuple[Any, ...]
    spec: Spec


@dataclass(frozen=True)
class Layout:
    kind: Kind
    groups: tuple[Group, ...]
    competitive: bool
    rebuild: bool
    # Fixed by a ready-made VectorEnv.
    copies: int | None
    steps_per_second: float
    has_goals: bool
    warnings: tuple[str, ...]

    @property
    def agents(self) -> list[Any]:
        return [agent for group in self.groups for agent in group.agents]

    @property
    def batched(self) -> bool:
        """Whether one env object steps all the copies at once."""
        return self.kind == "vector"

    @property
    def lockstep(self) -> bool:
        """Whether every seat acts on every step."""
        return self.kind == "single"


def probe(config: EnvConfig, seed: int, training: bool = True, with_state: bool = False) -> Layout:
    stack = Stack(config, training)
    try:
        return _layout(stack, config, _first_views(stack, config, seed), with_state)
    finally:
        stack.env.close()


def _first_views(stack: Stack, config: EnvConfig, seed: int) -> dict[Any, tuple[Any, Any]]:
    """The first observation and info of each agent that starts the game."""
    env, options = stack.env, options_at(config.reset_options, 0)
    try:
        stack.set_progress(0)
        outcome = env.reset(seed=derive(seed, "probe"), options=options)
        if kind_of(env) == "turns":
            return {agent: (env.observe(agent), env.infos.get(agent)) for agent in env.agents}
        if not (isinstance(outcome, tuple) and len(outcome) == 2 and isinstance(outcome[1], dict)):
            raise UsageError(f"The reset of {config.id} must return (observation, info).")
        observation, info = outcome
        if kind_of(env) == "parallel":
            return {agent: (observation[agent], info.get(agent)) for agent in env.agents}
        if kind_of(env) == "vector":
            observation = next(iter(gymnasium.vector.utils.iterate(env.observation_space, observation)))
            info = {MASK_KEY: info[MASK_KEY][0]} if MASK_KEY in info else {}
        return {SOLO: (observation, info)}
    except RlcliError:
        raise
    except Exception as error:
        raise RunError(f"At step 0, copy 0 of the env failed in its first reset. {explain(error)}") from error


def _layout(stack: Stack, config: EnvConfig, views: dict[Any, tuple[Any, Any]], with_state: bool) -> Layout:
    env, kind = stack.env, kind_of(stack.env)
    masked = {agent: find_mask(*view) is not None for agent, view in views.items()}
    # In a turn-based game only the mover's info may hold a mask, and agents that join later have shown none yet.
    any_masked = any(masked.values())
    specs = {}
    for agent in agents_of(env):
        spec = Spec(*spaces_of(env, agent), masked.get(agent, False), config.scale_actions, 0, _stacked_frames(stack))
        if not spec.leaves or not spec.actions.size:
            raise UsageError(f"No policy supports {spec}: it needs something to see and something to do.")
        if agent in views:
            spec.check(*views[agent])
        specs[agent] = dataclasses.replace(spec, masked=any_masked and bool(spec.actions.choices))
    if with_state:
        size = GlobalState(env, specs).read({agent: view[0] for agent, view in views.items()}).size
        specs = {agent: dataclasses.replace(spec, state_size=size) for agent, spec in specs.items()}
    skips = _frame_skips(stack)
    frames, warnings = math.prod(skips.values()), []
    if len(skips) > 1:
        warnings.append(f"Frames are skipped twice, by {' and '.join(skips)}: a step advances {frames:g} frames.")
    is_duel = kind == "turns" and len(specs) == 2 and not env.metadata.get("is_parallelizable")
    rebuild = type(env.unwrapped).__name__ in _NEED_REBUILDING if config.rebuild is None else config.rebuild
    return Layout(
        kind,
        _groups(specs, config.policies),
        is_duel if config.competitive is None else config.competitive and len(specs) > 1,
        rebuild,
        env.num_envs if kind == "vector" else None,
        (getattr(env, "metadata", {}).get("render_fps") or 30) / frames,
        kind == "single" and env.has_wrapper_attr("compute_reward"),
        tuple(warnings),
    )


def _groups(specs: dict[Any, Spec], policies: Any) -> tuple[Group, ...]:
    named: dict[str, list[Any]] = {}
    if policies == "separate":
        named = {str(agent): [agent] for agent in specs}
    elif policies != "shared":
        for name, patterns in policies.items():
            patterns = [patterns] if isinstance(patterns, str) else patterns
            named[name] = [a for a in specs if any(fnmatch.fnmatchcase(str(a), pattern) for pattern in patterns)]
            if not named[name]:
                raise UsageError(f"env.policies.{name}: no agent matches {patterns}.{suggest(patterns[0], specs)}")
    placed = [agent for agents in named.values() for agent in agents]
    if twice := [agent for agent in specs if placed.count(agent) > 1]:
        raise UsageError(f"env.policies gives {twice[0]} more than one policy.")
    rest = [agent for agent in specs if agent not in placed]
    while rest:
        alike = [agent for agent in rest if specs[agent] == specs[rest[0]]]
        name = "shared" if len(alike) == len(specs) else str(rest[0])
        named[name + "_rest" * (name in named)] = alike
        rest = [agent for agent in rest if agent not in alike]
    for name, (first, *others) in named.items():
        if odd := [agent for agent in others if specs[agent] != specs[first]]:
            raise UsageError(
                f"env.policies.{name}: {first} has {specs[first]}, but {odd[0]} has {specs[odd[0]]}. "
                "Give them separate policies, or add pad_observations and pad_action_space."
            )
    return tuple(Group(name, tuple(agents), specs[agents[0]]) for name, agents in named.items())


def _frame_skips(stack: Stack) -> dict[str, float]:
    skips = {"the env itself": getattr(stack.base.unwrapped, "_frameskip", 1)}
    for layer, stage in zip(stack.layers, stack.stages[1:], strict=True):
        own = vars(stage)
        skip = stage.settings.skip if layer.kind == "frame_skip" else own.get("frame_skip") or own.get("_skip") or 1
        skips[f"env.wrappers.{layer.name}"] = skip
    return {name: float(np.mean(skip)) for name, skip in skips.items() if np.mean(skip) > 1}


def _stacked_frames(stack: Stack) -> int:
    for layer, stage in zip(reversed(stack.layers), reversed(stack.stages), strict=False):
        if layer.kind == "frame_stack":
            frame_stack = next(iter(stage.transforms.values()))
            return int(frame_stack.n) if frame_stack.key is None else 1
        if layer.is_third_party or layer.kind in ("observation_lambda", "frame_skip", "black_death"):
            break
        if issubclass(BUILT_IN[layer.kind], View):
            break
    return 1


class GlobalState:
    """The env's `state()`, or where it has none, every agent's observation side by side."""

    def __init__(self, env: Any, specs: dict[Any, Spec]) -> None:
        self._env, self._specs = env, specs
        self._is_given = hasattr(env, "state_space") and len(getattr(env.state_space, "shape", None) or ()) == 1

    def read(self, observations: dict[Any, Any]) -> np.ndarray:
        if self._is_given:
            return np.asarray(self._env.state(), np.float32)
        parts: list[Any] = []
        for agent, spec in self._specs.items():
            space = spec.observation_space
            seen = agent in observations
            parts.append(
                gymnasium.spaces.flatten(space, observations[agent])
                if seen
                else np.zeros(gymnasium.spaces.flatdim(space))
            )
        return np.concatenate(parts, dtype=np.float32)
