"""Neural fictitious self-play."""

import pytest
from helpers import QUIET, interrupted

import rlcli


@pytest.mark.parametrize("env", ["toys:Kuhn", "toys:UnequalRps", "tictactoe"])
def test_nfsp_resumes_exactly(env):
    words = *QUIET, "algo=nfsp", f"env={env}", "steps=640", "algo.learning_starts=64", "algo.reservoir_size=20"
    assert rlcli.resume(interrupted(*words, at=300))["weights_sha256"] == rlcli.train(*words)["weights_sha256"]


def test_nfsp_needs_two_players():
    with pytest.raises(rlcli.UsageError, match="2 players"):
        rlcli.train(*QUIET, "algo=nfsp")
