"""Trust region policy optimisation: https://arxiv.org/abs/1502.05477

Advantages come from GAE, and the Fisher matrix from the whole rollout, where the paper uses a tenth of it.
"""

from collections.abc import Callable

import torch
from torch import Tensor

from rlcli.algos import losses
from rlcli.algos.optimizers import add_flat, flat, trainable
from rlcli.algos.vpg import FittedCritic, FittedCriticConfig
from rlcli.base.settings import FractionSchedule, NonNegativeSchedule, PositiveSchedule, Size
from rlcli.data.batches import Minibatch
from rlcli.engine.steps import Tensors


class TRPOConfig(FittedCriticConfig):
    target_kl: PositiveSchedule
    cg_max_steps: Size
    cg_damping: NonNegativeSchedule
    line_search_max_iter: Size
    line_search_shrinking_factor: FractionSchedule


def conjugate_gradient(product: Callable[[Tensor], Tensor], target: Tensor, steps: int) -> Tensor:
    """Solves `product(x) = target`."""
    solution, residual, direction = torch.zeros_like(target), target, target
    for _ in range(steps):
        squared_norm = residual @ residual
        if squared_norm < 1e-14:
            break
        image = product(direction)
        step_size = squared_norm / (direction @ image)
        solution = solution + step_size * direction
        residual = residual - step_size * image
        direction = residual + (residual @ residual) / squared_norm * direction
    return solution


class TRPO(FittedCritic[TRPOConfig]):
    Config = TRPOConfig

    def update_actor(self, batch: Minibatch) -> Tensors:
        hp, weight, parameters = self.hp, batch.weight, trainable(*self.policy.actor_parts())
        with torch.no_grad():
            old = self.policy.distribution(batch.inputs).detached()
            old_log_prob, advantage = old.log_prob(batch.action), self.advantage(batch)

        def gain_and_kl() -> tuple[Tensor, Tensor]:
            """How much the present parameters improve the surrogate objective, and how far they move the policy."""
            new = self.policy.distribution(batch.inputs)
            ratio = losses.log_importance_ratio(new.log_prob(batch.action), old_log_prob, weight).exp()
            return (weight * (ratio - 1) * advantage).sum(), losses.weighted_mean(old.kl(new), weight)

        def gradient(value: Tensor, create_graph: bool = False) -> Tensor:
            options = {"retain_graph": True, "create_graph": create_graph, "materialize_grads": True}
            return flat(torch.autograd.grad(value, parameters, None, **options))

        # The natural gradient, scaled so that the KL's quadratic model reaches `target_kl`.
        gain, kl = gain_and_kl()
        kl_gradient = gradient(kl, create_graph=True)

        def fisher_product(vector: Tensor) -> Tensor:
            return gradient(kl_gradient @ vector) + hp.cg_damping * vector

        direction = conjugate_gradient(fisher_product, gradient(gain), self.config.cg_max_steps)
        step = direction * (2 * hp.target_kl / (direction @ fisher_product(direction) + 1e-20)).sqrt()

        # The line search: shorten the step until it gains, within the true KL's bound.
        entropy = losses.weighted_mean(old.entropy(), weight)
        with torch.no_grad():
            start = [parameter.clone() for parameter in parameters]
            for attempt in range(self.config.line_search_max_iter):
                add_flat(parameters, step * hp.line_search_shrinking_factor**attempt)
                gain, kl = gain_and_kl()
                if gain > 0 and kl < hp.target_kl:
                    return {"gain": gain, "kl": kl, "accepted": torch.tensor(True), "entropy": entropy}
                for parameter, value in zip(parameters, start, strict=True):
                    parameter.copy_(value)
        return {"accepted": torch.tensor(False), "entropy": entropy}
