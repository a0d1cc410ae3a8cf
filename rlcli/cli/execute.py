"""What every command shares: help, `--cfg`, composition and multiruns."""

import argparse
import functools
import re
import sys

from rlcli.base.credentials import redact
from rlcli.base.errors import UsageError, suggest
from rlcli.base.files import to_yaml
from rlcli.base.machine import prepare_process
from rlcli.base.trees import Tree, select
from rlcli.cli.command import Command, Invocation, load_command
from rlcli.config.compose import Composer
from rlcli.config.jobs import JobInfo
from rlcli.config.overrides import parse
from rlcli.config.reading import read_text
from rlcli.tracking.tracker import session

# What a command's YAML file has above its keys: any opening comment, then the defaults list.
_PREAMBLE = re.compile(r"\A(#.*\n)*defaults:.*\n(  - .*\n)*")


def execute(name: str, words: list[str], flags: argparse.Namespace) -> None:
    command = load_command(name)
    composer = Composer(name, flags.config_dir, flags.config_name)
    if flags.help:
        print(_help(command, composer))
        return

    subject = ""
    if command.subjects:
        if words and "=" not in words[0]:
            subject, *words = words
        if subject not in command.subjects:
            raise UsageError(f"rlcli {name} {subject}: unknown subject.{suggest(subject, command.subjects)}")

    is_multirun = _is_multirun(command, words, flags.multirun)
    if flags.cfg:
        _print_configs(composer, words, is_multirun, flags)
        return

    prepare_process()
    with session(shows_wait=sys.stderr.isatty()):
        if is_multirun:
            from rlcli.config.launch import multirun

            multirun(composer, words, functools.partial(_run_job, composer, subject), command.check_job)
        else:
            command.run(Invocation(composer(words), words, composer, subject))


def _help(command: Command, composer: Composer) -> str:
    """The keys are shown as the command's YAML file has them, with their defaults and comments."""
    sections = [f"usage: {command.usage}", command.description]
    if command.help_groups:
        lines = [f"  {group}: {', '.join(composer.library.options(group))}" for group in command.help_groups]
        sections.append("\n".join(["groups:", *lines]))
    if path := composer.library.find(composer.primary):
        sections.append(_PREAMBLE.sub("", read_text(path)).strip())
    return "\n\n".join(section for section in sections if section)


def _is_multirun(command: Command, words: list[str], has_flag: bool) -> bool:
    """Naming a launcher implies `-m`."""
    overrides = [parse(word) for word in words]
    if command.launches_workers and not any(override.sweeps for override in overrides):
        return False
    return has_flag or any(override.key == "hydra/launcher" for override in overrides)


def _print_configs(composer: Composer, words: list[str], is_multirun: bool, flags: argparse.Namespace) -> None:
    """One YAML document for each job."""
    from rlcli.config.launch import combinations, hydra_settings

    jobs = combinations(composer, words) if is_multirun else [words]
    documents = []
    for job_words in jobs:
        tree: Tree = {}
        if flags.cfg in ("hydra", "all"):
            tree |= hydra_settings(composer, job_words)
        if flags.cfg in ("job", "all"):
            tree |= composer(job_words)
        shown = select(tree, flags.package) if flags.package else tree
        documents.append(to_yaml(shown))
    print(redact("---\n".join(documents)), end="")


def _run_job(composer: Composer, subject: str, tree: Tree, info: JobInfo) -> str | None:
    """This may run in another process, so it loads the command again by its name."""
    command = load_command(composer.command)
    if command.run_job:
        return command.run_job(tree, info)
    command.run(Invocation(tree, info.words, composer, subject))
    return None
