"""Windows's rules for files, acted out here."""

import itertools
import os
import shutil
from pathlib import Path

import pytest
from helpers import train

from rlcli.base import files
from rlcli.run.storage import current, replacing


def refused(action, times, code):
    """`action`, which first fails `times` times in every round, as it does on a file that another process has open."""
    is_refused = itertools.cycle([True] * times + [False])

    def attempt(*arguments, **options):
        if not next(is_refused):
            return action(*arguments, **options)
        if not options.get("ignore_errors"):
            error = PermissionError(13, "Access is denied")
            error.winerror = code
            raise error

    return attempt


def test_a_run_survives_a_reader_of_each_file_that_it_replaces(monkeypatch):
    alone = train("checkpoint.every=64")
    monkeypatch.setattr(Path, "rename", refused(Path.rename, 1, code=5))
    monkeypatch.setattr(Path, "replace", refused(Path.replace, 1, code=32))
    assert train("checkpoint.every=64", "out=run")["weights_sha256"] == alone["weights_sha256"]
    assert sorted(os.listdir("run/checkpoints")) == ["best", "last"]


def save(text):
    with replacing(Path("last")) as draft:
        (draft / "file").write_text(text)


def test_a_predecessor_that_couldnt_be_deleted_is_not_in_the_way(monkeypatch):
    for text in "ab":
        save(text)
    shutil.copytree("last", ".last.old")
    monkeypatch.setattr(shutil, "rmtree", refused(shutil.rmtree, 2, code=32))
    save("c")
    assert Path("last/file").read_text() == "c"


def test_a_reader_that_never_lets_go_costs_no_checkpoint(monkeypatch):
    save("a")
    monkeypatch.setattr(files, "_SECONDS_OF_PATIENCE", 0)
    monkeypatch.setattr(Path, "rename", refused(Path.rename, 1000, code=5))
    with pytest.raises(PermissionError):
        save("b")
    assert (current(Path("last")) / "file").read_text() == "a"


def test_only_long_paths_take_the_extended_form():
    name = "x" * 150
    assert files.extended_if_long(r"C:\runs") is None
    assert files.extended_if_long(rf"C:\{name}") == rf"\\?\C:\{name}"
    assert files.extended_if_long(rf"\\host\share\{name}") == rf"\\?\UNC\host\share\{name}"
    assert files.extended_if_long(rf"\\?\C:\{name}") is None
