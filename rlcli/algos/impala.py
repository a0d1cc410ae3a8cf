"""IMPALA: A2C whose V-trace targets correct for actors that lag behind. https://arxiv.org/abs/1802.01561

The learner takes one step on each actor's rollout as it arrives, where the paper batches those of many actors.
"""

import numpy as np
import torch

from rlcli.algos.a2c import A2C, A2CConfig
from rlcli.algos.advantages import v_trace
from rlcli.algos.config import Supports
from rlcli.base.settings import PositiveSchedule
from rlcli.data.batches import Rollout

# Keeps a ratio finite. It is truncated far below this anyway.
_MAX_LOG_RATIO = 20


class IMPALAConfig(A2CConfig):
    rho_max: PositiveSchedule
    c_max: PositiveSchedule


class IMPALA(A2C[IMPALAConfig]):
    Config = IMPALAConfig
    supports = Supports(lagging_actors=True)

    def update(self, rollout: Rollout) -> dict[str, float]:
        now = self.hp.now
        log_prob, value = self._by_the_learner(rollout)
        log_ratio = (log_prob - rollout.extra("log_prob")) * rollout.valid
        ratio = np.exp(log_ratio.clip(max=_MAX_LOG_RATIO))
        rho = np.minimum(ratio, now["rho_max"])
        c = now["gae_lambda"] * np.minimum(ratio, now["c_max"])
        rollout = self.with_scaled_rewards(rollout).replaced(value=value)
        targets = v_trace(rollout, self.next_values(rollout), rho, c, now["gamma"])
        return self.step_towards(rollout, targets) | {"actor_lag_kl": float(-log_ratio[rollout.valid].mean())}

    @torch.no_grad()
    def _by_the_learner(self, rollout: Rollout) -> tuple[np.ndarray, np.ndarray]:
        """Each action's log probability, and each state's value, under the newest weights."""
        inputs = rollout.inputs(self.policy.input_names()) | {"first": rollout.first}
        # The rollout is one sequence, which needs only the memory that it began on.
        inputs |= {name: values[0] for name, values in inputs.items() if name.startswith("memory.")}
        distribution, value = self.policy(self.tensors(inputs))
        log_prob = distribution.log_prob(torch.as_tensor(rollout.action, device=self.device))
        return log_prob.cpu().numpy(), value.cpu().numpy()
