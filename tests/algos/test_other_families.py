"""Trust regions, evolution and fictitious self-play, against independent references."""

from pathlib import Path

import numpy as np
import pytest
import torch
from helpers import QUIET, cli, interrupted, opened, read, write
from torch import nn

import rlcli
from rlcli.algos.kfac import Kfac
from rlcli.algos.losses import retrace
from rlcli.algos.optimizers import RMSprop, flat, trainable
from rlcli.data.batches import Minibatch, Rollout
from rlcli.data.reservoir import Reservoir


def as_torch(distribution):
    if distribution.log_probs:
        return torch.distributions.Categorical(logits=distribution.log_probs[0])
    return torch.distributions.Independent(torch.distributions.Normal(distribution.mean, distribution.log_std.exp()), 1)


@pytest.mark.parametrize("env", ["cartpole", "pendulum"])
def test_trpo_steps_along_the_dense_natural_gradient_within_its_bound(env):
    with opened("algo=trpo", f"env={env}", "net.hidden=[3]", "algo.cg_max_steps=50") as run:
        learner = run.learners[0]
        (rollout,), _ = run.source.collect_steps(16)
        batch = Minibatch.of(learner.one_minibatch(rollout, learner.gae_targets(rollout, 0.9)))
    parameters = trainable(*learner.policy.actor_parts())
    before, old = flat(parameters).detach(), as_torch(learner.policy.distribution(batch.inputs).detached())
    new = as_torch(learner.policy.distribution(batch.inputs))
    log_probs = new.log_prob(batch.action[:, 0] if env == "cartpole" else batch.action)
    gradient = flat(torch.autograd.grad((log_probs * learner.advantage(batch)).mean(), parameters, retain_graph=True))
    slopes = flat(
        torch.autograd.grad(torch.distributions.kl_divergence(old, new).mean(), parameters, create_graph=True)
    )
    fisher = torch.stack(
        [flat(torch.autograd.grad(slope, parameters, retain_graph=True, materialize_grads=True)) for slope in slopes]
    )
    damped = fisher + 0.1 * torch.eye(len(fisher))
    direction = torch.linalg.solve(damped, gradient)

    report = learner.update_actor(batch)
    full_step = direction * (2 * 0.01 / (direction @ damped @ direction)).sqrt()
    assert any(torch.allclose(flat(parameters) - before, full_step * 0.8**k, atol=1e-4) for k in range(3))
    kl = torch.distributions.kl_divergence(old, as_torch(learner.policy.distribution(batch.inputs))).mean()
    assert 0.002 < kl.item() == pytest.approx(report["kl"].item(), rel=1e-2)
    assert kl < 0.01


@pytest.mark.parametrize("kind", ["linear", "convolution"])
def test_kfac_is_the_exact_fisher_where_its_factors_are_independent(kind):
    """Every input is paired with every error, so the two are independent. The convolution has a single place."""
    torch.manual_seed(0)
    layer = nn.Linear(8, 2) if kind == "linear" else nn.Conv2d(2, 2, 2)
    inputs, errors = torch.randn(12, 8).repeat_interleave(5, 0), torch.randn(5, 2).repeat(12, 1)
    kfac = Kfac(layer)
    with kfac.watching():
        outputs = layer(inputs if kind == "linear" else inputs.view(-1, 2, 2, 2)).flatten(1)
    log_likelihoods = -0.5 * (outputs - outputs.detach() - errors).square().sum(1)

    def gradient(value):
        weight, bias = torch.autograd.grad(value, [layer.weight, layer.bias], retain_graph=True)
        return torch.cat([weight.flatten(1), bias[:, None]], 1)

    scores = torch.stack([gradient(row).flatten() for row in log_likelihoods])
    fisher, (factors,) = scores.t() @ scores / 60, kfac.factors
    kfac.observe(log_likelihoods, torch.full((60,), 1 / 60))
    torch.testing.assert_close(torch.kron(factors.gradients, factors.inputs), fisher, atol=1e-5, rtol=1e-4)
    slope = gradient(outputs.square().mean())
    natural = torch.linalg.solve(fisher + 0.01 * torch.eye(18), slope.flatten())
    torch.testing.assert_close(factors.precondition(slope, 0.01).flatten(), natural, atol=1e-3, rtol=1e-3)


def test_retrace_matches_its_definition():
    rewards, q_taken, next_values, ratios = torch.rand(4, 7, 1, generator=torch.manual_seed(0)) * 2
    discount = torch.full((7, 1), 0.9)
    targets = retrace(rewards + discount * next_values, q_taken, discount, ratios.clamp(max=1))
    for start in range(7):
        expected, product = q_taken[start].item(), 1.0
        for t in range(start, 7):
            product *= 1 if t == start else 0.9 * min(ratios[t].item(), 1)
            expected += product * (rewards[t] + 0.9 * next_values[t] - q_taken[t]).item()
        assert targets[start].item() == pytest.approx(expected, abs=1e-5)


def test_rmsprop_matches_torch():
    own, theirs = (nn.Parameter(torch.arange(3.0)) for _ in range(2))
    optimizer, reference = RMSprop([own], 1e-5), torch.optim.RMSprop([theirs], 0.1, eps=1e-5)
    for _ in range(3):
        optimizer.step(own.sin().sum(), [own], torch.tensor(0.1))
        reference.zero_grad()
        theirs.sin().sum().backward()
        reference.step()
    torch.testing.assert_close(own, theirs)


@pytest.mark.parametrize("algo", ["vpg", "a2c", "trpo", "acktr", "cem", "cmaes", "ars", "random"])
def test_images_and_mixed_actions(algo):
    words = f"algo={algo}", "env=toys:Nested", "net.features=4", "net.channels=[1,1,1]", "steps=16", "env.n_envs=4"
    assert rlcli.train(*QUIET, *words, *["algo.n_steps=4"] * (algo not in ("cem", "cmaes", "ars")))["steps"] == 16


def test_each_seat_plays_one_whole_episode_by_its_own_candidate():
    with opened("algo=cem", "env=cartpole", "net.hidden=[3]", "net=gru", "algo.sigma=2") as run:
        (learner,), actor = run.learners, run.source.actors[0][0]
        learner.set_progress(0)
        (batch,), episodes = run.source.collect_steps(1000)
        assert actor.seats.acting.all()
    assert batch["valid"].sum(0).tolist() == [episode.length for episode in sorted(episodes, key=lambda e: e.index)]
    assert run.steps == batch["valid"].sum()
    for seat, candidate in enumerate(learner.candidates):
        nn.utils.vector_to_parameters(candidate, learner.policy.network.parameters())
        rows = {
            name: torch.tensor(batch[name][batch["valid"][:, seat], seat]) for name in ("obs", "memory.actor", "action")
        }
        assert learner.policy.decide(rows)["action"].equal(rows["action"])


@pytest.mark.parametrize("words", ["algo=cem", "algo=cmaes", "algo=cmaes algo.diagonal=true", "algo=ars"])
def test_evolution_climbs_a_quadratic(words):
    with opened(*words.split()) as run:
        (learner,), goal = run.learners, np.linspace(-1, 1, 10)
    for generation in range(100):
        learner.set_progress(generation / 100)
        learner.update(Rollout(reward=-np.square(learner.candidates.numpy() - goal).sum(1)[None], valid=True))
    assert np.abs(learner.centre - goal).max() < 0.15


def test_cmaes_on_a_large_network_names_the_diagonal_option():
    with pytest.raises(rlcli.UsageError, match=r"algo\.diagonal=true"):
        rlcli.train(*QUIET, "algo=cmaes", "net.hidden=[64,64]")


@pytest.mark.parametrize("env", ["toys:Kuhn", "toys:UnequalRps", "tictactoe"])
def test_nfsp_resumes_exactly(env):
    words = *QUIET, "algo=nfsp", f"env={env}", "steps=640", "algo.learning_starts=64", "algo.reservoir_size=20"
    assert rlcli.resume(interrupted(*words, at=300))["weights_sha256"] == rlcli.train(*words)["weights_sha256"]


def test_nfsp_needs_two_players():
    with pytest.raises(rlcli.UsageError, match="2 players"):
        rlcli.train(*QUIET, "algo=nfsp")


def test_a_reservoir_is_uniform_over_all_that_it_saw():
    with opened("env=toys:Toy") as run:
        reservoir, rng = Reservoir(run.learners[0].task.spec, 1000), np.random.default_rng(0)
    for block in np.arange(20_000.0).reshape(100, 200, 1):
        reservoir.add({"obs": block, "action": block}, np.ones(200, bool), rng)
    assert np.histogram(reservoir.state_dict()["data"]["obs"], 4)[0] == pytest.approx([250] * 4, abs=45)


def test_the_documented_algorithm_from_a_users_own_module_learns():
    page = (Path(__file__).parents[2] / "docs/extending.md").read_text()
    for name in ("reinforce.py", "conf/algo/reinforce.yaml"):
        write(name, page.partition(f"# {name}\n")[2].partition("```")[0])
    cli("train", *QUIET, "algo=reinforce", "env=toys:Guess", "steps=3000", "out=run")
    assert read("run/result.json")["return_mean"] == 5
    assert "reinforce" in cli("list", "algos")
