"""What every command shares: help, `--cfg`, composition and multiruns."""

import argparse
import functools
import re
import sys
from pathlib import Path

from rlcli.base.console import note
from rlcli.base.credentials import redact
from rlcli.base.errors import UsageError, suggest
from rlcli.base.files import to_yaml
from rlcli.base.machine import prepare_process
from rlcli.base.trees import Tree, select
from rlcli.cli.command import Command, Invocation, load_command
from rlcli.config.compose import Composer
from rlcli.config.hydra_settings import RUN_DIR
from rlcli.config.jobs import JobInfo
from rlcli.config.overrides import parse, quoted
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
    if is_multirun and any(parse(word).sweeps for word in words):
        words = [_numbered(word, command.output_keys) for word in words]
    if not (is_multirun or command.launches_workers or flags.cfg):
        _note_unused_settings(words)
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


def _numbered(word: str, output_keys: tuple[str, ...]) -> str:
    """In a multirun `out=a.json` gives a-0.json, a-1.json and so on, so that no job overwrites another's."""
    override = parse(word)
    if override.key not in output_keys or override.sweeps or not override.value or "${" in word:
        return word
    path = Path(str(override.value))
    return f"{override.key}={quoted(str(path.parent / f'{path.stem}-${{hydra:job.num}}{path.suffix}'))}"


def _note_unused_settings(words: list[str]) -> None:
    for override in map(parse, words):
        if override.is_for_hydra and override.key != RUN_DIR:
            note(f"{override.key} has no effect here: Hydra's own settings apply to a multirun alone.")


def _print_configs(composer: Composer, words: list[str], is_multirun: bool, flags: argparse.Namespace) -> None:
    """One YAML document for each job."""
    from rlcli.config.launch import combinations, hydra_settings

    jobs = combinations(composer, words) if is_multirun else [words]
    documents = []
    for number, job_words in enumerate(jobs):
        tree: Tree = {}
        if flags.cfg in ("hydra", "all"):
            tree |= hydra_settings(composer, job_words)
        if flags.cfg in ("job", "all"):
            tree |= composer(job_words, number)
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
