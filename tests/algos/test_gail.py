"""GAIL's discriminator and rewards, against the paper's formulas in plain torch."""

import copy

import numpy as np
import pytest
import torch
from algos.references import assert_same_adam
from gymnasium import spaces
from helpers import compose, net_config
from torch import nn

from rlcli.algos.config import Task
from rlcli.algos.recipe import Recipe
from rlcli.data.batches import Rollout
from rlcli.envs.spaces import Spec

SPEC = Spec(spaces.Box(-np.inf, np.inf, (3,)), spaces.Dict(force=spaces.Box(-1, 1, (2,)), gear=spaces.Discrete(3)))
RATE, UPDATES, ROWS = 0.003, 3, 8


def random_rollout(rng, lengths, centre, ending="truncated"):
    """Each seat plays one episode. Some forces lie outside their bounds, and the rows after the end hold NaN."""
    shape, time = (max(lengths), len(lengths)), np.arange(max(lengths))[:, None]
    valid, never = time < lengths, np.zeros(shape, bool)
    observation = rng.normal(centre, 1, (*shape, 3)).astype(np.float32)
    observation[~valid] = np.nan
    action = np.concatenate([rng.normal(centre, 1, (*shape, 2)), rng.integers(3, size=(*shape, 1))], -1, dtype="f4")
    rollout = Rollout(obs=observation, action=action, reward=np.full(shape, 100, np.float32), valid=valid)
    return rollout.replaced(**{"terminated": never, "truncated": never, ending: time + 1 == lengths})


def learner_and_rollout(*words, endings=("truncated", "truncated")):
    rng = np.random.default_rng(0)
    demonstrations = [random_rollout(rng, [6], 0.5, ending) for ending in endings]
    words += "algo.dataset=unread-v0", "algo.standardize_obs=false", f"algo.discriminator_learning_rate={RATE}"
    words += f"algo.discriminator_updates={UPDATES}", f"algo.discriminator_batch_size={ROWS}"
    recipe = Recipe.of(compose("algo=gail", "zoo=none", *words)["algo"])
    torch.manual_seed(0)
    learner = recipe.make_learner(Task(SPEC, net_config(), 2, 2, 100, rng, demonstrations=demonstrations))
    return learner, random_rollout(rng, [7, 4], -0.5)


def pairs_of(*rollouts):
    """A row for each valid step: the observation, the force as the env would take it, and the gear as one-hot."""
    rows = []
    for rollout in rollouts:
        for observation, action in zip(rollout["obs"][rollout.valid], rollout.action[rollout.valid], strict=True):
            rows.append([*observation, *np.clip(action[:2], -1, 1), *np.eye(3)[int(action[2])]])
    return torch.tensor(rows, dtype=torch.float32)


def test_the_discriminator_descends_the_cross_entropy_of_expert_against_learner():
    learner, rollout = learner_and_rollout()
    gail, expert, own = learner.reward_model, pairs_of(*learner.task.demonstrations), pairs_of(rollout)
    discriminator, rng = nn.Sequential(copy.deepcopy(gail.discriminator), nn.Sigmoid()), copy.deepcopy(gail.rng)
    optimizer = torch.optim.Adam(discriminator.parameters(), RATE)
    losses, accuracies = [], []
    for _ in range(UPDATES):
        on_expert = discriminator(expert[rng.integers(len(expert), size=ROWS)])
        on_own = discriminator(own[rng.integers(len(own), size=ROWS)])
        loss = -on_expert.log().mean() - (1 - on_own).log().mean()
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        losses.append(loss.item())
        accuracies.append(((on_expert > 0.5).sum() + (on_own < 0.5).sum()).item() / (2 * ROWS))

    metrics = gail.update(rollout)
    assert_same_adam(gail.discriminator.parameters(), gail.optimizer, optimizer)
    expected = {"discriminator_loss": np.mean(losses), "discriminator_accuracy": np.mean(accuracies)}
    assert metrics == pytest.approx(expected, rel=1e-4)


@pytest.mark.parametrize(
    ("sign", "endings", "is_negative"),
    [
        ("positive", ["terminated"], False),
        ("negative", ["truncated"], True),
        ("auto", ["terminated", "truncated", "terminated"], True),
        ("auto", ["terminated", "truncated", "truncated"], False),
    ],
)
def test_the_inner_algorithm_is_paid_by_the_updated_discriminator(sign, endings, is_negative, monkeypatch):
    learner, rollout = learner_and_rollout(f"algo.reward_sign={sign}", endings=endings)
    received = []

    def update(rewritten):
        received.append(rewritten.reward)
        return {}

    monkeypatch.setattr(learner, "update", update)
    learner.learn_from(rollout)
    with torch.no_grad():
        d = learner.reward_model.discriminator(pairs_of(rollout))[:, 0].sigmoid().numpy()
    (rewards,) = received
    assert rewards[rollout.valid] == pytest.approx(np.log(d) if is_negative else -np.log(1 - d), abs=1e-5)
    assert not rewards[~rollout.valid].any()
    assert (rollout.reward == 100).all()
