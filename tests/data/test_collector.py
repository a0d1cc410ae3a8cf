"""Collecting from envs that step asynchronously."""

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


def test_an_asynchronous_run_says_that_it_is_inexact_and_resumes(capsys):
    result = rlcli.resume(interrupted(*TINY, "env=toys:Sleepy", "env.asynchronous=true", "net=gru"))
    assert (result["steps"], result["exact"]) == (128, False)
    assert "env.asynchronous gives up exactness" in capsys.readouterr().err
