"""Optuna's samplers and pruners, from their config groups."""

import contextlib
import functools
import math
import warnings
from collections.abc import Callable, Iterator
from typing import TypeVar

import optuna
from optuna import pruners, samplers
from optuna.distributions import BaseDistribution, CategoricalDistribution
from optuna.trial import FrozenTrial

from rlcli.base.errors import UsageError, explain, suggest
from rlcli.base.imports import import_module
from rlcli.base.trees import Tree

Made = TypeVar("Made")


@contextlib.contextmanager
def quiet_optuna() -> Iterator[None]:
    """Only inside, since the user's program may have studies of its own."""
    verbosity = optuna.logging.get_verbosity()
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    try:
        with warnings.catch_warnings(action="ignore", category=optuna.exceptions.ExperimentalWarning):
            yield
    finally:
        optuna.logging.set_verbosity(verbosity)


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


class _CmaEs(samplers.CmaEsSampler):
    """Optuna adapts only the keys that every trial has, and the baseline lacks any whose range it lies outside."""

    distributions: dict[str, BaseDistribution] | None = None

    def infer_relative_search_space(self, study: optuna.Study, trial: FrozenTrial) -> dict[str, BaseDistribution]:
        if self.distributions is None:
            return super().infer_relative_search_space(study, trial)
        return {
            key: distribution
            for key, distribution in sorted(self.distributions.items())
            if not isinstance(distribution, CategoricalDistribution) and not distribution.single()
        }


def make_sampler(
    config: Tree, seed: int, distributions: dict[str, BaseDistribution] | None = None, is_branched: bool = False
) -> samplers.BaseSampler:
    """CMA-ES adapts all the numbers among `distributions`. Without them, it reads its space off the trials.

    In a branched space, one choice decides which other keys a point has.
    """
    if config.get("kind") == "cmaes":
        import_module("cmaes", "sampler=cmaes")
    if config.get("kind") == "tpe" and is_branched:
        config = {"group": True} | config
    points = config.get("points", 2)
    if config.get("kind") == "grid" and not (isinstance(points, int) and points >= 1):
        raise UsageError(f"sampler.points={points!r}: should be a whole number, and at least 1.")
    makers: dict[str, Callable[..., samplers.BaseSampler]] = {
        "tpe": lambda **options: samplers.TPESampler(seed=seed, **options),
        "cmaes": lambda **options: _CmaEs(seed=seed, **options),
        "random": lambda: samplers.RandomSampler(seed),
        # The study queues the grid's points itself: Optuna's grid sampler works only inside `optimize`.
        "grid": lambda points: samplers.RandomSampler(seed),
    }
    sampler = _make("sampler", makers, config)
    if isinstance(sampler, _CmaEs):
        sampler.distributions = distributions
    return sampler


class Halving(pruners.BasePruner):
    """Successive halving with one rung. A trial that it stops is only paused, since later ones may do worse."""

    def __init__(self, evaluations: int, pause_at: float, keep: float) -> None:
        if not 0 < pause_at < 1:
            raise UsageError(f"pruner.pause_at={pause_at}: should be a part of the run, between 0 and 1.")
        if not 0 < keep <= 1:
            raise UsageError(f"pruner.keep={keep}: should be a share of the trials, above 0 and at most 1.")
        self._rung, self._keep = max(round(pause_at * (evaluations - 1)), 1), keep

    def prune(self, study: optuna.Study, trial: FrozenTrial) -> bool:
        has_just_arrived = len(self._scores_from_the_rung(trial)) == 1
        return has_just_arrived and not self.is_promising(study, trial)

    def is_promising(self, study: optuna.Study, trial: FrozenTrial) -> bool:
        scores = [own[0] for other in study.get_trials(deepcopy=False) if (own := self._scores_from_the_rung(other))]
        better = sum(score > self._scores_from_the_rung(trial)[0] for score in scores)
        return better < math.ceil(self._keep * len(scores))

    def _scores_from_the_rung(self, trial: FrozenTrial) -> list[float]:
        return [score for step, score in sorted(trial.intermediate_values.items()) if step >= self._rung]


def _median_if_asked(**options: int | None) -> pruners.BasePruner:
    """The median pruner was once the default, so a command may set its options without naming it."""
    given: Tree = {name: value for name, value in options.items() if value is not None}
    return (
        pruners.MedianPruner(**{"n_startup_trials": 5, "n_warmup_steps": 4} | given) if given else pruners.NopPruner()
    )


def make_pruner(config: Tree, evaluations: int) -> pruners.BasePruner:
    makers: dict[str, Callable[..., pruners.BasePruner]] = {
        "auto": _median_if_asked,
        "halving": functools.partial(Halving, evaluations),
        "median": pruners.MedianPruner,
        "hyperband": functools.partial(pruners.HyperbandPruner, max_resource=evaluations),
        "none": pruners.NopPruner,
    }
    return _make("pruner", makers, config)
