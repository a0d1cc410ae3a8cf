"""Collecting from envs that step asynchronously."""

import pytest
from helpers import SMALL_PPO, TINY, interrupted, opened

import rlcli


@pytest.mark.parametrize("env", ["toys:Sleepy", "toys:ComeAndGo", "toys:Scripted"])
def test_asynchronous_stepping_records_what_synchronous_stepping_does(env):
    """These envs do the same whatever the actions."""
    batches = []
    for words in (["env.workers=0"], ["env.workers=2", "env.asynchronous=true"]):
        with opened(*SMALL_PPO, f"env={env}", "env.n_envs=3", *words) as run:
            rollouts = [run.source.collect_steps(7)[0][0] for _ in range(3)]
            assert run.steps == 3 * 3 * 7
        names = "obs", "next.obs", "reward", "terminated", "truncated", "valid"
        batches.append([{name: batch[name].tolist() for name in names} for batch in rollouts])
    assert batches[0] == batches[1]


@pytest.mark.slow
def test_an_asynchronous_run_says_that_it_is_inexact_and_resumes(capsys):
    result = rlcli.resume(interrupted(*TINY, "env=toys:Sleepy", "env.asynchronous=true", "net=gru"))
    assert (result["steps"], result["exact"]) == (128, False)
    assert "env.asynchronous gives up exactness" in capsys.readouterr().err
