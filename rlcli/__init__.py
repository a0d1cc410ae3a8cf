"""Fast, exact reinforcement-learning experiments from YAML.

The names in `__all__` are the public Python API. Everything else may change between releases.
"""

import importlib
from typing import Any

__version__ = "0.1.0"

# Resolved on first use, so that `rlcli --help` and env workers don't import torch.
_HOMES = {
    "train": "api",
    "resume": "api",
    "tune": "api.tuning",
    "evaluate": "api",
    "load": "api",
    "export": "api.exporting",
    "compare": "api.results",
    "runs": "api.results",
    "metrics": "api.results",
    "Agent": "run.agent",
    "Callback": "run.callbacks",
    "Algorithm": "algos.base",
    "AlgoConfig": "algos.config",
    "Supports": "algos.config",
    "OnPolicy": "algos.on_policy",
    "OnPolicyConfig": "algos.on_policy",
    "OffPolicy": "algos.off_policy",
    "OffPolicyConfig": "algos.off_policy",
    "Rollout": "data.batches",
    "Minibatch": "data.batches",
    "ReplaySample": "data.batches",
    "Hyperparameter": "base.settings",
    "Policy": "nets.policy",
    "ActorCritic": "nets.actor_critic",
    "Adam": "algos.optimizers",
    "polyak_update": "algos.optimizers",
    "hot": "engine.steps",
    "UsageError": "base.errors",
    "RunError": "base.errors",
}
__all__ = [*_HOMES, "losses"]


def __getattr__(name: str) -> Any:
    if name == "losses":
        return importlib.import_module("rlcli.algos.losses")
    if name not in _HOMES:
        raise AttributeError(f"module 'rlcli' has no attribute '{name}'")
    return getattr(importlib.import_module(f"rlcli.{_HOMES[name]}"), name)
