"""The off-policy algorithms for Box actions on a fixed sample, against Stable-Baselines3 and its contrib package."""

import pytest
import sb3_contrib
import stable_baselines3
import torch
from algos.references import ROWS, SHARED, learner_and_batch, reference_for


def linears(*modules):
    return [layer for module in modules for layer in module.modules() if isinstance(layer, torch.nn.Linear)]


def copy_ensemble(ensemble, members):
    for index, layers in enumerate(members):
        for own, theirs in zip(ensemble.layers, layers, strict=True):
            theirs = theirs if isinstance(theirs, list) else [theirs]
            for layer, weight, bias in zip(
                theirs, own.weight[index].t().chunk(len(theirs)), own.bias[index, 0].chunk(len(theirs)), strict=True
            ):
                layer.weight.data.copy_(weight)
                layer.bias.data.copy_(bias)


@pytest.mark.parametrize(
    ("algo", "kind", "words"),
    [
        ("ddpg", stable_baselines3.DDPG, ""),
        ("td3", stable_baselines3.TD3, ""),
        ("sac", stable_baselines3.SAC, "algo.ent_coef_init=1"),
        ("sac", stable_baselines3.SAC, "algo.ent_coef=0.3"),
        ("tqc", sb3_contrib.TQC, "algo.ent_coef_init=1"),
        ("crossq", sb3_contrib.CrossQ, "algo.ent_coef_init=1 algo.policy_delay=1"),
    ],
)
def test_continuous_algorithms(algo, kind, words, monkeypatch):
    learner, batch = learner_and_batch(algo, "Pendulum-v1", *words.split())
    options = SHARED | ({"ent_coef": 0.3} if "0.3" in words else {})
    if algo == "crossq":
        options = {key: value for key, value in options.items() if key != "tau"} | {"policy_delay": 1}
    model = reference_for(kind, "Pendulum-v1", batch, {}, **options)
    pairs = [(learner.critics, model.critic)]
    if algo != "crossq":
        pairs.append((learner.target_critics, model.critic_target))
    for own, theirs in pairs:
        copy_ensemble(own, [linears(network) for network in theirs.q_networks])
    if algo in ("ddpg", "td3"):
        copy_ensemble(learner.policy.actor, [linears(model.actor)])
        copy_ensemble(learner.target_actor, [linears(model.actor_target)])
        monkeypatch.setattr(torch.Tensor, "normal_", lambda self, mean, std: std * batch["noise.next_action"])
    else:
        copy_ensemble(learner.policy.actor, [[*linears(model.actor.latent_pi), [model.actor.mu, model.actor.log_std]]])
        act = model.actor.action_log_prob

        def with_our_noise(observations):
            noise = batch["noise.next_action" if observations is batch["next.obs"] else "noise.action"]
            monkeypatch.setattr("torch.distributions.normal._standard_normal", lambda *_, **__: noise)
            return act(observations)

        model.actor.action_log_prob = with_our_noise
    for _ in range(4):
        learner.counts.updates += 1
        report = learner.gradient_step({name: tensor.numpy() for name, tensor in batch.items()})
        model.train(1, ROWS)
        for name in {"critic_loss", "actor_loss"} & set(report):
            assert report[name].item() == pytest.approx(model.logger.name_to_value[f"train/{name}"], rel=2e-3, abs=1e-4)
    assert "actor_loss" in report
    model.policy.set_training_mode(False)
    torch.testing.assert_close(
        learner.policy.decide({"obs": batch["obs"]})["action"],
        model.policy._predict(batch["obs"], True),
        atol=3e-3,
        rtol=0,
    )
