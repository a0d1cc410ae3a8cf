"""Each loss on a fixed batch, against Stable-Baselines3 and its contrib package, or else a plain loop."""

import math

import gymnasium
import numpy as np
import pytest
import sb3_contrib
import stable_baselines3
import torch
from helpers import opened
from stable_baselines3.common.logger import Logger
from stable_baselines3.common.type_aliases import ReplayBufferSamples

ROWS = 32
SHARED = {"gamma": 0.9, "learning_rate": 0.01, "tau": 0.3, "batch_size": ROWS}


def learner_and_batch(algo, env, *words):
    shared = [f"algo.{key}={value}" for key, value in SHARED.items()]
    with opened(
        f"algo={algo}",
        f"env={env}",
        "net.hidden=[16,16]",
        "env.n_envs=1",
        "algo.n_steps=1",
        *shared,
        *words,
    ) as run:
        learner = run.learners[0]
        learner.replay.add(run.source.collect_steps(100)[0][0])
    _, sample = next(learner._samples(1))
    sample["terminated"][::5] = True
    sample["rewards"] += np.linspace(-2, 2, ROWS, dtype=np.float32)[:, None]
    with torch.no_grad():
        for name, parameter in learner.named_parameters():
            if name.startswith("target"):
                parameter.mul_(0.7)
    return learner, learner.tensors(sample | {f"noise.{name}": values for name, values in learner.noise(ROWS).items()})


def reference_for(kind, env, batch, policy, **options):
    model = kind(
        "MlpPolicy", gymnasium.make(env), buffer_size=10, policy_kwargs={"net_arch": [16, 16], **policy}, **options
    )
    model.set_logger(Logger(None, []))
    action = batch["action"].long() if "Cart" in env else batch["action"]
    fixed = ReplayBufferSamples(
        batch["obs"], action, batch["next.obs"], batch["terminated"].float()[:, None], batch["rewards"]
    )
    model.replay_buffer.sample = lambda *_, **__: fixed
    return model


def linears(*modules):
    return [layer for module in modules for layer in module.modules() if isinstance(layer, torch.nn.Linear)]


@pytest.mark.parametrize("algo", ["dqn", "qrdqn"])
def test_dqn_and_qrdqn(algo):
    learner, batch = learner_and_batch(
        algo, "CartPole-v1", "algo.double=false", f"algo.adam_eps={1e-8 if algo == 'dqn' else 0.01 / ROWS}"
    )
    quantiles = {"n_quantiles": 16} if algo == "qrdqn" else {}
    model = reference_for(
        sb3_contrib.QRDQN if quantiles else stable_baselines3.DQN,
        "CartPole-v1",
        batch,
        quantiles,
        max_grad_norm=10,
        **SHARED,
    )
    online, target = (model.quantile_net, model.quantile_net_target) if quantiles else (model.q_net, model.q_net_target)

    def in_their_order(network):
        """They put the quantile axis before the action axis."""
        *hidden, weight, bias = network.parameters()
        return [*hidden, *(last.unflatten(0, (2, -1)).transpose(0, 1).flatten(0, 1) for last in (weight, bias))]

    for own, theirs in ((learner.policy.network, online), (learner.target, target)):
        torch.nn.utils.vector_to_parameters(
            torch.cat([p.detach().flatten() for p in in_their_order(own)]), theirs.parameters()
        )
    for _ in range(3):
        model.train(1, ROWS)
        assert learner.learn(batch)["loss"].item() == pytest.approx(model.logger.name_to_value["train/loss"], rel=1e-4)
    torch.testing.assert_close(in_their_order(learner.policy.network), list(online.parameters()), atol=1e-4, rtol=1e-3)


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
    pairs = [(learner.critics, model.critic)] + (
        [(learner.target_critics, model.critic_target)] if algo != "crossq" else []
    )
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
        report = learner.gradient_step(batch)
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


def test_batch_renormalisation_after_its_warm_up():
    from sb3_contrib.common.torch_layers import BatchRenorm1d

    from rlcli.nets.ensemble import BatchRenorm

    own, theirs = BatchRenorm(1, 3), BatchRenorm1d(3, warmup_steps=0)
    own.count += 10**6
    theirs.steps += 1
    for rows in 4 * torch.randn(3, 9, 3, generator=torch.manual_seed(0)) + 7:
        # They add epsilon after the correction, and the paper before it.
        torch.testing.assert_close(own(rows[None], True)[0], theirs(rows), rtol=2e-3, atol=2e-3)
    torch.testing.assert_close(own(rows[None], False)[0], theirs.eval()(rows))


def rows_of(learner, batch):
    """For each row: the taken action's outputs, the next online and target outputs, the legal moves and the sums."""
    network, noise = learner.policy.network, [batch.get(f"noise.{name}") for name in ("online", "target", "double")]
    with torch.no_grad():
        now, target, online = (
            net(learner.policy.preprocessor({"obs.observation": batch[key]})["obs.observation"], own)
            for net, key, own in zip(
                (network, learner.target, network),
                ("obs.observation", "next.obs.observation", "next.obs.observation"),
                noise,
                strict=True,
            )
        )
    for row in range(ROWS):
        reward = sum(0.9**k * batch["rewards"][row, k].item() for k in range(batch["rewards"].shape[1]))
        discount = 0 if batch["terminated"][row] else 0.9 ** batch["steps"][row].item()
        legal = batch["next.mask"][row].nonzero().flatten().tolist()
        yield now[row, int(batch["action"][row])], online[row], target[row], legal, reward, discount


def huber(error):
    return abs(error) - 0.5 if abs(error) > 1 else error**2 / 2


def test_double_dueling_n_step_dqn_with_masked_targets():
    """Pitfall 15."""
    learner, batch = learner_and_batch("dqn", "toys:Masked", "algo.dueling=true", "algo.n_steps=3")
    losses = [
        huber(taken.item() - reward - discount * target[max(legal, key=lambda action: online[action])].item())
        for taken, online, target, legal, reward, discount in rows_of(learner, batch)
    ]
    assert learner.learn(batch)["loss"].item() == pytest.approx(np.mean(losses), rel=1e-5)


def test_soft_q_backs_up_the_soft_maximum():
    learner, batch = learner_and_batch("soft_q", "toys:Masked", "algo.double=false", "algo.ent_coef=0.4")
    losses = [
        huber(
            taken.item() - reward - discount * 0.4 * math.log(sum(math.exp(target[action] / 0.4) for action in legal))
        )
        for taken, _, target, legal, reward, discount in rows_of(learner, batch)
    ]
    assert learner.learn(batch)["loss"].item() == pytest.approx(np.mean(losses), rel=1e-5)


def test_rainbow_projects_as_in_the_c51_paper():
    words = "algo.n_steps=2", "algo.standardize_reward=false", "algo.n_atoms=9", "algo.v_min=-4", "algo.v_max=4"
    learner, batch = learner_and_batch("rainbow", "toys:Masked", *words)
    losses, atoms = [], torch.arange(-4.0, 5)
    for taken, online, target, legal, reward, discount in rows_of(learner, batch):
        best, projected = max(legal, key=lambda action: online[action].softmax(0) @ atoms), torch.zeros(10)
        for atom, probability in zip(atoms.tolist(), target[best].softmax(0), strict=True):
            lower, share = divmod(min(max(reward + discount * atom, -4), 4) + 4, 1)
            projected[int(lower)] += probability * (1 - share)
            projected[int(lower) + 1] += probability * share
        losses.append(-(projected[:9] @ taken.log_softmax(0)).item())
    assert learner.learn(batch)["loss"].item() == pytest.approx(np.mean(losses), rel=1e-5)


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
