"""Neural fictitious self-play."""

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


@pytest.mark.parametrize("env", ["toys:Kuhn", "toys:UnequalRps", "tictactoe"])
def test_nfsp_resumes_exactly(env):
    words = *QUIET, "algo=nfsp", f"env={env}", "steps=640", "algo.learning_starts=64", "algo.reservoir_size=20"
    assert rlcli.resume(interrupted(*words, at=300))["weights_sha256"] == rlcli.train(*words)["weights_sha256"]


def test_nfsp_needs_two_players():
    with pytest.raises(rlcli.UsageError, match="2 players"):
        rlcli.train(*QUIET, "algo=nfsp")
