"""A study's workers as the jobs of one of Hydra's launchers."""

import functools
import logging
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from rlcli.base.credentials import Marks
from rlcli.base.errors import Stopped, UsageError
from rlcli.base.trees import Tree
from rlcli.config import launch
from rlcli.config.compose import Composer
from rlcli.config.overrides import parse
from rlcli.run.setup import prepare
from rlcli.tuning.plan import worker_count
from rlcli.tuning.spec import has_spec, parse_spec, read_spec, write_spec
from rlcli.tuning.worker import work_on


@dataclass(frozen=True)
class Launcher:
    """Where a study's workers run."""

    # The overrides for Hydra. With none, the supervisor starts the workers itself.
    words: Sequence[str] = ()
    is_on_this_machine: bool = True


def chosen_launcher(composer: Composer, words: Sequence[str]) -> Launcher:
    hydra_words = [launch.safe_line(override, Marks()) for override in map(parse, words) if override.is_for_hydra]
    if not launch.names_launcher(hydra_words):
        return Launcher()
    settings = launch.check_launcher(Composer("worker", composer.config_dirs), hydra_words)
    return Launcher(hydra_words, settings["_target_"].endswith((".JoblibLauncher", ".LocalLauncher")))


def launch_workers(
    folder: Path, deadline: float, permit: str | None, config_dirs: Sequence[str], launcher_words: Sequence[str]
) -> None:
    """Returns when they have all ended."""
    logging.disable(logging.INFO)
    spec = read_spec(folder)
    job = functools.partial(_work_as_job, folder, spec.as_stored(), deadline, permit)
    # A sweep over `worker` makes Hydra launch one job for each.
    words = [*launcher_words, f"worker=range({worker_count(spec.tune)})"]
    launch.multirun(Composer("worker", config_dirs), words, job, None)


def _work_as_job(
    folder: Path, stored_spec: Tree, deadline: float, permit: str | None, *launcher_arguments: object
) -> None:
    """One worker, perhaps on a host that can't see the study's folder."""
    spec = parse_spec(stored_spec, folder)
    if not has_spec(folder):
        if not spec.tune.storage:
            raise UsageError(f"This host can't see {folder}. Without a shared disk, give storage=postgresql://...")
        write_spec(folder, spec)
    # A host that lacks the env would otherwise take every point for an invalid one.
    prepare(spec.baseline)
    try:
        work_on(folder, spec, deadline, permit)
    except Stopped:
        # Slurm's job must raise to be requeued. Joblib would kill the other jobs before they had saved.
        if permit is None:
            raise
