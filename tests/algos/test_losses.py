"""The losses and targets, against worked examples, torch and plain loops."""

import pytest
import torch

from rlcli.algos import losses

# Three rows and one of padding, which holds a value that would show.
WEIGHT = torch.tensor([1, 1, 1, 0]) / 3
VALUES = torch.tensor([1.0, 2.0, 6.0, 1e3])


def test_means_leave_the_padding_out():
    assert losses.weighted_mean(VALUES, WEIGHT).item() == pytest.approx(3)
    assert losses.mean_squared_error(VALUES, torch.full((4,), 2.0), WEIGHT).item() == pytest.approx(17 / 3)


def test_standardising_uses_the_unbiased_deviation_and_spares_a_lone_row():
    real = VALUES[:3]
    torch.testing.assert_close(losses.standardized(VALUES, WEIGHT)[:3], (real - real.mean()) / real.std())
    assert losses.standardized(VALUES, torch.tensor([0.0, 1, 0, 0])).equal(VALUES)
    assert losses.standardized(torch.zeros(4), WEIGHT).tolist() == [0] * 4


def test_the_policy_gradient_raises_each_log_probability_by_its_advantage():
    log_prob = torch.zeros(4, requires_grad=True)
    losses.policy_gradient_loss(log_prob, VALUES, WEIGHT).backward()
    assert log_prob.grad.tolist() == pytest.approx([-1 / 3, -2 / 3, -2, 0])


def test_the_importance_ratio_of_padding_is_one():
    assert losses.log_importance_ratio(VALUES, torch.ones(4), WEIGHT).tolist() == [0, 1, 5, 0]


@pytest.mark.parametrize(
    ("ratio", "advantage", "objective", "slope"),
    [(1.1, 2, 2.2, 2), (1.5, 2, 2.4, 0), (0.5, 2, 1, 2), (0.9, -2, -1.8, -2), (0.5, -2, -1.6, 0), (1.5, -2, -3, -2)],
)
def test_the_clipped_surrogate_is_flat_only_where_the_ratio_has_gone_too_far(ratio, advantage, objective, slope):
    ratio = torch.tensor([ratio], requires_grad=True)
    loss = losses.clipped_surrogate_loss(ratio, torch.tensor([advantage]), torch.tensor(0.2), torch.ones(1))
    loss.backward()
    assert (-loss.item(), -ratio.grad.item()) == pytest.approx((objective, slope))


def test_n_step_rewards_discount_by_the_steps_taken_and_not_after_a_terminal_state():
    rewards, steps = torch.tensor([[4.0, 4, 4], [4, 8, 0], [4, 0, 0]]), torch.tensor([3, 2, 1])
    reward, discount = losses.n_step_reward(rewards, steps, torch.tensor([False, False, True]), torch.tensor(0.5))
    assert (reward.tolist(), discount.tolist()) == ([7, 8, 4], [0.125, 0.25, 0])
    assert losses.td_error(torch.tensor(10.0), reward, discount, torch.tensor(16.0)).tolist() == [1, -2, 6]


def test_huber_matches_torch():
    errors = torch.linspace(-3, 3, 25)
    expected = torch.nn.functional.huber_loss(errors, torch.zeros(25), reduction="none")
    torch.testing.assert_close(losses.huber(errors), expected)


def test_the_quantile_loss_weighs_each_side_of_a_quantile_by_its_midpoint():
    quantiles, targets = [-1.0, 0.3, 2.5], [-2.0, 0.0, 0.5, 4.0]
    expected = []
    for midpoint, quantile in zip((1 / 6, 3 / 6, 5 / 6), quantiles, strict=True):
        total = 0
        for target in targets:
            distance = abs(target - quantile)
            side = midpoint if target >= quantile else 1 - midpoint
            total += side * (distance - 0.5 if distance > 1 else distance**2 / 2)
        expected.append(total / len(targets))
    actual = losses.quantile_huber(torch.tensor([quantiles]), torch.tensor([targets]))
    assert actual[0].tolist() == pytest.approx(expected)


@pytest.mark.parametrize(
    ("atoms", "expected"),
    [([0.0, 2.0], [0, 0.25, 0.75]), ([-1.5, 1.0], [0.1875, 0.4375, 0.375]), ([-9.0, 9.0], [0.25, 0, 0.75])],
    ids=["on the support", "between", "outside"],
)
def test_a_projection_shares_each_atom_between_its_neighbours(atoms, expected):
    probs, support = torch.tensor([[0.25, 0.75]]), torch.tensor([-2.0, 0, 2])
    projected = losses.categorical_projection(torch.tensor([atoms]), probs, support, -2, 2)
    assert projected[0].tolist() == pytest.approx(expected)


def test_retrace_matches_its_definition():
    rewards, q_taken, next_values, ratios = torch.rand(4, 7, 1, generator=torch.manual_seed(0)) * 2
    discount = torch.full((7, 1), 0.9)
    targets = losses.retrace(rewards + discount * next_values, q_taken, discount, ratios.clamp(max=1))
    for start in range(7):
        expected, product = q_taken[start].item(), 1.0
        for t in range(start, 7):
            product *= 1 if t == start else 0.9 * min(ratios[t].item(), 1)
            expected += product * (rewards[t] + 0.9 * next_values[t] - q_taken[t]).item()
        assert targets[start].item() == pytest.approx(expected, abs=1e-5)
