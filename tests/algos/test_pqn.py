"""PQN's loss on a rollout, against a plain loop."""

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


def test_pqn_regresses_on_pengs_q_lambda():
    words = (
        "algo=pqn",
        "env=toys:Masked",
        "env.n_envs=1",
        "algo.n_epochs=1",
        "algo.standardize_reward=false",
    )
    with opened(*words, "algo.gamma=0.9", "algo.q_lambda=0.6") as run:
        learner, ((batch,), _) = run.learners[0], run.source.collect_steps(16)
    with torch.no_grad():
        now, later = (
            learner.policy(learner.tensors({name: batch[when + name][:, 0] for name in ("obs.observation", "mask")}))[0]
            for when in ("", "next.")
        )
    errors, following = [], later[-1].max()
    for t in reversed(range(16)):
        following = batch["reward"][t, 0] + (
            0 if batch["terminated"][t, 0] else 0.9 * (0.4 * later[t].max() + 0.6 * following)
        )
        errors.append(float(now[t, int(batch["action"][t, 0, 0])] - following))
    assert learner.update(batch)["loss"] == pytest.approx(np.mean(np.square(errors)) / 2, rel=1e-4)
