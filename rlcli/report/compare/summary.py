"""The statistics of each group, on each env and across them."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from rlcli.base.console import counted
from rlcli.report import estimates
from rlcli.report.compare.groups import Task
from rlcli.report.compare.labels import in_full, short_labels
from rlcli.report.estimates import RUNS_FOR_AN_INTERVAL, Estimate
from rlcli.report.tables import printable

ACROSS = "all envs (normalised)"
_MAX_NAMED = 5
_ESTIMATES = "mean", "median", "iqm", "improvement"
COLUMNS = (
    "env",
    "group",
    "runs",
    *(f"{name}{end}" for name in _ESTIMATES for end in ("", "_low", "_high")),
    "label",
    "enough_runs",
)


@dataclass
class Line:
    """One row of the table: a group's statistics on one env, or across envs."""

    # The group's settings in full, and in short.
    group: str
    label: str
    # The scores on each env that the line covers.
    samples: list[np.ndarray]
    mean: Estimate
    median: Estimate
    iqm: Estimate
    # The probability that a run of this group beats one of the first group.
    improvement: Estimate | None

    @property
    def runs(self) -> int:
        return sum(map(len, self.samples))

    @property
    def has_enough_runs(self) -> bool:
        return min(map(len, self.samples)) >= RUNS_FOR_AN_INTERVAL


@dataclass
class Table:
    # None for the table across envs.
    task: Task | None
    lines: list[Line]

    @property
    def title(self) -> str:
        return self.task.label if self.task else ACROSS


@dataclass
class Summary:
    metric: str
    tables: list[Table]
    warnings: list[str]

    @property
    def tasks(self) -> list[Task]:
        return [table.task for table in self.tables if table.task]

    def rows(self) -> list[list[object]]:
        """Under `COLUMNS`."""
        rows: list[list[object]] = []
        for table in self.tables:
            env = table.task.name if table.task else ACROSS
            for line in table.lines:
                numbers = *line.mean, *line.median, *line.iqm, *(line.improvement or Estimate(np.nan))
                rows.append([env, line.group, line.runs, *numbers, line.label, line.has_enough_runs])
        return rows


def summarise(tasks: list[Task], metric: str) -> Summary:
    # For each task, the scores of each variant.
    scores = [
        {in_full(group.variant): np.array([run.score(metric) for run in group.records]) for group in task.groups}
        for task in tasks
    ]
    tables = []
    for task, by_variant in zip(tasks, scores, strict=True):
        names = [(in_full(group.settings), group.label) for group in task.groups]
        tables.append(Table(task, _lines(names, [[sample] for sample in by_variant.values()])))
    warnings = _warnings(tasks)

    if mixed := [printable(env) for env, count in Counter(task.env for task in tasks).items() if count > 1]:
        warnings.append(f"Runs on {', '.join(mixed)} were scored on different tasks, so those are kept apart.")
    elif len(tasks) > 1:
        variants = {in_full(group.variant): group.variant for task in tasks for group in task.groups}
        labels = dict(zip(variants, short_labels(list(variants.values())), strict=True))
        shared = [name for name in variants if all(name in by_variant for by_variant in scores)]
        if shared:
            samples = [[_normalised(name, by_variant) for by_variant in scores] for name in shared]
            tables.append(Table(None, _lines([(name, labels[name]) for name in shared], samples)))
        if left_out := [label for name, label in labels.items() if name not in shared]:
            which = "; ".join(left_out) if len(left_out) <= _MAX_NAMED else counted(len(left_out), "group")
            warnings.append(f"Not run on every env, so left out across envs: {which}")
    return Summary(metric, tables, warnings)


def _normalised(variant: str, scores: dict[str, np.ndarray]) -> np.ndarray:
    """A variant's scores on one env, where 0 is that env's lowest score here and 1 its highest."""
    pooled = np.concatenate(list(scores.values()))
    return (scores[variant] - pooled.min()) / (np.ptp(pooled) or 1)


def _lines(names: list[tuple[str, str]], samples_by_group: list[list[np.ndarray]]) -> list[Line]:
    """`names` holds each group's settings and label. The first group is the reference."""
    reference = samples_by_group[0]
    return [
        Line(
            group=group,
            label=label,
            samples=samples,
            mean=estimates.mean(samples),
            median=estimates.median(samples),
            iqm=estimates.interquartile_mean(samples),
            improvement=None if samples is reference else estimates.chance_of_beating(samples, reference),
        )
        for (group, label), samples in zip(names, samples_by_group, strict=True)
    ]


def _warnings(tasks: list[Task]) -> list[str]:
    warnings = []
    if small := sum(len(group.records) < RUNS_FOR_AN_INTERVAL for task in tasks for group in task.groups):
        warnings.append(
            f"Under {RUNS_FOR_AN_INTERVAL} seeds in {counted(small, 'group')}: too few to tell a difference from "
            "chance, so each run is shown in place of an interval."
        )
    if unfinished := sum(not record.is_finished for task in tasks for record in task.records):
        warnings.append(f"Unfinished, and counted at the latest score: {counted(unfinished, 'run')}.")
    return warnings
