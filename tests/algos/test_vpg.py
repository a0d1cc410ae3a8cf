"""VPG's update, against a plain loop over `torch.distributions` and `torch.optim`."""

import copy

import pytest
import torch
from algos.references import RAW, as_words, assert_same_adam
from helpers import opened
from torch import distributions, nn

GAMMA, LAMBDA, ENTROPY, ACTOR_RATE, CRITIC_RATE, CRITIC_STEPS = 0.9, 0.8, 0.1, 0.01, 0.02, 3


class Reference:
    def __init__(self, policy, normalize):
        self.normalize = normalize
        self.actor, self.critic = copy.deepcopy((nn.Sequential(*policy.actor, policy.head.linear), policy.critic))
        self.log_std = copy.deepcopy(policy.head.log_std)
        # A module lists its own parameters before those of its parts.
        parameters = list(self.actor.parameters())
        if self.log_std is not None:
            parameters.insert(-2, self.log_std)
        self.actor_optimizer = torch.optim.Adam(parameters, ACTOR_RATE)
        self.critic_optimizer = torch.optim.Adam(self.critic.parameters(), CRITIC_RATE, eps=1e-5)

    @torch.no_grad()
    def advantages(self, rollout):
        """Each is the sum of (gamma * lambda)^k * delta(t + k), to the end of its episode or of the rollout."""
        value, next_value = (self.critic(torch.tensor(rollout[name]))[..., 0] for name in ("obs", "next.obs"))
        steps, seats = value.shape
        advantages = torch.zeros(steps, seats)
        for seat in range(seats):
            for start in range(steps):
                for t in range(start, steps):
                    future = 0 if rollout.terminated[t, seat] else GAMMA * next_value[t, seat]
                    delta = float(rollout.reward[t, seat]) + future - value[t, seat]
                    advantages[start, seat] += (GAMMA * LAMBDA) ** (t - start) * delta
                    if rollout.terminated[t, seat] or rollout.truncated[t, seat]:
                        break
        return advantages, advantages + value

    def update(self, rollout):
        observations, actions = torch.tensor(rollout["obs"]), torch.tensor(rollout.action)
        advantages, returns = self.advantages(rollout)
        if self.normalize:
            advantages = (advantages - advantages.mean()) / advantages.std()

        if self.log_std is None:
            pi, actions = distributions.Categorical(logits=self.actor(observations)), actions[..., 0]
        else:
            pi = distributions.Independent(distributions.Normal(self.actor(observations), self.log_std.exp()), 1)
        objective = (advantages * pi.log_prob(actions) + ENTROPY * pi.entropy()).mean()
        self.actor_optimizer.zero_grad()
        (-objective).backward()
        self.actor_optimizer.step()

        for _ in range(CRITIC_STEPS):
            self.critic_optimizer.zero_grad()
            nn.functional.mse_loss(self.critic(observations)[..., 0], returns).backward()
            self.critic_optimizer.step()


@pytest.mark.parametrize(("env", "normalize"), [("CartPole-v1", True), ("Pendulum-v1", False)])
def test_three_updates_of_the_actor_and_the_critic_match_the_reference(env, normalize):
    values = {"gamma": GAMMA, "gae_lambda": LAMBDA, "ent_coef": ENTROPY, "normalize_advantage": normalize}
    values |= {"policy_learning_rate": ACTOR_RATE, "learning_rate": CRITIC_RATE, "n_critic_updates": CRITIC_STEPS}
    # One minibatch holds a whole rollout, so the critic's steps don't depend on a shuffle.
    values |= {"n_steps": 24, "batch_size": 48}
    words = "algo=vpg", f"env={env}", "env.n_envs=2", "env.wrappers.time_limit.steps=18", "net.hidden=[8]"
    rollouts = []
    with opened(*words, *RAW, *as_words(values)) as run:
        learner, policy = run.learners[0], run.learners[0].policy
        reference = Reference(policy, normalize)
        for _ in range(3):
            rollouts += run.source.collect()[0]
            reference.update(rollouts[-1])
            learner.learn_from(rollouts[-1])
    actor_parameters = [*policy.actor.parameters(), *policy.head.parameters()]
    assert_same_adam(actor_parameters, learner.actor_optimizer, reference.actor_optimizer)
    assert_same_adam(policy.critic.parameters(), learner.critic_optimizer, reference.critic_optimizer)
    assert any(rollout.truncated.any() for rollout in rollouts)
    assert any(rollout.terminated.any() for rollout in rollouts) == (env == "CartPole-v1")
