"""Evolution strategies: how candidates play, and where the search goes."""

import copy
import itertools
import math
import os
from pathlib import Path

import gymnasium
import numpy as np
import pytest
import sb3_contrib
import stable_baselines3
import torch
from algos.references import ROWS, SHARED, huber, learner_and_batch, reference_for, rows_of
from helpers import QUIET, SMALL_PPO, TINY, cli, interrupted, net_config, opened, read, rollout_of, train, write
from gymnasium import spaces
from sb3_contrib.common.torch_layers import BatchRenorm1d
from stable_baselines3.common.running_mean_std import RunningMeanStd
from torch import nn

import rlcli
from rlcli.algos.advantages import gae, v_trace
from rlcli.algos.kfac import Kfac
from rlcli.algos.optimizers import Adam, Muon, RMSprop, flat, orthogonalized, polyak_update, target_copy, trainable
from rlcli.algos.rewards import RewardScaler
from rlcli.data.batches import Minibatch, Rollout
from rlcli.data.reservoir import Reservoir
from rlcli.data.sum_tree import SumTree
from rlcli.envs.spaces import Spec
from rlcli.nets.ensemble import BatchRenorm
from rlcli.nets.heads import ActionHead, Distribution, chosen
from rlcli.nets.memory import Memory
from rlcli.nets.preprocessing import ImagePreprocessor, Preprocessor, RunningMeanVariance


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
