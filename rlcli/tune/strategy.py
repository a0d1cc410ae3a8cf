"""Optuna's samplers and pruners, from their config groups."""

import functools
import warnings
from collections.abc import Callable
from typing import TypeVar

import optuna
from optuna import pruners, samplers

from rlcli.base.errors import UsageError, explain, suggest
from rlcli.base.imports import import_module
from rlcli.base.trees import Tree

optuna.logging.set_verbosity(optuna.logging.ERROR)
warnings.filterwarnings("ignore", category=optuna.exceptions.ExperimentalWarning)

Made = TypeVar("Made")


def _make(group: str, makers: dict[str, Callable[..., Made]], config: Tree) -> Made:
    """Call the maker that the config's `kind` names, with its other keys."""
    arguments = dict(config)
    kind = arguments.pop("kind", None)
    if kind not in makers:
        raise UsageError(f"{group}.kind: unknown {group} {kind}.{suggest(kind, makers)}")
    try:
        return makers[kind](**arguments)
    except (TypeError, ValueError) as error:
        raise UsageError(f"{group}: {explain(error)}") from None


def make_sampler(config: Tree, seed: int) -> samplers.BaseSampler:
    if config.get("kind") == "cmaes":
        import_module("cmaes", "sampler=cmaes")
    makers: dict[str, Callable[..., samplers.BaseSampler]] = {
        "tpe": lambda **options: samplers.TPESampler(seed=seed, **options),
        "cmaes": lambda **options: samplers.CmaEsSampler(seed=seed, **options),
        "random": lambda: samplers.RandomSampler(seed),
        # The study queues the grid's points itself: Optuna's grid sampler works only inside `optimize`.
        "grid": lambda points: samplers.RandomSampler(seed),
    }
    return _make("sampler", makers, config)


def make_pruner(config: Tree, evaluations: int) -> pruners.BasePruner:
    makers: dict[str, Callable[..., pruners.BasePruner]] = {
        "median": pruners.MedianPruner,
        "hyperband": functools.partial(pruners.HyperbandPruner, max_resource=evaluations),
        "none": pruners.NopPruner,
    }
    return _make("pruner", makers, config)
