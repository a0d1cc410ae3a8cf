"""IMPALA's correction for actors that lag."""

import pytest
from helpers import opened, train

import rlcli


@pytest.mark.parametrize("net", ["mlp", "lstm"])
def test_without_lag_every_ratio_is_one(net):
    with opened("algo=impala", "env=toys:Masked", f"net={net}") as run:
        run.source.collect_steps(5)
        (batch,), _ = run.source.collect_steps(16)
        assert run.learners[0].update(batch)["actor_lag_kl"] == pytest.approx(0, abs=1e-6)


def test_only_an_algorithm_that_corrects_for_lag_takes_remote_actors():
    with pytest.raises(rlcli.UsageError, match="Use algo=impala"):
        train("remote.actors=2")
