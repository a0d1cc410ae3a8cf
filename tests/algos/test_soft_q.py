"""Soft Q-learning's loss on a fixed sample, against a plain loop."""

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


def test_soft_q_backs_up_the_soft_maximum():
    learner, batch = learner_and_batch("soft_q", "toys:Masked", "algo.double=false", "algo.ent_coef=0.4")
    losses = [
        huber(
            taken.item() - reward - discount * 0.4 * math.log(sum(math.exp(target[action] / 0.4) for action in legal))
        )
        for taken, _, target, legal, reward, discount in rows_of(learner, batch)
    ]
    assert learner.learn(batch)["loss"].item() == pytest.approx(np.mean(losses), rel=1e-5)
