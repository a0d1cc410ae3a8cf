"""Minari datasets, to and from episodes that are each a rollout of one seat."""

import contextlib
import dataclasses
import os
import shutil
import warnings
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING

import numpy as np

from rlcli.base.errors import UsageError, explain, suggest
from rlcli.base.imports import import_module
from rlcli.data.batches import Rollout
from rlcli.data.replay import Replay
from rlcli.data.ring import Ring
from rlcli.envs.leaves import KeyPath, assemble, pick
from rlcli.envs.spaces import MASK_KEY, Spec, find_mask

if TYPE_CHECKING:
    from minari import EpisodeData

_ROOT_VARIABLE = "MINARI_DATASETS_PATH"


def _minari() -> ModuleType:
    import_module("h5py", "Minari datasets")
    if root := os.environ.get(_ROOT_VARIABLE):
        # Minari joins a relative root to itself as it writes, and takes ~ as a folder's name.
        os.environ[_ROOT_VARIABLE] = str(Path(root).expanduser().absolute())
    return import_module("minari", "Minari datasets")


def dataset_folder(name: str) -> Path:
    minari = _minari()
    try:
        if minari.dataset.minari_dataset.parse_dataset_id(name)[2] is None or ".." in name:
            raise ValueError
    except (ValueError, TypeError):
        raise UsageError(
            f"{name} is not a Minari id. Write it as [NAMESPACE/]NAME-vN, such as cartpole/expert-v0."
        ) from None
    return Path(minari.storage.get_dataset_path(name))


def load(name: str, spec: Spec) -> list[Rollout]:
    minari, folder = _minari(), dataset_folder(name)
    if not (folder / "data").is_dir():
        known = suggest(name, minari.list_local_datasets())
        raise UsageError(f"algo.dataset={name} is not at {folder}.{known} To make one for {spec}: rlcli record")
    try:
        # Without its spaces, Minari would make the dataset's env to find them, and so run code that the file names.
        metadata = minari.dataset.minari_storage.MinariStorage.read_raw_metadata(folder / "data")
        if not {"observation_space", "action_space"} <= metadata.keys():
            raise UsageError(f"algo.dataset={name} doesn't state its spaces.")
        dataset = minari.load_dataset(name)
        theirs = Spec(dataset.observation_space, dataset.action_space)
        if _leaves_by_name(theirs) != _leaves_by_name(spec):
            raise UsageError(f"algo.dataset={name} was made for {theirs}, but this env has {spec}.")
        episodes = [_as_rollout(episode, spec) for episode in dataset.iterate_episodes() if len(episode.rewards)]
    except (OSError, ValueError, KeyError) as error:
        raise UsageError(f"algo.dataset={name} can't be read. {explain(error)}") from error
    if not episodes:
        raise UsageError(f"algo.dataset={name} is empty: it has no steps for {theirs}, and this env has {spec}.")
    return episodes


def _leaves_by_name(spec: Spec) -> tuple[dict[str, object], dict[KeyPath, object]]:
    """What a dataset and an env must agree on. The order of a Dict's keys is no part of it, as Minari sorts them."""
    observations: dict[str, object] = {name: (leaf.shape, leaf.dtype, leaf.sizes) for name, leaf in spec.leaves.items()}
    return observations, {leaf.path: (leaf.size, leaf.sizes) for leaf in spec.actions.leaves}


def _action_at(spec: Spec, actions: object, time: int) -> object:
    """One step's action, from Minari's nested arrays over time."""
    return assemble(spec.action_space, lambda path: pick(actions, path)[time])


def _stacked(spec: Spec, actions: list[object]) -> object:
    """Minari's nested arrays over time, from each step's action."""
    return assemble(spec.action_space, lambda path: np.array([pick(action, path) for action in actions]))


def _as_rollout(episode: "EpisodeData", spec: Spec) -> Rollout:
    length = len(episode.rewards)
    # One more than the steps, for the final observation.
    seen = {name: np.zeros((length + 1, *shape), dtype) for name, (shape, dtype) in spec.inputs.items()}
    for name, leaf in spec.leaves.items():
        seen[name][:] = pick(episode.observations, leaf.path)
    if spec.masked:
        masks = find_mask(episode.observations, episode.infos)
        seen["mask"][:] = True if masks is None else masks
    actions = [spec.actions.encode(_action_at(spec, episode.actions, time)) for time in range(length)]
    rewards = np.asarray(episode.rewards, np.float32)
    return Rollout.of_episode(seen, np.stack(actions), rewards, bool(episode.terminations[-1]))


def as_replay(episodes: list[Rollout], spec: Spec, memory_sizes: dict[str, int], length: int, burn_in: int) -> Replay:
    """A dataset holds no memory, so each sequence starts from zeros and relies on its burn-in."""
    # Beside its transitions, an episode takes slots for its older frames and its final observation.
    size = sum(len(episode.valid) + spec.stacked_frames for episode in episodes) + spec.stacked_frames + 1
    replay = Replay(Ring(spec, memory_sizes, 1, size), 1, length, burn_in)
    for episode in episodes:
        blank = {key: np.zeros((len(episode.valid), 1, width), np.float32) for key, width in memory_sizes.items()}
        replay.add(episode.replaced(**blank, **{f"next.{key}": zeros for key, zeros in blank.items()}))
    return replay


def save(name: str, episodes: list[Rollout], spec: Spec, description: str) -> Path:
    minari, folder = _minari(), dataset_folder(name)
    buffers = []
    for episode in episodes:
        rows = {key: values[:, 0] for key, values in episode.items()}
        seen = {key: np.concatenate([rows[key], rows[f"next.{key}"][-1:]]) for key in spec.inputs}
        actions = list(map(spec.actions.decode, rows["action"]))
        buffer = minari.data_collector.EpisodeBuffer(
            observations=spec.read(seen, slice(None)),
            actions=_stacked(spec, actions),
            rewards=rows["reward"].tolist(),
            terminations=rows["terminated"].tolist(),
            truncations=rows["truncated"].tolist(),
        )
        if spec.masked:
            buffer = dataclasses.replace(buffer, infos={MASK_KEY: seen["mask"]})
        buffers.append(buffer)
    spaces = {"observation_space": spec.observation_space, "action_space": spec.action_space}
    with contextlib.ExitStack() as undo, warnings.catch_warnings(action="ignore"):
        if not folder.exists():
            undo.callback(shutil.rmtree, folder, ignore_errors=True)
        minari.create_dataset_from_buffers(name, buffers, description=description, jpeg_encoding=False, **spaces)
        undo.pop_all()
    return folder
