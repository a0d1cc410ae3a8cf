"""IMPALA (Espeholt et al., 2018): A2C whose V-trace targets correct for actors that lag behind the learner."""

import numpy as np
import torch

from rlcli.algos.a2c import A2C, OptimizedA2CConfig
from rlcli.algos.base import Supports
from rlcli.base.settings import PositiveSchedule
from rlcli.data.minibatches import first_steps
from rlcli.envs.spaces import Arrays


class IMPALAConfig(OptimizedA2CConfig):
    rho_max: PositiveSchedule
    c_max: PositiveSchedule


def v_trace(batch: Arrays, next_value: np.ndarray, rho: np.ndarray, trace: np.ndarray, gamma: float) -> Arrays:
    """Each row's `return` and `advantage`, from its truncated importance ratios. `trace` includes lambda."""
    errors = (batch["reward"] + gamma * next_value * ~batch["terminated"] - batch["value"]) * batch["valid"]
    decay = gamma * ~(batch["terminated"] | batch["truncated"])
    # What the later steps add to the next state's value.
    later = np.zeros_like(errors)
    for time in reversed(range(len(errors) - 1)):
        later[time] = decay[time] * (rho[time + 1] * errors[time + 1] + trace[time + 1] * later[time + 1])
    estimates = {"return": batch["value"] + rho * errors + trace * later, "advantage": rho * (errors + later)}
    return {name: values.astype(np.float32) for name, values in estimates.items()}


class IMPALA(A2C):
    Config = IMPALAConfig
    supports = Supports(lagging_actors=True)

    def update(self, batch: Arrays) -> dict[str, float]:
        inputs = {name: batch[name][0] if name.startswith("memory.") else batch[name] for name in self._input_names}
        with torch.no_grad():
            distribution, value = self.policy(self.tensors(inputs | {"first": first_steps(batch)}))
            log_prob = distribution.log_prob(torch.as_tensor(batch["action"], device=self.device)).cpu().numpy()
        log_ratio = (log_prob - batch["log_prob"]) * batch["valid"]
        report = super().update(batch | {"value": value.cpu().numpy(), "ratio": np.exp(log_ratio.clip(max=20))})
        return report | {"actor_lag_kl": float(-log_ratio[batch["valid"]].mean())}

    def estimates(self, batch: Arrays, next_value: np.ndarray, trace_decay: float) -> Arrays:
        rho, cut = (np.minimum(batch["ratio"], self.hp.now[limit]) for limit in ("rho_max", "c_max"))
        return v_trace(batch, next_value, rho, trace_decay * cut, self.hp.now["gamma"])
