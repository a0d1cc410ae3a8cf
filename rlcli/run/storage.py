"""Nested state as JSON and safetensors, in folders that are replaced atomically. Nothing here is pickled."""

import contextlib
import functools
import json
import os
import shutil
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import safetensors
import safetensors.numpy

from rlcli.base.errors import UsageError
from rlcli.base.files import long_path, patiently, read_json, safe_name, write_durably
from rlcli.base.state import Chunk, State

if TYPE_CHECKING:
    from torch import Tensor


def _array(value: "np.ndarray | Tensor") -> np.ndarray:
    return np.require(value if isinstance(value, np.ndarray) else value.detach().cpu().numpy(), requirements="C")


def write_arrays(path: Path, arrays: Mapping[str, "np.ndarray | Tensor"]) -> None:
    write_durably(path, safetensors.numpy.save({name: _array(value) for name, value in arrays.items()}))


def read_arrays(path: Path) -> dict[str, np.ndarray]:
    try:
        return {name: array.copy() for name, array in safetensors.numpy.load(path.read_bytes()).items()}
    except (OSError, safetensors.SafetensorError) as error:
        raise UsageError(f"{path} is damaged or missing: {error}") from None


def _write_chunk(chunk: Chunk, path: Path, previous: Path) -> None:
    """An unchanged chunk is a hard link to the previous checkpoint's file."""
    try:
        os.link(previous / path.name, path)
    except OSError:
        write_arrays(path, chunk.read())


def write_state(stem: Path, state: State, previous: Path) -> None:
    """Arrays go to `STEM.safetensors`, and the rest, with their places marked, to `STEM.json`.

    Each chunk has a file of its own, which is a hard link if the folder `previous` already holds it.
    """
    arrays: dict[str, np.ndarray] = {}

    def split(value: Any, path: str) -> object:
        if isinstance(value, Mapping):
            return {key: split(part, f"{path}/{key}") for key, part in value.items()}
        if isinstance(value, list | tuple):
            return [split(part, f"{path}/{index}") for index, part in enumerate(value)]
        if isinstance(value, Chunk):
            name = f"{safe_name(path).strip('_')}-{value.version}.safetensors"
            _write_chunk(value, stem.with_name(name), previous)
            return {"$chunk": name, "version": value.version}
        if isinstance(value, np.generic):
            return value.item()
        if isinstance(value, np.ndarray) or hasattr(value, "detach"):
            arrays[path] = _array(value)
            return {"$array": path}
        return value

    write_durably(stem.with_suffix(".json"), json.dumps(split(state, "")).encode())
    write_arrays(stem.with_suffix(".safetensors"), arrays)


def read_state(stem: Path) -> State:
    arrays = read_arrays(stem.with_suffix(".safetensors"))

    def join(value: object) -> object:
        if isinstance(value, dict) and "$chunk" in value:
            return Chunk(value["version"], functools.partial(read_arrays, stem.with_name(value["$chunk"])))
        if isinstance(value, dict) and "$array" in value:
            return arrays[value["$array"]]
        if isinstance(value, dict):
            return {key: join(part) for key, part in value.items()}
        return [join(part) for part in value] if isinstance(value, list) else value

    return {key: join(part) for key, part in read_json(stem.with_suffix(".json")).items()}


def _aside(folder: Path, label: str) -> Path:
    return folder.with_name(f".{folder.name}.{label}")


def current(folder: Path) -> Path:
    """`folder`, or its predecessor if a crash came between the two renames of `replacing`."""
    folder = long_path(folder)
    return _aside(folder, "old") if not folder.exists() and _aside(folder, "old").exists() else folder


@contextlib.contextmanager
def replacing(folder: Path) -> Iterator[Path]:
    """Yields an empty folder that takes the place of `folder` once it is whole."""
    folder = long_path(folder)
    draft, old = _aside(folder, "new"), _aside(folder, "old")
    shutil.rmtree(draft, ignore_errors=True)
    draft.mkdir(parents=True)
    try:
        yield draft
        if folder.exists():
            if old.exists():
                patiently(lambda: shutil.rmtree(old))
            patiently(lambda: folder.rename(old))
        patiently(lambda: draft.rename(folder))
        shutil.rmtree(old, ignore_errors=True)
    finally:
        shutil.rmtree(draft, ignore_errors=True)
