"""Whether an env's `state_dict()` holds all of its state, without which a resume through it is not exact."""

import contextlib
import copy
from dataclasses import dataclass, field

from rlcli.base.errors import RlcliError
from rlcli.base.seeds import stream
from rlcli.base.state import State
from rlcli.envs.config import EnvConfig
from rlcli.envs.copies import Plan
from rlcli.envs.layout import Layout
from rlcli.envs.pool import Envs, started
from rlcli.envs.repeatability import act_at_random, small_plan
from rlcli.envs.snapshots import attribute_checksums, layers_of, offers_state
from rlcli.envs.witness import checksum

# Each is long enough for most envs to end an episode.
_STEPS_BEFORE_SAVING = 101
_STEPS_AFTER_SAVING = 200


@dataclass
class _Course:
    """What followed the point of saving: a checksum of each step, and of each attribute at the end."""

    steps: list[int] = field(default_factory=list)
    attributes: dict[str, int] = field(default_factory=dict)
    # The classes of a batch's wrappers that offer no state.
    unsaved_wrappers: list[str] = field(default_factory=list)


def doubt_from_saving(config: EnvConfig, layout: Layout, seed: int) -> str | None:
    """Why a new env that has loaded another's `state_dict()` may not go on as that does. None if it offers none."""
    plan = small_plan(config, layout, seed)
    states, unbroken = _saved_and_played_on(plan)
    if "snapshot" not in states[0]:
        return None
    resumed = _Course()
    with contextlib.closing(Envs(plan)) as envs:
        envs.load_state_dict(states)
        # An env that has taken another course may fail, which is a difference like any other.
        with contextlib.suppress(RlcliError):
            resumed = _played_on(envs)
    if resumed.steps != unbroken.steps:
        return _different_play(unbroken.unsaved_wrappers)

    # A slow counter, as of a curriculum, may not show for millions of steps. A scratch buffer is alike again by now.
    names = [name for name, value in unbroken.attributes.items() if resumed.attributes.get(name) != value]
    if names:
        # What differs between any two envs, such as a clock's reading, can't be a part of the state.
        _, repeated = _saved_and_played_on(plan)
        names = [name for name in names if repeated.attributes.get(name) == unbroken.attributes[name]]
    if not names:
        return None
    return (
        f"the env's state_dict() leaves something out: a new env that has loaded it keeps another {', '.join(names)}, "
        "which may change its play later. Save and load that too"
    )


def _different_play(unsaved_wrappers: list[str]) -> str:
    if unsaved_wrappers:
        return (
            "a new env that has loaded the state plays on differently, and the state of "
            f"{', '.join(unsaved_wrappers)} isn't saved. A wrapper that keeps any needs state_dict() and "
            "load_state_dict() too"
        )
    return (
        "the env's state_dict() leaves something out: a new env that has loaded it plays on differently. "
        "Put all that changes in it, its random generator included"
    )


def _saved_and_played_on(plan: Plan) -> tuple[list[State], _Course]:
    with contextlib.closing(started(plan)) as envs:
        if "snapshot" not in (states := envs.state_dict())[0]:
            return states, _Course()
        _random_checksums(envs, _STEPS_BEFORE_SAVING)
        return copy.deepcopy(envs.state_dict()), _played_on(envs)


def _played_on(envs: Envs) -> _Course:
    course = _Course(_random_checksums(envs, _STEPS_AFTER_SAVING))
    for layer in layers_of(envs.first_env):
        name = type(layer).__name__
        if offers_state(layer):
            course.attributes |= {f"{name}.{key}": value for key, value in attribute_checksums(layer).items()}
        elif envs.plan.layout.batched:
            course.unsaved_wrappers.append(name)
    return course


def _random_checksums(envs: Envs, steps: int) -> list[int]:
    rng, checksums = stream(envs.plan.seed, "saving", steps), []
    for _ in range(steps):
        act_at_random(envs.board, rng)
        envs.step()
        checksums.append(checksum(envs.board, [slice(None)] * len(envs.board.groups)))
    return checksums
