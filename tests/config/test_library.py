"""Which file a name finds, and where that file's values go."""

from pathlib import Path

import pytest
from helpers import write

import rlcli
from rlcli.config.library import Library, read_file, summary


def test_extra_folders_come_before_the_users_and_those_before_the_shipped():
    shipped = Library().find("env/cartpole")
    write("conf/env/cartpole.yaml", "id: A")
    write("extra/env/cartpole.yaml", "id: B")
    assert shipped.is_file()
    assert Library().find("env/cartpole") == Path("conf/env/cartpole.yaml").absolute() != shipped
    assert Library(["extra"]).find("env/cartpole") == Path("extra/env/cartpole.yaml").absolute()


def test_a_name_matches_in_any_letter_case_and_with_either_suffix():
    write("conf/env/Mine/Maze.YML", "id: A")
    assert Library().find("env/mine/maze").name == "Maze.YML"
    assert "Mine/Maze" in Library().options("env")
    assert "Mine/Maze" not in Library().options("env", nested=False)
    assert Library().find("env/mine/other") is None


def test_two_files_of_one_name_are_refused():
    write("conf/env/mine.yaml", "id: A")
    write("conf/env/mine.yml", "id: B")
    with pytest.raises(rlcli.UsageError, match="Remove one"):
        Library().find("env/mine")


@pytest.mark.parametrize(
    ("group", "text", "values"),
    [
        ("env", "id: A", {"env": {"id": "A"}}),
        ("env", "env: {id: A}\nsteps: 5", {"env": {"id": "A"}, "steps": 5}),
        ("env", "# @package _global_\nsteps: 5", {"steps": 5}),
        ("env", "# @package eval.env\nid: A", {"eval": {"env": {"id": "A"}}}),
        ("wrappers", "resize: {}", {"env": {"wrappers": {"resize": {}}}}),
        ("experiment", "defaults: [other]\nseed: 1", {"seed": 1}),
    ],
)
def test_a_files_values_are_placed_from_the_top(group, text, values):
    write("mine.yaml", text)
    assert read_file(Path("mine.yaml"), group).values == values


def test_a_preset_builds_on_those_that_it_names_and_drops_its_evidence():
    write("zoo/ppo/base.yaml", "seed: 1\nsteps: 2")
    write("zoo/ppo/mine.yaml", "defaults: [base, _self_]\nsteps: 3\nevidence: {mean: 4}")
    assert Library().preset(Path("zoo/ppo/mine.yaml")) == {"seed": 1, "steps": 3}


def test_a_preset_that_builds_on_itself_is_refused():
    write("zoo/ppo/mine.yaml", "defaults: [mine]")
    with pytest.raises(rlcli.UsageError, match="should name other presets"):
        Library().preset(Path("zoo/ppo/mine.yaml"))


def test_the_summary_is_the_opening_comment():
    write("mine.yaml", "# @package _global_\n\n# A maze.\nseed: 1")
    assert summary(Path("mine.yaml")) == "A maze."
