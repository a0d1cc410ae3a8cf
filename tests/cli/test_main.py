"""The entry point finds each command, and answers quickly."""

import os
from pathlib import Path

import pytest
from helpers import TINY, cli, write

from rlcli.cli.command import Command, load_command
from rlcli.cli.main import COMMANDS


@pytest.mark.parametrize("name", COMMANDS)
def test_each_command_declares_itself(name):
    command = load_command(name)
    assert isinstance(command, Command)
    assert command.usage.startswith(f"rlcli {name} ")
    assert command.description


@pytest.mark.parametrize(
    ("words", "code"),
    [
        ("--help", 0),
        ("train --help", 0),
        ("train --cfg job", 0),
        ("trian", 2),
        ("train algo.gama=1", 2),
        ("train env.wrappers.resiz={}", 2),
    ],
)
def test_help_and_misspellings_import_nothing_heavy(words, code):
    output = cli(*words.split(), code=code, env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"})
    imported = {line.rpartition("|")[2].strip() for line in output.splitlines() if line.startswith("import time")}
    assert "argparse" in imported
    assert not imported & {"torch", "mlflow"}
    assert code == 0 or "Did you mean" in output


def test_the_users_objects_are_finalised_at_exit():
    """The command exempts torch's objects from garbage collection, and must not exempt the user's."""
    source = """
import rlcli

left_open = open("notes.txt", "w")

class Notes(rlcli.Callback):
    def on_end(self, run):
        self.circle = self
        left_open.write(str(run.steps))

    def __del__(self):
        print("Finalised")
"""
    write("notes.py", source)
    assert "Finalised" in cli("train", *TINY, "callbacks.notes._target_=notes.Notes")
    assert Path("notes.txt").read_text() == "128"
