"""Each command's schema matches its YAML, takes what people type, and names a bad value."""

import importlib

import pytest
from helpers import compose

import rlcli
from rlcli.base.settings import validate
from rlcli.cli.main import COMMANDS
from rlcli.config import commands
from rlcli.config.library import Library, read_file
from rlcli.config.overrides import parse


def schemas_in(command):
    names = vars(importlib.import_module(f"rlcli.cli.{command}")).values()
    return [each for each in names if isinstance(each, type) and issubclass(each, commands.CommandConfig)]


SCHEMAS = {command: schemas_in(command) for command in COMMANDS if command not in ("train", "tune")}
SCHEMAS["resume"] = [commands.ResumeConfig]


def checked(schema, *typed):
    (command,) = (name for name, schemas in SCHEMAS.items() if schema in schemas)
    return validate(schema, compose(*typed, command=command))


def test_every_command_has_a_schema():
    assert all(SCHEMAS.values())


@pytest.mark.parametrize("command", SCHEMAS)
def test_the_schemas_have_the_keys_of_the_yaml_and_accept_its_defaults(command):
    defaults = read_file(Library().find(f"rlcli/{command}"), "rlcli").values
    assert {key for schema in SCHEMAS[command] for key in dict(validate(schema, defaults))} == set(defaults)


@pytest.mark.parametrize(
    ("schema", "word", "value"),
    [
        (commands.EvaluateConfig, "run=7", "7"),
        (commands.EvaluateConfig, "run=", ""),
        (commands.EvaluateConfig, "episodes=1e2", 100),
        (commands.ExportConfig, "agent=1", 1),
        (commands.CompareConfig, "out=1.5", "1.5"),
        (commands.CompareConfig, "out=true", "true"),
        (commands.CompareConfig, "runs=a", ["a"]),
        (commands.CompareConfig, "runs=[1,b]", ["1", "b"]),
        (commands.CompareConfig, "experiment=false", None),
        (commands.ZooImportConfig, "overwrite=true", True),
        (commands.ZooImportConfig, "overwrite=yes", True),
    ],
)
def test_a_value_is_read_as_its_key_needs_it(schema, word, value):
    assert getattr(checked(schema, word), parse(word).key) == value


@pytest.mark.parametrize(
    ("schema", "word"),
    [
        (commands.EvaluateConfig, "episodes=0"),
        (commands.EnjoyConfig, "seed=-1"),
        (commands.RecordConfig, "episodes=many"),
        (commands.ExportConfig, "agent=[a,b]"),
        (commands.UiConfig, "port=70000"),
        (commands.ZooVerifyConfig, "seeds=0"),
    ],
)
def test_a_bad_value_is_refused_by_its_key(schema, word):
    with pytest.raises(rlcli.UsageError, match=f"^{parse(word).key}="):
        checked(schema, word)
