"""The action distribution and its head, against `torch.distributions`."""

import torch
from gymnasium import spaces
from helpers import net_config

from rlcli.envs.spaces import Spec
from rlcli.nets.heads import ActionHead, Distribution, chosen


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


def test_kl_matches_torch():
    torch.manual_seed(0)
    own, normals, categoricals = [], [], []
    for _ in range(2):
        logits, mean, log_std = torch.randn(5, 4), torch.randn(5, 2), torch.randn(2)
        own.append(Distribution([logits.log_softmax(-1)], mean, log_std))
        normals.append(torch.distributions.Normal(mean, log_std.exp()))
        categoricals.append(torch.distributions.Categorical(logits=logits))
    expected = torch.distributions.kl_divergence(*normals).sum(1) + torch.distributions.kl_divergence(*categoricals)
    torch.testing.assert_close(own[0].kl(own[1]), expected)


def test_without_noise_the_action_is_the_most_likely():
    choices = [torch.tensor([[0.2, 0.7, 0.1]]).log(), torch.tensor([[0.6, 0.4]]).log()]
    assert Distribution(choices, torch.tensor([[0.5]]), torch.zeros(1)).sample(None).tolist() == [[0.5, 1, 0]]


def test_a_mask_covers_each_choice_and_leaves_gradients_finite():
    torch.manual_seed(0)
    actions = Spec(spaces.Discrete(1), spaces.MultiDiscrete([3, 2])).actions
    head, mask = ActionHead(4, actions, net_config()), torch.tensor([True, False, True, False, True])
    distribution = head(torch.randn(500, 4), mask)
    assert distribution.sample(torch.rand(500, 5)).unique(dim=0).tolist() == [[0, 1], [2, 1]]
    distribution.entropy().sum().backward()
    assert head.linear.weight.grad.isfinite().all()


def test_chosen_is_gather():
    values, index = torch.arange(12.0).view(4, 3), torch.tensor([2, 0, 1, 1])
    assert chosen(values, index).equal(values.gather(1, index[:, None])[:, 0])
