"""Optuna's samplers and pruners, from their config groups."""

import warnings
from typing import Any

import optuna
from optuna import pruners, samplers

from rlcli.base.errors import UsageError, explain, suggest
from rlcli.base.imports import import_module

optuna.logging.set_verbosity(optuna.logging.ERROR)
warnings.filterwarnings("ignore", category=optuna.exceptions.ExperimentalWarning)


def _make(group: str, makers: dict[str, Any], config: dict[str, Any]) -> Any:
    arguments = dict(config)
    kind = arguments.pop("kind", None)
    if kind not in makers:
        raise UsageError(f"{group}.kind: unknown {group} {kind}.{suggest(kind, makers)}")
    try:
        return makers[kind](**arguments)
    except (TypeError, ValueError) as error:
        raise UsageError(f"{group}: {explain(error)}") from None


def make_sampler(config: dict[str, Any], seed: int) -> samplers.BaseSampler:
    if config.get("kind") == "cmaes":
        import_module("cmaes", "sampler=cmaes")
    makers = {
        "tpe": lambda **options: samplers.TPESampler(seed=seed, **options),
        "cmaes": lambda **options: samplers.CmaEsSampler(seed=seed, **options),
        "random": lambda: samplers.RandomSampler(seed),
        # The study queues the grid's points itself: Optuna's grid sampler works only inside `optimize`.
        "grid": lambda points: samplers.RandomSampler(seed),
    }
    return _make("sampler", makers, config)


def make_pruner(config: dict[str, Any], evaluations: int) -> pruners.BasePruner:
    makers = {
        "median": pruners.MedianPruner,
        "hyperband": lambda **options: pruners.HyperbandPruner(**{"max_resource": evaluations, **options}),
        "none": pruners.NopPruner,
    }
    return _make("pruner", makers, config)
