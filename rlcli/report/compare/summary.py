"""The statistics of each group, on each env and across them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from rlcli.base.console import counted
from rlcli.report.compare.records import Record
from rlcli.report.statistics import Estimate, chance_of_beating, estimate, interquartile_mean

ACROSS = "all envs (normalised)"
_ENOUGH_SEEDS = 5
# By env, then by label.
Groups = dict[str, dict[str, list[Record]]]


@dataclass
class Line:
    env: str
    label: str
    runs: int
    mean: Estimate
    median: Estimate
    iqm: Estimate
    # That a run of this group beats one of the first.
    improvement: Estimate | None


def grouped(records: Sequence[Record], labels: Sequence[str]) -> Groups:
    groups: Groups = {}
    for record, label in sorted(
        zip(records, labels, strict=True), key=lambda pair: ("=default" not in pair[1], pair[1])
    ):
        groups.setdefault(record.env, {}).setdefault(label, []).append(record)
    return dict(sorted(groups.items()))


def _line(env: str, label: str, samples: list[np.ndarray], reference: list[np.ndarray] | None) -> Line:
    """There is one sample for each env. The mean and median are of the envs' means, if there are several."""

    def over_envs(reduce: Callable[..., np.ndarray]) -> Estimate:
        if len(samples) == 1:
            return estimate(lambda scores: reduce(scores, -1), samples)
        return estimate(lambda *parts: reduce([part.mean(-1) for part in parts], 0), samples)

    def chance(*parts: np.ndarray) -> np.ndarray:
        return np.mean(list(map(chance_of_beating, parts[: len(samples)], parts[len(samples) :])), 0)

    iqm = estimate(lambda *parts: interquartile_mean(np.concatenate(parts, -1)), samples)
    improvement = estimate(chance, samples + reference) if reference else None
    return Line(env, label, sum(map(len, samples)), over_envs(np.mean), over_envs(np.median), iqm, improvement)


def summarise(groups: Groups, metric: str) -> tuple[list[Line], list[str]]:
    """The table's lines, and warnings. Across envs, 0 is an env's lowest score here and 1 its highest."""
    scores = {
        env: {label: np.array([record.score(metric) for record in records]) for label, records in own.items()}
        for env, own in groups.items()
    }
    tables = {env: {label: [sample] for label, sample in own.items()} for env, own in scores.items()}
    everywhere = [label for label in next(iter(scores.values())) if all(label in own for own in scores.values())]
    if len(scores) > 1:
        tables[ACROSS] = {label: [] for label in everywhere}
        for own in scores.values():
            pooled = np.concatenate(list(own.values()))
            for label in everywhere:
                tables[ACROSS][label].append((own[label] - pooled.min()) / (np.ptp(pooled) or 1))
    lines = []
    for env, table in tables.items():
        first = next(iter(table), None)
        lines += [
            _line(env, label, samples, None if label == first else table[str(first)])
            for label, samples in table.items()
        ]

    warnings = []
    if few := sum(line.runs < _ENOUGH_SEEDS for line in lines if line.env != ACROSS):
        groups_short = f"Under {_ENOUGH_SEEDS} seeds in {counted(few, 'group')}"
        warnings.append(f"{groups_short}: too few to tell a difference from chance.")
    if unfinished := sum(
        not record.is_finished for own in groups.values() for records in own.values() for record in records
    ):
        warnings.append(f"{unfinished} of the runs are unfinished, and count at their latest score.")
    if partial := sorted({label for own in scores.values() for label in own} - set(everywhere)):
        warnings.append(f"Not run on every env, so left out across envs: {'; '.join(partial)}")
    return lines, warnings
