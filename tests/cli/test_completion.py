"""Shell completion."""

import os

import pytest
from helpers import cli


@pytest.mark.parametrize(
    ("line", "offer"),
    [("rlcli tr", "train"), ("rlcli train env=pon", "env=pong_atari"), ("rlcli train algo.gam", "algo.gamma=")],
)
def test_commands_options_and_keys_are_offered(line, offer):
    assert offer in cli("-sc", "query=bash", env=os.environ | {"COMP_LINE": line}).split()
