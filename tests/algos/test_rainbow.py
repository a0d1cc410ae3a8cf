"""Rainbow's loss on a fixed sample, against a plain loop."""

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


def test_rainbow_projects_as_in_the_c51_paper():
    words = "algo.n_steps=2", "algo.standardize_reward=false", "algo.n_atoms=9", "algo.v_min=-4", "algo.v_max=4"
    learner, batch = learner_and_batch("rainbow", "toys:Masked", *words)
    losses, atoms = [], torch.arange(-4.0, 5)
    for taken, online, target, legal, reward, discount in rows_of(learner, batch):
        best, projected = max(legal, key=lambda action: online[action].softmax(0) @ atoms), torch.zeros(10)
        for atom, probability in zip(atoms.tolist(), target[best].softmax(0), strict=True):
            lower, share = divmod(min(max(reward + discount * atom, -4), 4) + 4, 1)
            projected[int(lower)] += probability * (1 - share)
            projected[int(lower) + 1] += probability * share
        losses.append(-(projected[:9] @ taken.log_softmax(0)).item())
    assert learner.learn(batch)["loss"].item() == pytest.approx(np.mean(losses), rel=1e-5)
