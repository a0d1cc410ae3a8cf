"""The evidence that a run needs before its result is called exact."""

import zlib
from collections.abc import Sized

import numpy as np
import torch

from rlcli.algos.base import Algorithm
from rlcli.base.errors import RlcliError
from rlcli.data.collector import Collector
from rlcli.data.source import Source
from rlcli.envs.repeatability import doubt_from, doubt_from_random_play
from rlcli.envs.restoring import doubt_from_saving
from rlcli.envs.witness import Stretch
from rlcli.run.isolation import isolated
from rlcli.run.setup import Setup


def doubt_from_the_start(setup: Setup) -> str | None:
    """Why this run can't be called exact, whatever happens in it."""
    if key := setup.config.timing_dependence:
        return f"{key} gives up exactness, as the result then depends on timing"
    for entry in setup.config.history:
        if "env.id" in entry["changes"]:
            return f"its env was replaced at step {entry['step']:,}"
    if setup.hardware.device != "cpu":
        return "runs on a GPU have not been shown to repeat"
    if not setup.config.env.replay_on_resume and not setup.learners[0].is_offline:
        return "env.replay_on_resume=false leaves no way to test that the env repeats"
    return None


def doubt_about_env(source: Source) -> str | None:
    """Play some of training's steps again, on a fresh env. Training's own must have been closed."""
    if not isinstance(source, Collector):
        return None
    plan = source.envs.plan
    try:
        with isolated():
            stretches = [Stretch.of(state) for state in source.envs.state_dict()[0].get("stretches", [])]
            if stretches:
                doubt = next(filter(None, (doubt_from(plan, stretch) for stretch in reversed(stretches))), None)
            else:
                # A batched env keeps none, and an older run has none until a new game begins.
                doubt = doubt_from_random_play(plan.config, plan.layout, plan.seed)
            if doubt is None and source.envs.has_loaded_snapshots:
                return doubt_from_saving(plan.config, plan.layout, plan.seed)
            return doubt
    except RlcliError as error:
        return f"the env failed when it was played again. {error}".rstrip(".")


def plain_attributes(learner: Algorithm) -> dict[str, str]:
    """A summary of each attribute of a user's algorithm that a checkpoint might miss, to compare after a resume."""
    if type(learner).__module__.startswith("rlcli."):
        return {}
    summaries = {name: _summary(value) for name, value in vars(learner).items()}
    ours = vars(torch.nn.Module())
    return {name: summary for name, summary in summaries.items() if summary and name not in ours}


def _summary(value: object) -> str | None:
    if isinstance(value, torch.Tensor):
        value = value.detach().float().cpu().numpy()
    if isinstance(value, np.ndarray | np.generic):
        return str(zlib.crc32(value.tobytes()))
    if isinstance(value, np.random.Generator):
        return str(value.bit_generator.state)
    if isinstance(value, torch.optim.Optimizer):
        return str(len(value.state))
    if isinstance(value, int | float):
        return str(value)
    return str(len(value)) if isinstance(value, Sized) else None
