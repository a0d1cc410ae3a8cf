"""What `rlcli clean` may remove, and what it must keep."""

import contextlib
import functools
import time
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from rich.filesize import decimal

from rlcli.base.console import counted, note
from rlcli.base.errors import UsageError
from rlcli.base.files import RUNS, cache_folder
from rlcli.base.trees import flatten, select
from rlcli.engine.cache import stored_builds
from rlcli.run import contents
from rlcli.run.folders import claimed, holds_run, is_claimed, last_checkpoint, read_quickly, stored_config, walk
from rlcli.run.refs import is_tracked
from rlcli.tracking import removal
from rlcli.tracking.ending import ENDING, read_ending
from rlcli.tracking.fetch import ask_store, run_id_of
from rlcli.tracking.mlflow_link import read_link
from rlcli.tracking.removal import TrackedRun, tracked_run
from rlcli.tracking.store import database_of, tracking_uri

_SECONDS_IN_A_DAY = 24 * 3600
# The tracker goes on sending a run after its folder is free.
_SECONDS_THAT_SENDING_MAY_TAKE = 300
_LONGEST_ERROR = 100


@dataclass
class Item:
    kind: str
    place: Path
    # In bytes, with MLflow's copies on this disk.
    size: int
    detail: str
    remove: Callable[[], None]


class Plan:
    """Making it removes nothing."""

    def __init__(self, roots: Sequence[Path], kinds: Collection[str], days: float) -> None:
        self.items: list[Item] = []
        # Each says what a user might expect to go, and why it stays.
        self.kept: list[str] = []
        self._days = days
        folders = _runs_and_studies(roots)
        if "failed" in kinds:
            self._add_failed_runs([folder for folder in folders if holds_run(folder) and not _study_of(folder)], roots)
        if "replays" in kinds:
            self._add_replays([run for folder in folders for run in _runs_in(folder)])
        if "builds" in kinds:
            self._add_builds()

    def _is_old(self, path: Path) -> bool:
        return _age(path) >= self._days * _SECONDS_IN_A_DAY

    def _add_failed_runs(self, runs: list[Path], roots: Sequence[Path]) -> None:
        failed: dict[Path, Item] = {}
        resumable = 0
        for folder in runs:
            if (folder / "result.json").exists() or is_claimed(folder):
                continue
            try:
                if item := self._failed_run(folder):
                    failed[folder] = item
                else:
                    resumable += 1
            except UsageError as error:
                self.kept.append(f"{folder}: {error}")

        references = _references([*roots, RUNS]) if failed else []
        # A failed run that stays may itself name another.
        while needed := {
            folder: (file, key)
            for file, key, ref in references
            for folder in failed
            if _names(ref, folder) and not any(_is_within(file, going) for going in failed)
        }:
            for folder, (file, key) in needed.items():
                self.kept.append(f"{folder}: it failed, but {file} names it as {key}.")
                del failed[folder]
        self.items += failed.values()
        if resumable:
            self.kept.append(f"{counted(resumable, 'unfinished run')}, which rlcli resume can continue.")

    def _failed_run(self, folder: Path) -> Item | None:
        """None if it has not failed. If it has to stay for another reason, this raises that as a UsageError."""
        config, ending = stored_config(folder), read_ending(folder)
        # A run makes its file of metrics as it starts. Without one, this may be a config that someone wrote.
        if ending.get("state") == "stopped" or not (ending or (folder / "metrics.jsonl").is_file()):
            return None
        has_saved_nothing = not last_checkpoint(folder).is_dir() and self._is_old(folder / "config.yaml")
        if ending.get("state") == "started" and not has_saved_nothing:
            return None
        tracked = _tracked_run(folder)
        # Only MLflow knows how a run of the first release ended.
        status = tracked.status if tracked else None
        if ending.get("state") == "failed" or (not ending and status == "FAILED"):
            why = ending.get("error", "MLflow has it as failed")
        elif has_saved_nothing and status != "KILLED":
            why = "it was killed before its first checkpoint"
        else:
            return None

        is_unsent = status == "RUNNING" or (select(config, "tracking.mlflow") and "run_id" not in read_link(folder))
        if is_unsent and ending and _age(folder / ENDING) < _SECONDS_THAT_SENDING_MAY_TAKE:
            raise UsageError("it has only just ended, and may still be on its way to MLflow.")
        if ending.get("had_finished"):
            raise UsageError("it failed while being trained further, but it holds the policy of a finished run.")
        if tracked and tracked.is_in_use:
            raise UsageError("it failed, but in MLflow it has a registered model, or a model that rlcli didn't log.")
        files = [*contents.run_files(folder), *(file for files in _copies(tracked).values() for file in files)]
        detail = why if len(why) <= _LONGEST_ERROR else f"{why[:_LONGEST_ERROR]}…"
        if tracked:
            detail += " (with its MLflow run)"
        remove = functools.partial(_remove_run, folder, tracked, _last_change(folder))
        return Item("failed run", folder, contents.size_of(files), detail, remove)

    def _add_replays(self, runs: list[Path]) -> None:
        young = []
        for folder in runs:
            study = _study_of(folder)
            has_failed = study and read_ending(folder).get("state") == "failed"
            end = folder / (ENDING if has_failed else "result.json")
            if not end.exists() or (study and not _has_concluded(study)):
                continue
            if not (files := contents.replay_files(folder)) or is_claimed(folder):
                continue
            if not self._is_old(end):
                young.append(contents.size_of(files))
                continue
            # A trial's last checkpoint is not sent to MLflow.
            copy = None if study else _local_copy(folder)
            size = contents.size_of([*files, *(contents.replay_files(copy) if copy else [])])
            detail = f"ended {_days_ago(end)}; training it further would then be inexact"
            remove = functools.partial(_remove_replay, folder, copy, _last_change(folder))
            self.items.append(Item("replay", folder, size, detail, remove))
        self._note_young(young, "replay")

    def _add_builds(self) -> None:
        old, young = [], []
        for stamp, files in stored_builds():
            if self._is_old(stamp):
                old.append(files)
            else:
                young.append(contents.size_of(files))
        if old:
            folder, files = cache_folder() / "builds", [file for build in old for file in build]
            detail = f"{len(old)} unused for {self._days:g} days; a run that needs one makes it again"
            self.items.append(Item("builds", folder, contents.size_of(files), detail, lambda: _unlink(files)))
        self._note_young(young, "build")

    def _note_young(self, sizes: list[int], noun: str) -> None:
        if sizes:
            what = f"{counted(len(sizes), noun)} ({decimal(sum(sizes))})"
            self.kept.append(f"{what} from the last {self._days:g} days. To include those, add days=0.")


def _runs_and_studies(roots: Sequence[Path]) -> list[Path]:
    """Each once, and none of MLflow's copies."""
    found = {folder.resolve(): folder for root in roots for folder in walk(root, follows_links=False)}
    return sorted(
        folder for real, folder in found.items() if real.name != "artifacts" or "mlartifacts" not in real.parts
    )


def _runs_in(folder: Path) -> Iterator[Path]:
    """The run itself, or a study's trials."""
    if holds_run(folder):
        yield folder
    elif not (folder / "trials").is_symlink():
        yield from sorted(walk(folder / "trials", follows_links=False))


def _study_of(run: Path) -> Path | None:
    trials = run.resolve().parent
    return trials.parent if trials.name == "trials" and (trials.parent / "study.yaml").exists() else None


def _has_concluded(study: Path) -> bool:
    """A study in a database takes no lock on its folder, but it does note that it has started."""
    return (study / "result.json").exists() and not read_ending(study) and not is_claimed(study)


def _age(path: Path) -> float:
    return max(time.time() - path.lstat().st_mtime, 0)


def _days_ago(path: Path) -> str:
    days = int(_age(path) // _SECONDS_IN_A_DAY)
    return f"{counted(days, 'day')} ago" if days else "within a day"


def _last_change(run: Path) -> int:
    """A run writes its config each time that it starts or is resumed."""
    return (run / "config.yaml").stat().st_mtime_ns


def _references(roots: Sequence[Path]) -> list[tuple[Path, str, str]]:
    """The file, the key and the REF of each `init`, opponent and baseline, in runs, studies and YAML files."""
    folders = _runs_and_studies(roots)
    files = [folder / "study.yaml" for folder in folders]
    files += [run / "config.yaml" for folder in folders for run in _runs_in(folder)]
    files += [*Path("conf").rglob("*.yaml"), *Path("zoo").rglob("*.yaml")]
    references = []
    for file in files:
        # A file that can't be read can't be run either.
        with contextlib.suppress(UsageError, AttributeError):
            for key, ref in flatten(read_quickly(file)).items():
                is_ref = key.rpartition(".")[2] in ("init", "opponent", "baseline")
                if is_ref and isinstance(ref, str) and ref != "random":
                    references.append((file, key.removeprefix("overrides."), ref))
    return [(file, key, _run_id(ref) if is_tracked(ref) else ref) for file, key, ref in references]


def _run_id(ref: str) -> str:
    """A REF that leads nowhere stays as it is."""
    try:
        return ask_store(ref, lambda client: run_id_of(client, ref))
    except UsageError:
        return ref


def _names(ref: str, run: Path) -> bool:
    """`ref` is a path or an MLflow run's id."""
    return ref == read_link(run).get("run_id") or _is_within(Path(ref).expanduser(), run)


def _is_within(path: Path, folder: Path) -> bool:
    return path.resolve().is_relative_to(folder.resolve())


def _tracked_run(folder: Path) -> TrackedRun | None:
    try:
        return tracked_run(folder)
    except UsageError as error:
        advice = "Set MLFLOW_TRACKING_URI to its store, or delete its tracking.json if that store is gone."
        raise UsageError(f"{str(error).rstrip('.')}. {advice}") from None


def _local_copy(folder: Path) -> Path | None:
    """Where a store on this disk keeps the run's files. A server's copy stays whole."""
    with contextlib.suppress(UsageError):
        if database_of(tracking_uri()) and (tracked := tracked_run(folder)) and tracked.status != "RUNNING":
            return tracked.artifacts
    return None


def _copies(tracked: TrackedRun | None) -> dict[Path, list[Path]]:
    """MLflow's files of a run on this disk, by the folder that holds them."""
    if not tracked:
        return {}
    copies = {folder: contents.model_files(folder) for folder in tracked.model_folders}
    if tracked.artifacts:
        copies[tracked.artifacts] = [*contents.run_files(tracked.artifacts), *tracked.artifacts.glob("git.diff")]
    return copies


@contextlib.contextmanager
def _unchanged(run: Path, last_change: int) -> Iterator[None]:
    """Hold a run's folder, so that no resume starts while it is cleaned."""
    with claimed(run):
        if _last_change(run) != last_change:
            raise UsageError("It has been resumed since it was listed.")
        yield


def _remove_run(folder: Path, tracked: TrackedRun | None, last_change: int) -> None:
    with _unchanged(folder, last_change):
        if tracked:
            removal.delete(tracked.run_id)
        for top, files in _copies(tracked).items():
            contents.remove(files, top.parent)
        contents.remove(contents.run_files(folder), folder)
    contents.remove([folder / ".lock"], folder)
    if folder.exists() and any(folder.iterdir()):
        note(f"{folder} stays, with the files in it that rlcli didn't write.")


def _remove_replay(folder: Path, copy: Path | None, last_change: int) -> None:
    with _unchanged(folder, last_change):
        if (study := _study_of(folder)) and not _has_concluded(study):
            raise UsageError("Its study has been continued since it was listed.")
        if copy:
            contents.remove_replay(copy)
        contents.remove_replay(folder)


def _unlink(files: list[Path]) -> None:
    for file in files:
        # Windows refuses while a run has the build loaded.
        with contextlib.suppress(PermissionError):
            file.unlink(missing_ok=True)
