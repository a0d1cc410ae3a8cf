"""Whether an env's episodes follow from their seeds and actions alone, which is what makes a run exact."""

import contextlib
import dataclasses
import random
import sys

import numpy as np

from rlcli.base.errors import RlcliError
from rlcli.base.seeds import stream
from rlcli.base.trees import Tree
from rlcli.envs.batches.sizing import with_copies
from rlcli.envs.board import Board
from rlcli.envs.config import EnvConfig
from rlcli.envs.copies import ENDLESS, Plan
from rlcli.envs.layout import Layout, probe, probe_resized
from rlcli.envs.pool import Envs, started
from rlcli.envs.witness import Stretch, Witness, checksum
from rlcli.envs.wrappers.stack import layers_of

_UNSEEDED = "the env doesn't repeat from its seed. Draw all its randomness from self.np_random"
_GLOBAL = (
    "the env draws from a global random generator, such as np.random, which other copies and code share. "
    "Draw from self.np_random instead, or from a generator of its own that reset seeds"
)
_LASTING = (
    "an episode depends on more than its seed and actions: the env or a wrapper keeps state past a reset, "
    "or differs from process to process"
)

# Random play lasts this many steps, in episodes of at most that many.
_TRIAL_STEPS = 60
_TRIAL_EPISODE_STEPS = 15
# In a batched env it has at most this many copies, if the env can be asked for so few.
_TRIAL_COPIES = 8


def doubt_from(plan: Plan, stretch: Stretch) -> str | None:
    """Why a fresh env, alone, doesn't give again what one copy of `plan` gave. This moves the global generators."""
    disturbed = _replay(plan, stretch, disturbs=True)
    if disturbed == stretch.checksums:
        return None
    calm = _replay(plan, stretch, disturbs=False)
    if calm != _replay(plan, stretch, disturbs=False):
        return _UNSEEDED
    return _LASTING if calm == disturbed else _GLOBAL


def act_at_random(board: Board, rng: np.random.Generator) -> None:
    for seats in board.groups:
        seats.action[:] = seats.spec.actions.random_rows(rng, seats.count, seats.inputs.get("mask"))


def small_plan(config: EnvConfig, layout: Layout, seed: int) -> Plan:
    """One copy in this process, or a batch of few."""
    if (layout.copies or 1) > _TRIAL_COPIES and (small := probe_resized(config, seed, _TRIAL_COPIES)):
        config, layout = with_copies(config, _TRIAL_COPIES), small
    return Plan(config, layout, seed, layout.copies or 1).with_workers(0)


def doubt_from_random_play(config: EnvConfig, layout: Layout, seed: int) -> str | None:
    if not layout.batched:
        # A second episode has to begin soon, as only that can show what the first has left behind.
        limit = {"type": "time_limit", "steps": _TRIAL_EPISODE_STEPS}
        config = config.model_copy(update={"wrappers": config.wrappers | {"rlcli_trial": limit}})
    plan = small_plan(config, layout, seed)
    rng = stream(seed, "repeatability")
    with contextlib.closing(started(plan)) as envs:
        board = envs.board
        witness = Witness(board, [slice(None)] * len(board.groups))
        witness.note_game(0)
        for _ in range(_TRIAL_STEPS):
            act_at_random(board, rng)
            _, finished = envs.step()
            witness.note_step()
            # A batched env is seeded only once, so its stretch can't begin later.
            if finished and not layout.batched:
                witness.note_game(int(board.episode[0]))
    return doubt_from(plan, [stretch for stretch in witness.stretches if stretch.checksums][-1])


def wrapper_warning(config: EnvConfig, layout: Layout, seed: int) -> str | None:
    """Names a third party's wrapper whose state outlives an episode, if the stack has one."""
    layers = layers_of(config.wrappers, training=True)
    if not any(layer.is_third_party for layer in layers) or not _has_lasting_state(config, seed, layout):
        return None
    stack: Tree = {}
    for layer in layers:
        below = config.model_copy(update={"wrappers": dict(stack)})
        stack[layer.name] = {key: value for key, value in config.wrappers[layer.name].items() if key != "before"}
        if not layer.is_third_party:
            continue
        if _has_lasting_state(below, seed):
            return None
        if _has_lasting_state(config.model_copy(update={"wrappers": dict(stack)}), seed):
            return (
                f"{layer.where} keeps state from one episode to the next. Each copy, each evaluation and each resume "
                "starts that state anew, and it isn't saved with the policy. For running statistics, use "
                "algo.standardize_obs=true or algo.standardize_reward=true instead."
            )
    return None


def _has_lasting_state(config: EnvConfig, seed: int, layout: Layout | None = None) -> bool:
    try:
        return doubt_from_random_play(config, layout or probe(config, seed), seed) == _LASTING
    except RlcliError:
        # Part of a stack may give spaces that no policy takes. An env that fails is named when it trains.
        return False


def _replay(plan: Plan, stretch: Stretch, disturbs: bool) -> list[int]:
    """The checksum of each step. With `disturbs`, the global generators are drawn from between steps."""
    if not plan.layout.batched:
        episodes = range(stretch.episode, ENDLESS.stop, plan.copies)
        plan = dataclasses.replace(plan, copies=1, episodes=episodes, pauses=False)
    _seed_global_generators(int(disturbs))
    checksums: list[int] = []
    with contextlib.closing(Envs(plan.with_workers(0))) as envs:
        board = envs.board
        board.progress[0] = stretch.start_progress
        envs.start()
        group_ends = np.cumsum([seats.action.size for seats in board.groups])
        # An env that has taken another course may refuse an action, which is a difference like any other.
        with contextlib.suppress(RlcliError):
            for progress, actions in zip(stretch.progress, stretch.actions, strict=True):
                if disturbs:
                    draw_from_global_generators()
                board.progress[0] = progress
                for seats, values in zip(board.groups, np.split(actions, group_ends[:-1]), strict=True):
                    seats.action[:] = values.reshape(seats.action.shape)
                envs.step()
                checksums.append(checksum(board, [slice(None)] * len(board.groups)))
    return checksums


def _seed_global_generators(seed: int) -> None:
    random.seed(seed)
    np.random.seed(seed)
    if torch := sys.modules.get("torch"):
        torch.default_generator.manual_seed(seed)


def draw_from_global_generators() -> None:
    random.random()
    np.random.random()
    if torch := sys.modules.get("torch"):
        torch.rand(1)
