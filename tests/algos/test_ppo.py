"""PPO's maths, against Stable-Baselines3 and torch."""

import gymnasium
import numpy as np
import pytest
import torch
from helpers import opened

from rlcli.algos.advantages import gae
from rlcli.algos.rewards import RewardScaler
from rlcli.data.batches import Rollout
from rlcli.nets.heads import Distribution
from rlcli.nets.memory import Memory
from rlcli.nets.preprocessing import RunningMeanVariance


def paired_parameters(policy, reference):
    extractor = reference.mlp_extractor
    pairs = [(policy.actor, extractor.policy_net), (policy.head.linear, reference.action_net)]
    theirs = [*extractor.value_net.parameters(), *reference.value_net.parameters()]
    paired = [pair for own, other in pairs for pair in zip(own.parameters(), other.parameters(), strict=True)]
    paired += zip(policy.critic.parameters(), theirs, strict=True)
    return paired + ([(policy.head.log_std, reference.log_std)] if policy.head.continuous else [])


@pytest.mark.parametrize("env", ["CartPole-v1", "MountainCarContinuous-v0"])
def test_an_update_matches_stable_baselines3(env):
    from stable_baselines3 import PPO
    from stable_baselines3.common.logger import Logger

    values = {"n_steps": 64, "batch_size": 64, "n_epochs": 8, "learning_rate": 0.01, "gamma": 0.9, "gae_lambda": 0.8}
    values |= {"ent_coef": 0.02, "clip_range": 0.1, "clip_range_vf": 0.3}
    words = [f"algo.{key}={value}" for key, value in values.items()]
    with opened(
        f"env={env}",
        *words,
        "env.n_envs=1",
        "algo.standardize_obs=false",
        "algo.standardize_reward=false",
    ) as run:
        learner, ((batch,), _) = run.learners[0], run.source.collect_steps(64)
    reference = PPO("MlpPolicy", gymnasium.make(env), **values)
    reference.set_logger(Logger(None, []))
    pairs = paired_parameters(learner.policy, reference.policy)
    for own, theirs in pairs:
        theirs.data.copy_(own)
    with torch.no_grad():
        observations, actions = torch.tensor(batch["obs"][:, 0]), torch.tensor(batch["action"][:, 0])
        value, log_prob, _ = reference.policy.evaluate_actions(
            observations, actions[:, 0] if "Cart" in env else actions
        )
        last_value = reference.policy.predict_values(torch.tensor(batch["next.obs"][-1]))
    starts = np.roll(batch["terminated"], 1, 0)
    for t in range(64):
        reference.rollout_buffer.add(
            batch["obs"][t], batch["action"][t], batch["reward"][t], starts[t], value[t], log_prob[t]
        )
    reference.rollout_buffer.compute_returns_and_advantage(last_value, batch["terminated"][-1])
    reference.train()

    metrics, logged = learner.update(batch), reference.logger.name_to_value
    for own, theirs in pairs:
        torch.testing.assert_close(own, theirs, rtol=1e-3, atol=2e-4)
    assert metrics["clip_fraction"] > 0
    for name, their_name in {
        "policy_loss": "policy_gradient_loss",
        "value_loss": 0,
        "clip_fraction": 0,
        "explained_variance": 0,
    }.items():
        assert metrics[name] == pytest.approx(logged[f"train/{their_name or name}"], rel=1e-3, abs=1e-5)


@pytest.mark.parametrize("seed", range(5))
def test_advantages_match_their_definition(seed):
    rng = np.random.default_rng(seed)
    batch = {name: rng.normal(size=(12, 1)).astype(np.float32) for name in ("reward", "value", "next")}
    batch |= {name: rng.random((12, 1)) < 0.15 for name in ("terminated", "truncated")}
    batch["valid"] = np.arange(12)[:, None] < 10
    for start, advantage in enumerate(gae(Rollout(batch), batch["next"], 0.9, 0.7).advantage[:10]):
        total = 0
        for t in range(start, 10):
            bootstrap = 0 if batch["terminated"][t] else 0.9 * batch["next"][t]
            total += 0.63 ** (t - start) * (batch["reward"][t] + bootstrap - batch["value"][t])
            if batch["terminated"][t] or batch["truncated"][t]:
                break
        assert advantage == pytest.approx(total, abs=1e-5)


def test_target_kl_ends_an_update_early():
    def steps_taken(*words):
        with opened("engine=eager", "algo.learning_rate=0.01", *words) as run:
            run.learners[0].update(run.source.collect_steps(128)[0][0])
            return run.learners[0].optimizer.count.item()

    assert steps_taken("algo.target_kl=1e-4") < 5 < steps_taken() == 40


def test_distributions_match_torch():
    torch.manual_seed(0)
    logits, mean, log_std = torch.randn(1, 4), torch.randn(1, 2), torch.randn(2) / 2
    own = Distribution([logits.log_softmax(-1).expand(40_000, 4)], mean.expand(40_000, 2), log_std)
    normal, categorical = (
        torch.distributions.Normal(mean, log_std.exp()),
        torch.distributions.Categorical(logits=logits),
    )
    actions = own.sample(torch.rand(40_000, 6))
    torch.testing.assert_close(
        own.log_prob(actions), normal.log_prob(actions[:, :2]).sum(1) + categorical.log_prob(actions[:, 2])
    )
    torch.testing.assert_close(own.entropy()[:1], normal.entropy().sum(1) + categorical.entropy())
    torch.testing.assert_close(actions[:, 2].long().bincount() / 40_000, categorical.probs[0], atol=0.01, rtol=0)
    torch.testing.assert_close(torch.std_mean(actions[:, :2], 0), (log_std.exp(), mean[0]), atol=0.03, rtol=0)
    assert own.sample(torch.zeros(40_000, 6)).isfinite().all()


def test_running_statistics_match_stable_baselines3():
    from stable_baselines3.common.running_mean_std import RunningMeanStd

    rng, moments, scaler = np.random.default_rng(0), RunningMeanVariance((3,)), RewardScaler(2)
    observed, returned, returns = RunningMeanStd(shape=(3,)), RunningMeanStd(), np.zeros(2)
    for _ in range(4):
        moments.update(values := rng.normal(5, 3, (9, 3)))
        observed.update(values)
        batch = {"reward": rng.normal(size=(6, 2)).astype(np.float32), "terminated": rng.random((6, 2)) < 0.2}
        scaler.update(Rollout(batch | {"valid": np.ones((6, 2), bool), "truncated": np.zeros((6, 2), bool)}), 0.9)
        for reward, ended in zip(*batch.values(), strict=True):
            returns = 0.9 * returns + reward
            returned.update(returns)
            returns[ended] = 0
    np.testing.assert_allclose([moments.mean, moments.variance], [observed.mean, observed.var], rtol=1e-5)
    assert scaler.moments.variance.item() == pytest.approx(returned.var, rel=1e-5)


@pytest.mark.parametrize(("kind", "reference"), [("lstm", torch.nn.LSTM), ("gru", torch.nn.GRU)])
def test_memory_matches_torch_and_resets(kind, reference):
    torch.manual_seed(0)
    own, theirs, inputs = Memory(kind, 3, 5, "memory"), reference(3, 5), torch.randn(6, 2, 3)
    for target, source in zip(
        theirs.parameters(), [own.given.weight, own.recalled.weight, own.given.bias, 0 * own.given.bias], strict=True
    ):
        target.data.copy_(source)
    first = torch.zeros(6, 2, dtype=torch.bool)
    first[4] = True
    outputs, _ = own(inputs, {"memory": torch.zeros(2, own.state_size), "first": first})
    torch.testing.assert_close(outputs, torch.cat([theirs(inputs[:4])[0], theirs(inputs[4:])[0]]))
