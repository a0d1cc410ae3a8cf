"""ACER's whole update, against a plain loop over each trajectory. The paper is https://arxiv.org/abs/1611.01224."""

import collections
import copy

import pytest
import torch
from algos.references import RAW, as_words, assert_same_adam
from helpers import opened

GAMMA, C, DELTA, TAU, ENTROPY, Q_COEF, RATE, LENGTH = 0.9, 1.3, 0.2, 0.3, 0.05, 0.7, 0.01, 5
Step = collections.namedtuple("Step", "x legal action reward next_x next_legal terminated")


def probabilities(actor, x, legal):
    """Of the legal actions alone."""
    return actor(x)[legal].softmax(0)


class Reference:
    def __init__(self, learner, behaviour, max_norm):
        self.behaviour, self.max_norm = behaviour, max_norm
        self.actor, self.critic = copy.deepcopy((learner.policy.actor, learner.policy.critic))
        self.average = copy.deepcopy(learner.average[1])
        self.parameters = [*self.actor.parameters(), *self.critic.parameters()]
        self.optimizer = torch.optim.Adam(self.parameters, RATE, eps=1e-5)
        # The outcomes that each of the update's conditions has had.
        self.outcomes = collections.defaultdict(set)

    def update(self, trajectories):
        self.optimizer.zero_grad()
        for trajectory in trajectories:
            self.accumulate(trajectory, share=1 / sum(map(len, trajectories)))
        torch.nn.utils.clip_grad_norm_(self.parameters, self.max_norm)
        self.optimizer.step()
        for average, current in zip(self.average.parameters(), self.actor.parameters(), strict=True):
            average.data = (1 - TAU) * average.data + TAU * current.data

    def accumulate(self, trajectory, share):
        last, q_ret = trajectory[-1], 0
        self.outcomes["terminated"].add(last.terminated)
        if not last.terminated:
            next_pi = probabilities(self.actor, last.next_x, last.next_legal)
            q_ret = (next_pi @ self.critic(last.next_x)[last.next_legal]).item()

        for step in reversed(trajectory):
            pi, q = probabilities(self.actor, step.x, step.legal), self.critic(step.x)[step.legal]
            rho = (pi / probabilities(self.behaviour, step.x, step.legal)).tolist()
            taken, value = step.legal.index(step.action), (pi @ q).item()
            q_ret = step.reward + GAMMA * q_ret

            # The truncated term, its bias correction and the entropy bonus, as functions of the probabilities `phi`.
            phi = pi.detach().requires_grad_()
            objective = min(C, rho[taken]) * phi[taken].log() * (q_ret - value)
            for action in range(len(phi)):
                weight = max(0, 1 - C / rho[action]) * phi[action].item()
                objective = objective + weight * phi[action].log() * (q[action].item() - value)
            objective = objective - ENTROPY * (phi * phi.log()).sum()
            (g,) = torch.autograd.grad(objective, phi)

            # The nearest direction along which the KL from the average policy grows by at most delta.
            average_pi = probabilities(self.average, step.x, step.legal)
            (k,) = torch.autograd.grad((average_pi * (average_pi / phi).log()).sum(), phi)
            z = g - max(0, (k @ g - DELTA) / (k @ k)) * k

            pi.backward(-share * z)
            (share * Q_COEF * (q_ret - q[taken]) ** 2 / 2).backward()
            q_ret = min(1, rho[taken]) * (q_ret - q[taken].item()) + value

            self.outcomes["trace is cut"].add(rho[taken] < 1)
            self.outcomes["ratio is truncated"].add(rho[taken] > C)
            self.outcomes["trust region binds"].add(bool(k @ g > DELTA))


def trajectories_in(sample, choices):
    """The steps of each sequence, without its padding."""
    observations = sample["obs.observation"] if "mask" in sample else sample["obs"]
    sequences = observations.shape[1]

    def legal(name, row):
        return [action for action in range(choices) if name not in sample or sample[name][row, action]]

    trajectories = [[] for _ in range(sequences)]
    for row in sample["weight"].nonzero().flatten().tolist():
        time, sequence = divmod(row, sequences)
        step = Step(
            x=observations[time, sequence],
            legal=legal("mask", row),
            action=int(sample["action"][row]),
            reward=sample["rewards"][row].item(),
            next_x=observations[time + 1, sequence],
            next_legal=legal("next.mask", row),
            terminated=sample["terminated"][row].item(),
        )
        trajectories[sequence].append(step)
    return trajectories


@torch.no_grad()
def disturb(network):
    for parameter in network.parameters():
        parameter += 0.3 * torch.randn_like(parameter)


@pytest.mark.parametrize(
    ("env", "choices", "max_norm", "usual_q"), [("CartPole-v1", 2, 100, 8), ("toys:Masked", 5, 0.1, 0)]
)
def test_four_updates_match_the_reference(env, choices, max_norm, usual_q):
    values = {"gamma": GAMMA, "correction_term": C, "delta": DELTA, "tau": TAU, "ent_coef": ENTROPY, "q_coef": Q_COEF}
    values |= {"learning_rate": RATE, "max_grad_norm": max_norm}
    words = "algo=acer", f"env={env}", "env.n_envs=2", "env.wrappers.time_limit.steps=18", "net.hidden=[8]"
    with opened(*words, f"net.sequence_length={LENGTH}", *RAW, *as_words(values)) as run:
        learner, policy = run.learners[0], run.learners[0].policy
        # The average policy, the one that acts and the one that learns all differ.
        disturb(policy.actor)
        behaviour = copy.deepcopy(policy.actor)
        learner.replay.add(run.source.collect_steps(60)[0][0])
        disturb(policy.actor)
    # The trust region binds only where an advantage is negative. Near the true values, advantages have both signs.
    policy.critic[-1].bias.data += usual_q

    reference = Reference(learner, behaviour, max_norm)
    for _ in range(4):
        sample = learner.replay.windows(*learner.replay.draw(8, learner.rng), learner.rng)
        reference.update(trajectories_in(learner.tensors(sample), choices))
        learner.gradient_step(sample)
    assert_same_adam(policy.parameters(), learner.optimizer, reference.optimizer)
    torch.testing.assert_close(
        list(learner.average.parameters()), list(reference.average.parameters()), rtol=1e-3, atol=5e-5
    )
    assert reference.outcomes == {condition: {False, True} for condition in reference.outcomes}
