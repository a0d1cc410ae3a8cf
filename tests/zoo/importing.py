"""Importing RL Zoo's entries, which are read from its installed package."""

import functools
import importlib.util
from pathlib import Path

import yaml
from helpers import write

from rlcli.zoo.rl_zoo.importer import import_file

HYPERPARAMS = Path(importlib.util.find_spec("rl_zoo3").origin).with_name("hyperparams")
SHORT = {"n_timesteps": 64, "policy": "MlpPolicy"}


@functools.cache
def their_entries(algo):
    return yaml.safe_load((HYPERPARAMS / f"{algo}.yml").read_text())


def report_of(file, algo=None, envs=(), overwrite=True):
    """The outcome and the notes, by entry."""
    report = import_file(Path(file), algo, Path("zoo"), envs, overwrite)
    return {name: (outcome, notes) for name, outcome, notes in report}


def imported(algo, entries, envs=()):
    write(f"{algo}.yml", yaml.safe_dump(entries, sort_keys=False))
    return report_of(f"{algo}.yml", envs=envs)


def import_theirs(algo, name, envs=()):
    return imported(algo, {name: their_entries(algo)[name]}, envs)
