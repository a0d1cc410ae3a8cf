"""Making, claiming and listing run folders."""

import contextlib
import itertools
import os
import time
from collections.abc import Iterator
from pathlib import Path

import filelock
import yaml

from rlcli.base.errors import UsageError
from rlcli.base.files import RUNS, safe_name, shell_path
from rlcli.base.trees import Tree, select
from rlcli.run.storage import current

# Another command may hold a folder's lock for a moment, to see whether its run is running.
_SECONDS_TO_WAIT_FOR_A_LOCK = 0.2


def holds_run(folder: Path) -> bool:
    return (folder / "config.yaml").is_file()


def last_checkpoint(folder: Path) -> Path:
    return current(folder / "checkpoints" / "last")


def stored_config(folder: Path) -> Tree:
    """A run's config, to be looked at and not to be run."""
    config = read_quickly(folder / "config.yaml")
    if select(config, "env.name") is None:
        raise UsageError("its config.yaml names no env")
    return config


def read_quickly(path: Path) -> Tree:
    """A YAML file, without the checks that are made of one that is to be run. They take ten times as long."""
    # Not every build of PyYAML has the loader in C.
    loader = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
    try:
        return yaml.load(path.read_bytes(), loader)
    except (OSError, ValueError, RecursionError, yaml.YAMLError) as error:
        raise UsageError(" ".join(str(error).split())) from None


def refuse_if_taken(folder: Path) -> None:
    if holds_run(folder) or (folder / "study.yaml").exists() or (folder / "result.json").exists():
        raise UsageError(
            f"out={folder} already holds a run. Choose another, or continue it: rlcli resume run={shell_path(folder)}"
        )
    if folder.exists() and not folder.is_dir():
        raise UsageError(f"out={folder} is a file, not a folder.")


def new_folder(name: str | None, label: str) -> Path:
    """A folder under `runs/` that no other process has, even one started in the same second."""
    stem = f"{safe_name(label)}-{time.strftime('%Y%m%d-%H%M%S')}"
    for attempt in itertools.count(1):
        folder = (RUNS / safe_name(name) if name else RUNS) / (stem if attempt == 1 else f"{stem}-{attempt}")
        with contextlib.suppress(FileExistsError):
            _make(folder, exist_ok=False)
            break
    return folder


def _make(folder: Path, exist_ok: bool) -> None:
    try:
        folder.mkdir(parents=True, exist_ok=exist_ok)
    except OSError as error:
        if isinstance(error, FileExistsError) and folder.is_dir():
            raise
        raise UsageError(f"Can't create {folder}: {error.strerror}.") from None


@contextlib.contextmanager
def claimed(folder: Path) -> Iterator[None]:
    """Hold a folder for this process. The system frees it however the process ends."""
    _make(folder, exist_ok=True)
    lock = filelock.FileLock(folder / ".lock")
    try:
        lock.acquire(timeout=_SECONDS_TO_WAIT_FOR_A_LOCK)
    except filelock.Timeout:
        raise UsageError(f"Another process is working in {folder}.") from None
    except OSError as error:
        raise UsageError(f"Can't write in {folder}: {error.strerror}.") from None
    try:
        yield
    finally:
        lock.release()


def is_claimed(folder: Path) -> bool:
    """Whether a process is working in the folder."""
    if not (folder / ".lock").exists():
        return False
    try:
        with filelock.FileLock(folder / ".lock", timeout=0):
            return False
    except filelock.Timeout:
        return True
    except OSError:
        # Someone else's folder, which this user can't lock.
        return False


def find_runs(root: Path = RUNS) -> list[Path]:
    """The runs under `root`, oldest first. A study's trials and MLflow's copies are not among them."""
    found = [folder for folder in walk(root, follows_links=True) if holds_run(folder)]
    return sorted(found, key=lambda folder: (folder / "config.yaml").stat().st_mtime_ns)


def walk(root: Path, follows_links: bool) -> Iterator[Path]:
    """The folders of the runs and the studies under `root`."""
    pending = [root] if root.is_dir() else []
    # A link may lead back to a folder above it.
    seen = set()
    while pending:
        folder = pending.pop()
        if holds_run(folder):
            yield folder
            continue
        if (real := folder.resolve()) in seen:
            continue
        seen.add(real)
        # What is under these names is a study's trials, and the files that MLflow keeps of a run.
        skipped = {"artifacts"} if "mlartifacts" in folder.parts else set()
        if (folder / "study.yaml").exists():
            skipped.add("trials")
            yield folder
        with contextlib.suppress(PermissionError), os.scandir(folder) as entries:
            names = [entry.name for entry in entries if entry.is_dir(follow_symlinks=follows_links)]
            pending += [folder / name for name in names if name not in skipped and not name.startswith(".")]
