"""Drawing in proportion to priorities."""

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


@pytest.mark.parametrize("size", [1, 32, 33, 2000])
def test_a_sum_tree_draws_as_a_cumulative_sum_does(size):
    rng, tree = np.random.default_rng(size), SumTree(size)
    priorities = rng.random(size) * (rng.random(size) < 0.5) + (np.arange(size) == size // 2)
    tree.set(np.arange(size), 9.0)
    tree.set(np.arange(size), priorities)
    fractions = np.append(rng.random(500), 0)
    assert (tree.draw(fractions) == np.searchsorted(priorities.cumsum(), fractions * priorities.sum(), "right")).all()
    assert priorities[tree.draw(np.ones(1))] > 0
