"""What a command is. The file of each one, `rlcli/cli/NAME.py`, declares it as `COMMAND`."""

import importlib
from collections.abc import Callable
from dataclasses import dataclass

from rlcli.base.trees import Tree
from rlcli.config.compose import Composer
from rlcli.config.jobs import Job


@dataclass(frozen=True)
class Invocation:
    """One use of a command: a whole command line, or one job of a multirun."""

    # The composed config, which the command validates against its schema.
    tree: Tree
    # The overrides that it was composed from, and what composed it, for a command that composes further configs.
    words: list[str]
    composer: Composer
    # One of the command's `subjects`, or "" if it has none.
    subject: str


@dataclass(frozen=True, kw_only=True)
class Command:
    usage: str
    description: str
    run: Callable[[Invocation], object]
    # The words of which one must follow the command's name, as in `rlcli list algos`.
    subjects: tuple[str, ...] = ()
    # The config groups whose options --help lists.
    help_groups: tuple[str, ...] = ()
    # In a multirun, this is called on every job's config before the first job runs.
    check_job: Callable[[Tree], None] | None = None
    # In a multirun, this is called in place of `run`.
    run_job: Job | None = None
    # The keys that name the files which it writes. Each job of a multirun gets files of its own.
    output_keys: tuple[str, ...] = ()
    # Whether it puts workers of its own on a launcher, so that only a sweep makes it a multirun.
    launches_workers: bool = False


def load_command(name: str) -> Command:
    """Only the command that is used is imported, which keeps start-up short."""
    return importlib.import_module(f"rlcli.cli.{name}").COMMAND
