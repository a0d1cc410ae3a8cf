"""What an agent needs of its env's config, beyond what an RL Zoo entry translates to."""

import re

from rlcli.base.errors import UsageError
from rlcli.base.trees import Tree
from rlcli.config.groups import VERSIONED_ID
from rlcli.envs.wrappers.stack import layers_of
from rlcli.zoo.rl_zoo.draft import Draft
from rlcli.zoo.rl_zoo.env import EnvTranslation, is_atari, spec_of
from rlcli.zoo.rl_zoo.literals import Refusal
from rlcli.zoo.sb3.folder import ZooConfig
from rlcli.zoo.sb3.inputs import frames_in
from rlcli.zoo.sb3.normalizer import Normalizer
from rlcli.zoo.sb3.spaces import SavedSpace

_ATARI_WRAPPER = "stable_baselines3.common.atari_wrappers.AtariWrapper"
_PADDED_STACK = "rlcli.envs.wrappers.padded_stack.PaddedFrameStack"


def env_named_by(config: ZooConfig | None) -> str:
    """A name in a file is never taken for an import path, or for an env file: only a registered id is made."""
    if config is None or config.env is None:
        raise UsageError("Name the env that the agent was trained on, with env=ID or env=MODULE:NAME.")
    is_id = re.fullmatch(r"[\w/.-]+", config.env) and VERSIONED_ID.search(config.env)
    if not (is_id and (spec_of(config.env) or "NoVel-" in config.env)):
        raise UsageError(
            f"The agent was trained on {config.env!r}, which is not installed. "
            "Name it with env=MODULE:ID, or name another version of it with env=ID."
        )
    return config.env


def require_whole_env(env_id: str, entry: Tree) -> None:
    """A preset may leave a part of the env out and say so, but a trained agent depends on all of it."""
    draft = Draft()
    try:
        EnvTranslation(draft, env_id).take(dict(entry))
    except Refusal as refusal:
        draft.differences.append(str(refusal))
    if draft.differences:
        problem = draft.differences[0].removesuffix(", and is left out")
        raise Refusal(f"{problem}. To describe the env yourself, give config=false, env= and env.wrappers")


def usual_atari_wrappers(env_id: str, saved: dict[str, SavedSpace], notes: list[str]) -> Tree:
    """The keys of an entry for an Atari id, where there is no config.yml but the agent saw small square frames."""
    space = saved.get("obs")
    if not (space and space.is_image and space.shape[1] == space.shape[2] and is_atari(env_id)):
        return {}
    frames, size, _ = space.shape
    notes.append(
        "Its zip names no wrappers. Its frames are those of AtariWrapper, whose default arguments are assumed."
    )
    return {"env_wrapper": {_ATARI_WRAPPER: {"screen_size": size}}, "frame_stack": frames if frames > 1 else None}


def with_their_grey(env: Tree) -> Tree:
    """A preset takes grey frames from the emulator, which is faster. The agent needs AtariWrapper's own pixels."""
    grey = {"color_reduction": {"before": "resize"}}
    return env | {"kwargs": env["kwargs"] | {"obs_type": "rgb"}, "wrappers": env["wrappers"] | grey}


def with_their_stacking(wrappers: Tree, saved: dict[str, SavedSpace], normalizer: Normalizer) -> Tree:
    """VecFrameStack pads with zeros, and stacks each entry of a Dict."""
    stacks = [layer for layer in layers_of(wrappers, training=False) if layer.kind == "frame_stack"]
    wrappers = dict(wrappers)
    for layer in stacks:
        entry = wrappers[layer.name] = {"padding": "zeros"} | wrappers[layer.name]
        if "obs" not in saved and "key" not in entry:
            del wrappers[layer.name]
            keys = [name.removeprefix("obs.") for name in saved]
            wrappers |= {
                f"{layer.name}_{at}": entry | {"type": "frame_stack", "key": key} for at, key in enumerate(keys)
            }

    # Where the zeros came after VecNormalize, the raw frame that stands for them is its mean.
    for name, statistics in normalizer.statistics.items():
        frames = frames_in(statistics.mean, saved[name].shape)
        if frames > 1 and stacks:
            if name != "obs" or statistics.mean.ndim != 1:
                raise Refusal(f"{name} was stacked after VecNormalize, which rlcli can do only for one plain vector")
            layer = stacks[-1]
            n = layer.arguments.get("n", 4)
            wrappers[layer.name] = {"_target_": _PADDED_STACK, "n": n, "padding": statistics.mean.tolist()}
    return wrappers
