"""What every command shares: help, `--cfg`, composition and multiruns.

A command's module has `USAGE` and `run(config)`. It may have `SUBJECTS`, the words that can follow its name, and for
multiruns `check(config)` and `run_in_sweep(config, sweep)`.
"""

import argparse
import functools
import importlib
import re
import sys
from types import ModuleType
from typing import TYPE_CHECKING, Any

from rlcli.base.credentials import redact
from rlcli.base.errors import UsageError, suggest
from rlcli.base.files import to_yaml
from rlcli.base.machine import prepare_process
from rlcli.base.trees import Tree, select
from rlcli.config.compose import Composer
from rlcli.config.overrides import parse
from rlcli.config.reading import read_text
from rlcli.tracking.tracker import session

if TYPE_CHECKING:
    from rlcli.config.jobs import JobInfo


def execute(name: str, command: ModuleType, words: list[str], arguments: argparse.Namespace) -> None:
    composer = Composer(name, arguments.config_dir, arguments.config_name)
    if arguments.help:
        return print(_help(command, composer))
    context: dict[str, Any] = {}
    if subjects := getattr(command, "SUBJECTS", None):
        subject = words.pop(0) if words and "=" not in words[0] else ""
        if subject not in subjects:
            raise UsageError(f"rlcli {name} {subject}: unknown subject.{suggest(subject, subjects)}")
        context["subject"] = subject
    if getattr(command, "NEEDS_COMPOSER", False):
        context |= {"composer": composer, "words": words}
    if arguments.cfg:
        return _show(composer, words, arguments, _is_multirun(name, words, arguments.multirun))
    prepare_process()
    with session(shows_wait=sys.stderr.isatty()):
        if _is_multirun(name, words, arguments.multirun):
            from rlcli.config.launch import multirun

            context.pop("words", None)
            job = functools.partial(_job, command.__name__, context)
            multirun(composer, words, job, getattr(command, "check", None))
        else:
            command.run(composer(words), **context)


def _help(command: ModuleType, composer: Composer) -> str:
    text = read_text(composer.library.find(composer.primary))  # type: ignore[arg-type]
    keys = re.sub(r"\A(#.*\n)*defaults:.*\n(  - .*\n)*", "", text).strip()
    groups = ("algo", "env", "net", "wrappers", "callbacks", "selfplay", "experiment") * (composer.command == "train")
    choices = [f"  {group}: {', '.join(composer.library.options(group))}" for group in groups]
    sections = [f"usage: {command.USAGE}", command.__doc__, choices and "\n".join(["groups:", *choices]), keys]
    return "\n\n".join(section for section in sections if section)


def _show(composer: Composer, words: list[str], arguments: argparse.Namespace, is_multirun: bool) -> None:
    from rlcli.config.launch import combinations, hydra_settings

    documents = []
    for job in combinations(words) if is_multirun else [words]:
        tree = {} if arguments.cfg == "job" else hydra_settings(composer, job)
        tree |= {} if arguments.cfg == "hydra" else composer(job)
        documents.append(to_yaml(select(tree, arguments.package) if arguments.package else tree))
    print(redact("---\n".join(documents)), end="")


def _job(module: str, context: dict[str, Any], tree: Tree, sweep: "JobInfo") -> str | None:
    command = importlib.import_module(module)
    if hasattr(command, "run_in_sweep"):
        return str(command.run_in_sweep(tree, sweep))
    command.run(tree, **context | ({"words": sweep.words} if "composer" in context else {}))
    return None


def _is_multirun(name: str, words: list[str], flag: bool) -> bool:
    """Naming a launcher implies `-m`, except for one study, which puts its own workers on it."""
    overrides = [parse(word) for word in words]
    if name == "tune" and not any(override.sweeps for override in overrides):
        return False
    return flag or any(override.key == "hydra/launcher" for override in overrides)
