"""An agent's VecNormalize: whether it had one, and the statistics in its pickle."""

import base64
import os
import pickle
import pickletools
import warnings
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from rlcli.base import trust
from rlcli.base.errors import UsageError
from rlcli.zoo.rl_zoo.defaults import ON_POLICY
from rlcli.zoo.rl_zoo.literals import Refusal, parse
from rlcli.zoo.sb3.archive import Archive
from rlcli.zoo.sb3.folder import ZooConfig, normalizers_beside
from rlcli.zoo.sb3.spaces import SavedSpace

_VEC_NORMALIZE = "stable_baselines3.common.vec_env.vec_normalize.VecNormalize"
# What arrays and dicts are pickled with.
_NEEDED = {"_reconstruct", "_frombuffer", "scalar", "ndarray", "dtype", "OrderedDict", "encode"}
_WAYS_OUT = "Name its file with vecnormalize=FILE, or give vecnormalize=false if observations weren't normalised."


@dataclass(frozen=True)
class Statistics:
    mean: np.ndarray
    variance: np.ndarray
    count: float


@dataclass(frozen=True)
class Normalizer:
    # By rlcli's name for each leaf that is normalised.
    statistics: dict[str, Statistics]
    scales_rewards: bool = False
    clip: float = 10.0
    epsilon: float = 1e-8


def find_normalizer(
    archive: Archive, saved: dict[str, SavedSpace], config: ZooConfig | None, choice: str | None, notes: list[str]
) -> Normalizer:
    """`choice` is `auto`, a path, or None where the user says that observations weren't normalised."""
    options = parse(config.entry.get("normalize"), "normalize") if config else None
    if not isinstance(options, dict):
        options = dict.fromkeys(["norm_obs", "norm_reward"], bool(options))
    rewards_only = Normalizer({}, bool(options.get("norm_reward", True)))
    is_configured = bool(options.get("norm_obs", True))
    had_one = _had_one(archive, saved)
    if choice is None:
        if is_configured or had_one:
            notes.append("It was trained with VecNormalize, which vecnormalize=false leaves out.")
        return rewards_only
    if choice != "auto":
        if had_one is False:
            notes.append(f"Its zip shows no sign of normalised observations, but {choice} is used, as asked.")
        return read_normalizer(Path(choice).expanduser())
    if not is_configured and (had_one is False or rewards_only.scales_rewards or (config and not had_one)):
        return rewards_only

    usual, others = normalizers_beside(archive.file, config)
    if usual:
        notes.append(f"The normaliser is from {usual}.")
        return read_normalizer(usual)
    found = f" These lie beside it: {', '.join(map(str, others))}." if others else ""
    if is_configured or had_one:
        raise UsageError(
            f"{archive.file} was trained with VecNormalize, which its zip doesn't hold.{found} {_WAYS_OUT}"
        )
    if others:
        raise UsageError(f"{archive.file} may have been trained with VecNormalize.{found} {_WAYS_OUT}")
    if archive.steps:
        notes.append(
            "Its zip doesn't show whether it was trained with VecNormalize. "
            "If it was, it will act wrongly: import it again with vecnormalize=FILE."
        )
    return rewards_only


def _had_one(archive: Archive, saved: dict[str, SavedSpace]) -> bool | None:
    """What the zip shows, or None. An algorithm keeps its last observation, and with VecNormalize the raw one too."""
    seen, raw = archive.data.get("_last_obs"), archive.data.get("_last_original_obs")
    if raw is None:
        return False if archive.steps and "_last_original_obs" in archive.data else None
    if archive.algo in ON_POLICY:
        return True
    # An off-policy algorithm without VecNormalize keeps its last observation but one there.
    if raw == seen or all(space.kind != "Box" for space in saved.values()):
        return False
    if seen is None or "obs" not in saved:
        return None
    space, seen_bytes, raw_bytes = saved["obs"], _array_bytes(seen[":serialized:"]), _array_bytes(raw[":serialized:"])
    if len(seen_bytes) != len(raw_bytes):
        # Normalising changed the type of number, or frames were stacked after it.
        return True
    if space.is_image:
        return False
    size = int(np.prod(space.shape))
    if len(space.low) == len(space.high) == size and space.dtype in ("float32", "float64"):
        # An env may state its bounds loosely, so only a value far outside them counts.
        margin = 0.1 * (np.array(space.high) - np.array(space.low))
        seen_fits, raw_fits = (
            np.all((rows >= space.low - margin) & (rows <= space.high + margin))
            for rows in (np.frombuffer(part, space.dtype).reshape(-1, size) for part in (seen_bytes, raw_bytes))
        )
        if raw_fits and not seen_fits:
            return True
    return None


def _array_bytes(serialized: str) -> bytes:
    """The values of a pickled array are its longest run of bytes. This lists the pickle's opcodes, and runs none."""
    arguments = [argument for _, argument, _ in pickletools.genops(base64.b64decode(serialized))]
    return max((bytes(part) for part in arguments if isinstance(part, bytes | bytearray)), key=len, default=b"")


class _Placeholder:
    """Stands for any class or function that a pickle names, and keeps the attributes that it is given."""

    path = ""

    def __init__(self, *arguments: object) -> None:
        pass

    def __setstate__(self, state: object) -> None:
        self.state = state


class _Unpickler(pickle.Unpickler):
    """Builds arrays alone. So it needs neither Stable-Baselines3 nor the Gym that the pickle's spaces came from."""

    def find_class(self, module: str, name: str) -> Any:
        if name in _NEEDED and module.partition(".")[0] in ("numpy", "collections", "_codecs"):
            return super().find_class(module, name)
        return type(name, (_Placeholder,), {"path": f"{module}.{name}"})


def read_normalizer(file: Path) -> Normalizer:
    if not file.is_file():
        raise UsageError(f"vecnormalize={file}: no such file.")
    # Typing its path is not enough: people are handed such files, and may not know what a pickle can do.
    if os.environ.get(trust.FLAG) != "1":
        raise trust.Untrusted(
            f"The agent needs its VecNormalize, and {file} is a pickle, which is never loaded unasked. "
            "If you trust it, add --trust."
        )
    try:
        with file.open("rb") as stream, warnings.catch_warnings(action="ignore"):
            loaded = _Unpickler(stream).load()
    except Exception as error:
        raise Refusal(f"{file} is damaged, or not a pickle ({type(error).__name__}: {error})") from None
    if (kind := getattr(loaded, "path", type(loaded).__name__)) != _VEC_NORMALIZE:
        raise Refusal(f"{file} holds a {kind}, and not Stable-Baselines3's own VecNormalize")

    state = loaded.state
    running = state["obs_rms"] if state["norm_obs"] else {}
    if isinstance(running, dict):
        keys = state.get("norm_obs_keys") or running
        by_leaf = {f"obs.{key}": part.state for key, part in running.items() if key in keys}
    else:
        by_leaf = {"obs": running.state}
    statistics = {
        name: Statistics(np.asarray(part["mean"], float), np.asarray(part["var"], float), float(part["count"]))
        for name, part in by_leaf.items()
    }
    return Normalizer(statistics, bool(state["norm_reward"]), float(state["clip_obs"]), float(state["epsilon"]))
