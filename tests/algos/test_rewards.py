"""Scaling rewards, against Stable-Baselines3's running statistics."""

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


def test_the_scale_is_the_deviation_of_the_discounted_return():
    rng, scaler = np.random.default_rng(0), RewardScaler(2)
    reference, returns = RunningMeanStd(), np.zeros(2)
    for _ in range(4):
        rewards, terminated = rng.normal(size=(6, 2)).astype(np.float32), rng.random((6, 2)) < 0.2
        valid = np.ones((6, 2), bool)
        scaler.update(Rollout(reward=rewards, terminated=terminated, truncated=~valid, valid=valid), 0.9)
        for reward, ended in zip(rewards, terminated, strict=True):
            returns = 0.9 * returns + reward
            reference.update(returns)
            returns[ended] = 0
    assert scaler.moments.variance.item() == pytest.approx(reference.var, rel=1e-5)
    assert scaler(torch.tensor(2.0)).item() == pytest.approx(2 / np.sqrt(reference.var), rel=1e-5)
