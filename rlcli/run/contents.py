"""Which files in a run's folder rlcli wrote, and removing those alone. No link is followed or removed."""

import contextlib
import json
import os
import re
from collections.abc import Iterable
from pathlib import Path

from rlcli.base.files import read_json, write_atomically
from rlcli.run.folders import last_checkpoint

_CHUNK = r"learners_[\w.-]+_state_replay_ring_chunks_\d+-\d+\.safetensors"
_RUN_FILES = re.compile(
    r"config\.yaml|metrics\.jsonl|(result|tracking|ending)\.json|learning_curve\.png"
    # A crash may leave a checkpoint under a name such as `.last.new`.
    r"|checkpoints/\.?(last|best|step_\d+)(\.new|\.old)?/"
    rf"(checkpoint\.json|policy\.safetensors|training\.(json|safetensors)|{_CHUNK})"
    r"|videos/\.?step_\d+\.(mp4|gif)(\.part)?"
    r"|tensorboard/events\.out\.tfevents\.[^/]+"
)
_MODEL_FILES = re.compile(
    r"MLmodel|(conda|python_env)\.yaml|requirements\.txt|policy_model\.py|registered_model_meta"
    r"|artifacts/(rlcli\.zip|best/(checkpoint\.json|policy\.safetensors))"
)
# These make a folder a failed run. They go last, so that a removal which is cut short is found again.
_LAST_TO_GO = "tracking.json", "metrics.jsonl", "ending.json", "config.yaml"
# What a resume gives as the reason that the run is inexact.
REPLAY_WAS_REMOVED = "rlcli clean removed its replay, which starts empty"


def run_files(folder: Path) -> list[Path]:
    """In a run's folder, or in MLflow's copy of it."""
    files = _matching(folder, _RUN_FILES)
    return sorted(files, key=lambda path: _LAST_TO_GO.index(path.name) if path.name in _LAST_TO_GO else -1)


def model_files(folder: Path) -> list[Path]:
    """In the folder of a model that was logged to MLflow."""
    return _matching(folder, _MODEL_FILES)


def replay_files(folder: Path) -> list[Path]:
    checkpoint = last_checkpoint(folder)
    if any(path.is_symlink() for path in (checkpoint.parent, checkpoint, checkpoint / "training.json")):
        return []
    return _matching(checkpoint, re.compile(_CHUNK))


def _matching(folder: Path, pattern: re.Pattern[str]) -> list[Path]:
    paths = [Path(parent, name) for parent, _, names in os.walk(folder) for name in names]
    return [path for path in paths if pattern.fullmatch(path.relative_to(folder).as_posix()) and not path.is_symlink()]


def size_of(files: Iterable[Path]) -> int:
    return sum(path.lstat().st_size for path in files)


def remove(files: Iterable[Path], top: Path) -> None:
    """With each folder that this leaves empty, up to and including `top`."""
    for path in files:
        path.unlink(missing_ok=True)
        with contextlib.suppress(OSError):
            for parent in path.parents:
                if parent.is_relative_to(top):
                    parent.rmdir()


def remove_replay(folder: Path) -> None:
    """Leave the last checkpoint as `algo.save_replay=false` would have, so that a resume works and is inexact."""
    files = replay_files(folder)
    if not files:
        return
    path = last_checkpoint(folder) / "training.json"
    state = read_json(path)
    for learner in state["learners"]:
        for name, parts in learner.items():
            if name.endswith("_extra_state") and isinstance(parts, dict) and "replay" in parts:
                parts["replay"] = None
    # This comes first, so that a crash can't leave a checkpoint that names files which are gone.
    write_atomically(path, json.dumps(state | {"caveat": REPLAY_WAS_REMOVED}))
    for file in files:
        file.unlink()
