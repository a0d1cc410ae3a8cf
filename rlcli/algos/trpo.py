"""Trust region policy optimisation (Schulman et al., 2015)."""

from collections.abc import Callable

import torch
from torch import Tensor

from rlcli.algos.optimizers import add_flat, flat, trainable
from rlcli.algos.vpg import FittedCritic, FittedCriticConfig
from rlcli.base.settings import FractionSchedule, NonNegativeSchedule, PositiveSchedule, Size
from rlcli.engine.steps import Tensors
from rlcli.nets.heads import Distribution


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
        if (size := residual @ residual) < 1e-14:
            break
        image = product(direction)
        length = size / (direction @ image)
        solution, residual = solution + length * direction, residual - length * image
        direction = residual + (residual @ residual) / size * direction
    return solution


class TRPO(FittedCritic):
    Config = TRPOConfig

    def improve_actor(self, batch: Tensors) -> Tensors:
        hp, weight, parameters = self.hp, batch["weight"], trainable(*self.policy.actor_parts())
        with torch.no_grad():
            old = self.policy.distribution(batch).detached()
            old_log_prob, advantage = old.log_prob(batch["action"]), self.advantage(batch)

        def gain_and_kl(new: Distribution) -> tuple[Tensor, Tensor]:
            ratio = ((new.log_prob(batch["action"]) - old_log_prob) * (weight > 0)).exp()
            return (weight * (ratio - 1) * advantage).sum(), (weight * old.kl(new)).sum()

        def gradient(value: Tensor, differentiable: bool = False) -> Tensor:
            return flat(torch.autograd.grad(value, parameters, None, True, differentiable, materialize_grads=True))

        gain, kl = gain_and_kl(self.policy.distribution(batch))
        kl_gradient = gradient(kl, differentiable=True)

        def fisher_product(vector: Tensor) -> Tensor:
            return gradient(kl_gradient @ vector) + hp.cg_damping * vector

        direction = conjugate_gradient(fisher_product, gradient(gain), self.config.cg_max_steps)
        step = direction * (2 * hp.target_kl / (direction @ fisher_product(direction) + 1e-20)).sqrt()
        with torch.no_grad():
            start = [parameter.clone() for parameter in parameters]
            for attempt in range(self.config.line_search_max_iter):
                add_flat(parameters, step * hp.line_search_shrinking_factor**attempt)
                gain, kl = gain_and_kl(self.policy.distribution(batch))
                if is_accepted := bool(gain > 0 and kl < hp.target_kl):
                    break
                for parameter, value in zip(parameters, start, strict=True):
                    parameter.copy_(value)
        report = {"gain": gain, "kl": kl} if is_accepted else {}
        return report | {"accepted": torch.tensor(is_accepted), "entropy": (weight * old.entropy()).sum()}
