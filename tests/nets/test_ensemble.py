"""Batch renormalisation, against Stable-Baselines3's contrib package."""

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


def test_batch_renormalisation_after_its_warm_up():
    own, theirs = BatchRenorm(1, 3), BatchRenorm1d(3, warmup_steps=0)
    own.count += 10**6
    theirs.steps += 1
    for rows in 4 * torch.randn(3, 9, 3, generator=torch.manual_seed(0)) + 7:
        # They add epsilon after the correction, and the paper before it.
        torch.testing.assert_close(own(rows[None], True)[0], theirs(rows), rtol=2e-3, atol=2e-3)
    torch.testing.assert_close(own(rows[None], False)[0], theirs.eval()(rows))
