"""IMPALA's correction for actors that lag."""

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


@pytest.mark.parametrize("net", ["mlp", "lstm"])
def test_without_lag_every_ratio_is_one(net):
    with opened("algo=impala", "env=toys:Masked", f"net={net}") as run:
        run.source.collect_steps(5)
        (batch,), _ = run.source.collect_steps(16)
        assert run.learners[0].update(batch)["actor_lag_kl"] == pytest.approx(0, abs=1e-6)


def test_only_an_algorithm_that_corrects_for_lag_takes_remote_actors():
    with pytest.raises(rlcli.UsageError, match="Use algo=impala"):
        train("remote.actors=2")
