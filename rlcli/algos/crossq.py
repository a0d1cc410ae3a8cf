"""CrossQ (Bhatt et al., 2024): SAC with batch renormalisation in place of target networks."""

from typing import Annotated

import torch
from pydantic import Field
from torch import Tensor

from rlcli.algos.base import Supports
from rlcli.algos.critics import joined
from rlcli.algos.off_policy import View
from rlcli.algos.sac import SAC, SACConfig
from rlcli.engine.steps import Tensors


class CrossQConfig(SACConfig):
    batch_size: Annotated[int, Field(ge=2)]


class CrossQ(SAC):
    Config = CrossQConfig
    # The padding of a sequence would enter the batch statistics.
    supports = Supports(actions=("continuous",), memory=False)
    has_targets, betas = False, (0.5, 0.999)

    def critic_losses(self, batch: Tensors, online: View) -> tuple[Tensor, Tensor]:
        with torch.no_grad():
            action, reward, discount = self.next_step(batch, online)
        # One pass for both steps, so that both are normalised by the same statistics.
        both = torch.cat([joined(online.now, batch["action"]), joined(online.later, action)])
        values, following = self.critics(both, learning=True).chunk(2, 1)
        return self.regress(values, following.detach(), reward[:, None], discount[:, None])
