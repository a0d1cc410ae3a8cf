"""`rlcli check` describes an env, and finds its faults."""

from pathlib import Path

from helpers import cli


def test_check_shows_the_stack_and_draws_the_view():
    output = cli("check", "env=pong_atari", "zoo=none", "picture=view.png")
    assert "(210, 160)" in output
    assert "(84, 84, 4)" in output
    assert "a seed repeats" in output
    assert Path("view.png").stat().st_size > 1000


def test_check_finds_a_seed_that_doesnt_repeat():
    assert "A seed doesn't repeat" in cli("check", "env=toys:Unseeded", code=1)


def test_check_warns_of_observations_that_never_change():
    assert "may be blind" in cli("check", "env=toys:OneState")
