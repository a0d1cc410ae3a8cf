"""What `rlcli check` finds out about an env."""

import contextlib
import hashlib
import re
import time
import warnings
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from gymnasium import spaces

from rlcli.base.errors import explain
from rlcli.base.seeds import stream
from rlcli.envs.config import EnvConfig
from rlcli.envs.copies import Plan
from rlcli.envs.layout import Layout
from rlcli.envs.make import kind_of
from rlcli.envs.pool import Envs
from rlcli.envs.spaces import Arrays, brief, find_mask
from rlcli.envs.wrappers.stack import Stack
from rlcli.envs.wrappers.transform import agents_of, spaces_of

_STEPS, _SECONDS, _PICTURED_STEP = 1000, 3.0, 40


def stages(config: EnvConfig) -> Iterator[tuple[str, str, str, str]]:
    """For the env and then each wrapper, the spaces of each set of agents that share them."""
    stack = Stack(config, training=True)
    names = ["the env", *(layer.name + " (training only)" * layer.train_only for layer in stack.layers)]
    with contextlib.closing(stack.env):
        for name, stage in zip(names, stack.stages, strict=True):
            alike: dict[tuple[str, str], list[Any]] = {}
            for agent in agents_of(stage):
                observation, action = spaces_of(stage, agent)
                alike.setdefault((brief(observation), brief(action)), []).append(agent)
            for shown, (first, *others) in alike.items():
                yield name, f"{first} and {len(others)} more" if others else str(first), *shown


@dataclass
class Trial:
    steps_per_second: float = 0.0
    # The first group's first acting seat, some way into an episode.
    view: Arrays = field(default_factory=dict)
    problems: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


def try_out(config: EnvConfig, layout: Layout, seed: int) -> Trial:
    """Play the same random actions on two fresh envs."""
    trial, config = Trial(), config.model_copy(update={"workers": 0})
    plan = Plan(config, layout, seed, layout.copies or 1)
    first = _play(plan, trial, None)
    second = _play(plan, Trial(), len(first))
    if first != second:
        step = next(index for index, pair in enumerate(zip(first, second, strict=True)) if pair[0] != pair[1])
        trial.problems.append(
            f"A seed doesn't repeat: two runs with the same seed and actions differ at step {step}, so training "
            "can't be exact. Draw all randomness from the seed given to reset, as self.np_random does."
        )
    trial.warnings += _library_findings(config)
    return trial


def _play(plan: Plan, trial: Trial, steps: int | None) -> list[bytes]:
    rng, digests, outside = stream(plan.seed, "check"), [], set()
    # Each seat's first observation of its current episode, and whether any seat has since seen another.
    firsts: dict[Any, bytes] = {}
    changes: set[bool] = set()
    with contextlib.closing(Envs(plan)) as envs:
        envs.start()
        start, stepping = time.perf_counter(), 0.0
        for step in range(steps or _STEPS):
            digest = hashlib.sha256()
            for seats in envs.board.groups:
                digest.update(seats.reward.tobytes() + seats.acting.tobytes())
                for seat in np.flatnonzero(seats.acting):
                    view = {name: array[seat].copy() for name, array in seats.inputs.items()}
                    digest.update(seen := b"".join(array.tobytes() for array in view.values()))
                    if (key := (seats, seat, int(envs.board.episode[seat // len(seats.group.agents)]))) in firsts:
                        changes.add(firsts[key] != seen)
                    firsts.setdefault(key, seen)
                    outside |= {name for name, leaf in seats.spec.leaves.items() if not _holds(leaf.space, view[name])}
                    seats.action[seat] = seats.spec.actions.random(rng, view.get("mask"))
                    if step <= _PICTURED_STEP and seats is envs.board.groups[0] and seat == seats.acting.argmax():
                        trial.view = view
            digests.append(digest.digest())
            before = time.perf_counter()
            envs.step()
            stepping += time.perf_counter() - before
            if steps is None and time.perf_counter() - start > _SECONDS:
                break
    trial.steps_per_second = len(digests) * plan.copies / stepping
    trial.problems += [f"The env's {name} left the bounds that its space declares." for name in sorted(outside)]
    if changes == {False}:
        trial.warnings.append("The observations never changed within an episode, so the agent may be blind.")
    return digests


def _holds(space: Any, value: np.ndarray) -> bool:
    if isinstance(space, spaces.Box):
        return bool(((value >= space.low.astype(value.dtype)) & (value <= space.high.astype(value.dtype))).all())
    return bool(space.contains(value.astype(space.dtype)))


def _library_findings(config: EnvConfig) -> list[str]:
    """Gymnasium's checker asks for more than rlcli needs, so what it finds is only a warning."""
    from gymnasium.utils.passive_env_checker import env_reset_passive_checker, env_step_passive_checker

    stack = Stack(config, training=True)
    with contextlib.closing(stack.env), warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", UserWarning)
        try:
            if kind_of(stack.env) == "single":
                observation, info = env_reset_passive_checker(stack.env, seed=0)
                mask = find_mask(observation, info)
                is_masked = mask is not None and isinstance(stack.env.action_space, spaces.Discrete)
                env_step_passive_checker(stack.env, stack.env.action_space.sample(np.int8(mask) if is_masked else None))
        except Exception as error:
            return [f"Gymnasium's checker found: {explain(error)}"]
    return [re.sub(r"\x1b\[\d+m|WARN: ", "", str(item.message)) for item in caught if item.category is UserWarning]
