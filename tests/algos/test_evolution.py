"""Evolution strategies: how candidates play, and where the search goes."""

import numpy as np
import pytest
import torch
from helpers import QUIET, opened
from torch import nn

import rlcli
from rlcli.data.batches import Rollout


def test_each_seat_plays_one_whole_episode_by_its_own_candidate():
    with opened("algo=cem", "env=cartpole", "net.hidden=[3]", "net=gru", "algo.sigma=2") as run:
        (learner,), actor = run.learners, run.source.actors[0][0]
        learner.set_progress(0)
        (batch,), episodes = run.source.collect_steps(1000)
        assert actor.seats.acting.all()
    assert batch["valid"].sum(0).tolist() == [episode.length for episode in sorted(episodes, key=lambda e: e.index)]
    assert run.steps == batch["valid"].sum()
    for seat, candidate in enumerate(learner.candidates):
        nn.utils.vector_to_parameters(candidate, learner.policy.network.parameters())
        rows = {
            name: torch.tensor(batch[name][batch["valid"][:, seat], seat]) for name in ("obs", "memory.actor", "action")
        }
        assert learner.policy.decide(rows)["action"].equal(rows["action"])


@pytest.mark.parametrize("words", ["algo=cem", "algo=cmaes", "algo=cmaes algo.diagonal=true", "algo=ars"])
def test_evolution_climbs_a_quadratic(words):
    with opened(*words.split()) as run:
        (learner,), goal = run.learners, np.linspace(-1, 1, 10)
    for generation in range(100):
        learner.set_progress(generation / 100)
        learner.update(Rollout(reward=-np.square(learner.candidates.numpy() - goal).sum(1)[None], valid=True))
    assert np.abs(learner.centre - goal).max() < 0.15


def test_cmaes_on_a_large_network_names_the_diagonal_option():
    with pytest.raises(rlcli.UsageError, match=r"algo\.diagonal=true"):
        rlcli.train(*QUIET, "algo=cmaes", "net.hidden=[64,64]")
