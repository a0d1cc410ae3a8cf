"""The statistics of each group, on each env and across them."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from rlcli.base.console import counted
from rlcli.report.compare.groups import Groups
from rlcli.report.statistics import Estimate, chance_of_beating, estimate, interquartile_mean

ACROSS = "all envs (normalised)"
_ENOUGH_SEEDS = 5
_Scores = dict[str, dict[str, np.ndarray]]


@dataclass
class Line:
    """One row of the table: a group's statistics on one env, or across envs."""

    env: str
    label: str
    runs: int
    mean: Estimate
    median: Estimate
    iqm: Estimate
    # The probability that a run of this group beats one of the first group.
    improvement: Estimate | None


def summarise(groups: Groups, metric: str) -> tuple[list[Line], list[str]]:
    """The table's lines, and warnings."""
    scores: _Scores = {}
    lines = []
    for env, by_label in groups.items():
        scores[env] = {label: np.array([run.score(metric) for run in runs]) for label, runs in by_label.items()}
        lines += _lines(env, {label: [sample] for label, sample in scores[env].items()})
    if len(groups) > 1 and not _envs_with_several_tasks(groups):
        lines += _lines(ACROSS, _normalised(scores, _labels_on_every_env(groups)))
    return lines, _warnings(groups, lines)


def _envs_with_several_tasks(groups: Groups) -> list[str]:
    envs = Counter(next(iter(by_label.values()))[0].env for by_label in groups.values())
    return [env for env, count in envs.items() if count > 1]


def _labels_on_every_env(groups: Groups) -> list[str]:
    first, *others = groups.values()
    return [label for label in first if all(label in other for other in others)]


def _normalised(scores: _Scores, labels: list[str]) -> dict[str, list[np.ndarray]]:
    """For each label, one sample for each env, where 0 is that env's lowest score here and 1 its highest."""
    samples: dict[str, list[np.ndarray]] = {label: [] for label in labels}
    for by_label in scores.values():
        pooled = np.concatenate(list(by_label.values()))
        spread = np.ptp(pooled) or 1
        for label in labels:
            samples[label].append((by_label[label] - pooled.min()) / spread)
    return samples


def _lines(env: str, samples_by_label: dict[str, list[np.ndarray]]) -> list[Line]:
    """Each label has one sample for each env that the lines cover. The first label is the reference."""
    lines = []
    reference = None
    for label, samples in samples_by_label.items():
        lines.append(
            Line(
                env=env,
                label=label,
                runs=sum(map(len, samples)),
                mean=_average(np.mean, samples),
                median=_average(np.median, samples),
                iqm=estimate(lambda *parts: interquartile_mean(np.concatenate(parts, -1)), samples),
                improvement=_improvement(samples, reference) if reference else None,
            )
        )
        if reference is None:
            reference = samples
    return lines


def _average(reduce: Callable[..., np.ndarray], samples: list[np.ndarray]) -> Estimate:
    """The mean or median of one env's scores, or of the envs' means if there are several."""
    if len(samples) == 1:
        return estimate(lambda scores: reduce(scores, -1), samples)
    return estimate(lambda *parts: reduce([part.mean(-1) for part in parts], 0), samples)


def _improvement(samples: list[np.ndarray], reference: list[np.ndarray]) -> Estimate:
    """The probability of beating the reference, averaged over the envs."""
    env_count = len(samples)

    def mean_chance(*parts: np.ndarray) -> np.ndarray:
        pairs = zip(parts[:env_count], parts[env_count:], strict=True)
        return np.mean([chance_of_beating(own, other) for own, other in pairs], 0)

    return estimate(mean_chance, samples + reference)


def _warnings(groups: Groups, lines: list[Line]) -> list[str]:
    warnings = []
    small_groups = sum(line.runs < _ENOUGH_SEEDS for line in lines if line.env != ACROSS)
    if small_groups:
        where = counted(small_groups, "group")
        warnings.append(f"Under {_ENOUGH_SEEDS} seeds in {where}: too few to tell a difference from chance.")
    records = [record for by_label in groups.values() for runs in by_label.values() for record in runs]
    unfinished = sum(not record.is_finished for record in records)
    if unfinished:
        warnings.append(f"Unfinished, and counted at the latest score: {counted(unfinished, 'run')}.")
    labels = {label for by_label in groups.values() for label in by_label}
    left_out = sorted(labels - set(_labels_on_every_env(groups)))
    if mixed := _envs_with_several_tasks(groups):
        warnings.append(f"Runs on {', '.join(mixed)} were scored on different tasks, so those are kept apart.")
    elif left_out:
        warnings.append(f"Not run on every env, so left out across envs: {'; '.join(left_out)}")
    return warnings
