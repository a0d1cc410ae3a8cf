"""Making, claiming and listing run folders."""

import contextlib
import itertools
import time
from collections.abc import Iterator
from pathlib import Path

import filelock

from rlcli.base.errors import UsageError
from rlcli.base.files import RUNS, safe_name, shell_path
from rlcli.run.storage import current


def holds_run(folder: Path) -> bool:
    return (folder / "config.yaml").is_file()


def last_checkpoint(folder: Path) -> Path:
    return current(folder / "checkpoints" / "last")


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
        lock.acquire(timeout=0)
    except filelock.Timeout:
        raise UsageError(f"Another process is working in {folder}.") from None
    except OSError as error:
        raise UsageError(f"Can't write in {folder}: {error.strerror}.") from None
    try:
        yield
    finally:
        lock.release()


def find_runs(root: Path = RUNS) -> list[Path]:
    """The runs under `root`, oldest first. A study's trials and MLflow's copies are not among them."""
    if not root.is_dir():
        return []
    found, pending = [], [root]
    while pending:
        folder = pending.pop()
        if holds_run(folder):
            found.append(folder)
        else:
            # What is under these names is a study's trials, and the files that MLflow keeps of a run.
            skipped = {"trials"} if (folder / "study.yaml").exists() else set()
            if "mlartifacts" in folder.parts:
                skipped.add("artifacts")
            inside = [path for path in folder.iterdir() if path.is_dir()]
            pending += [path for path in inside if path.name not in skipped and not path.name.startswith(".")]
    return sorted(found, key=lambda folder: (folder / "config.yaml").stat().st_mtime_ns)
