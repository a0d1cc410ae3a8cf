"""YAML is read as its author meant it, or refused with its file and line."""

from pathlib import Path

import pytest
from helpers import write

import rlcli
from rlcli.config.reading import parse_yaml, read_yaml


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("1e6", 1e6),
        ("1_000", 1000),
        ("010", 10),
        ("0x10", 16),
        ("1:30", "1:30"),
        ("2024-01-02", "2024-01-02"),
        ("'0,5'", "0,5"),
    ],
)
def test_a_scalar_is_read_as_it_looks(text, value):
    assert parse_yaml(f"key: {text}", Path("mine.yaml")) == {"key": value}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32"])
def test_each_unicode_encoding_is_read(encoding):
    write("mine.yaml", "name: café".encode(encoding))
    assert read_yaml(Path("mine.yaml")) == {"name": "café"}


def test_an_empty_file_is_an_empty_mapping():
    assert parse_yaml("# nothing yet", Path("mine.yaml")) == {}


def test_an_alias_is_as_deep_as_what_it_stands_for():
    anchored = "a: &a " + "[" * 20 + "]" * 20
    assert parse_yaml(f"{anchored}\nb: [*a]", Path("mine.yaml"))
    with pytest.raises(rlcli.UsageError, match="line 2: is nested deeper"):
        parse_yaml(f"{anchored}\nb: " + "[" * 20 + "*a" + "]" * 20, Path("mine.yaml"))


BOMB = "a0: &a0 [1, 1]\n" + "".join(f"a{i}: &a{i} [*a{i - 1}, *a{i - 1}, *a{i - 1}]\n" for i in range(1, 25))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("algo:\n\tgamma: 0.9", "line 2: has a tab"),
        ("seed: 1\nseed: 2", "line 2: the key seed appears twice"),
        ("algo:\n  gamma: 0,9", "line 2: 0,9 has a comma"),
        ("algo: {gamma: 0,9}", "line 1: a comma splits"),
        ("seed: 1\nname: caf\xe9".encode("latin-1"), "line 2: unreadable encoding"),
        ("seed: !!python/object/apply:os.getcwd []", "line 1"),
        ("- seed", "key: value"),
        pytest.param(BOMB, "expands past the limit", id="aliases"),
        ("a: &a [*a]", "expands past the limit"),
        pytest.param("a: " + "[" * 5000, "nested deeper", id="depth"),
        pytest.param("#" * 2_000_000, "larger than the limit", id="size"),
    ],
)
def test_yaml_that_could_be_misread_is_refused(content, message):
    write("mine.yaml", content)
    with pytest.raises(rlcli.UsageError) as refusal:
        read_yaml(Path("mine.yaml"))
    assert message in str(refusal.value)
    assert "mine.yaml" in str(refusal.value)
