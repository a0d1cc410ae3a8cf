"""`rlcli list` shows what there is to choose from."""

import pytest
from helpers import cli


@pytest.mark.parametrize(
    ("subject", "entry"), [("envs", "pong_atari"), ("wrappers", "frame_stack"), ("callbacks", "video")]
)
def test_a_subject_lists_what_is_shipped(subject, entry):
    assert entry in cli("list", subject)


def test_an_unknown_subject_is_refused_with_a_hint():
    assert "Did you mean envs" in cli("list", "env", code=2)
