"""A2C's update, against Stable-Baselines3."""

import pytest
import stable_baselines3
import torch
from algos.references import RAW, as_words, on_policy_twin, train_twin
from helpers import opened
from stable_baselines3.common.sb2_compat.rmsprop_tf_like import RMSpropTFLike


@pytest.mark.parametrize(
    ("env", "optimizer", "options"),
    [
        ("CartPole-v1", "adam", {"gae_lambda": 0.8, "normalize_advantage": True, "max_grad_norm": 0.5}),
        ("CartPole-v1", "rmsprop_like_tf", {"gae_lambda": 1.0, "normalize_advantage": False, "max_grad_norm": 100}),
        (
            "MountainCarContinuous-v0",
            "rmsprop",
            {"gae_lambda": 0.8, "normalize_advantage": False, "max_grad_norm": 0.1},
        ),
    ],
)
def test_three_updates_match_stable_baselines3(env, optimizer, options):
    values = {"n_steps": 32, "learning_rate": 0.003, "gamma": 0.9, "ent_coef": 0.2, "vf_coef": 0.3, **options}
    values["use_rms_prop"] = optimizer != "adam"
    words, theirs_alone = as_words(values), {}
    if optimizer == "rmsprop_like_tf":
        words.append("algo.rms_prop_like_tf=true")
        theirs_alone["policy_kwargs"] = {"optimizer_class": RMSpropTFLike, "optimizer_kwargs": {"eps": 1e-5}}

    with opened("algo=a2c", f"env={env}", "env.n_envs=1", *RAW, *words) as run:
        learner = run.learners[0]
        twin, pairs = on_policy_twin(stable_baselines3.A2C, env, learner.policy, **values, **theirs_alone)
        for _ in range(3):
            (rollout,), _ = run.source.collect()
            train_twin(twin, rollout)
            metrics, logged = learner.learn_from(rollout), twin.logger.name_to_value
            for own, theirs in pairs:
                torch.testing.assert_close(own, theirs, rtol=1e-4, atol=2e-5)
            logged["train/entropy"] = -logged["train/entropy_loss"]
            for name in ("policy_loss", "value_loss", "entropy", "explained_variance"):
                assert metrics[name] == pytest.approx(logged[f"train/{name}"], rel=1e-3, abs=1e-5)
