"""A finished study's result: what `result.json` holds, and the same in words."""

from pathlib import Path
from typing import TypedDict

from rlcli.base.files import shell_path
from rlcli.base.trees import Tree


class StudyResult(TypedDict):
    format: int
    # How many ended in each of Optuna's states.
    trials: dict[str, int]
    metric: str
    objective: str
    best_trial: int
    best_values: Tree
    # The winner's best held-out run, within the study's folder. None on a host that didn't conclude the study.
    best_run: str | None
    # The held-out scores of the winner and the baseline, as `presets.scores_by_seed` gives them.
    tuned: Tree
    baseline: Tree
    tuning_seeds: list[int]
    failed_runs: list[str]
    p_value: float
    alpha: float
    improved: bool
    concluded_on: str
    # Where the preset was written, and where the file that it replaced was kept.
    published: str | None
    replaced: str | None


def format_value(value: object) -> str:
    return f"{value:.4g}" if isinstance(value, float) else str(value)


def summary(result: StudyResult, baseline: Tree, folder: Path) -> str:
    """`baseline` is the config that the study began from, and `folder` is the study's."""
    counts = ", ".join(f"{count} {state.lower()}" for state, count in result["trials"].items())
    ending = ":" if result["best_values"] else "."
    lines = [
        f"Trials: {counts}. The best is number {result['best_trial']}{ending}",
        *(f"  {key}={format_value(value)}" for key, value in result["best_values"].items()),
        f"Its {result['metric']} on {len(result['tuned']['seeds'])} held-out seeds:",
        _score_line("tuned", result["tuned"]),
        _score_line("baseline", result["baseline"]),
    ]
    if result["failed_runs"]:
        lines.append(f"Failed, and counted as the lowest score: {', '.join(result['failed_runs'])}")
    lines.append(_verdict_line(result, folder))
    if result["best_run"]:
        lines.append(f"Plots and trials: {folder}")
        if result["published"]:
            lines.append(f"Next: rlcli train algo={baseline['algo']['name']} env={baseline['env']['name']}")
        else:
            lines.append(f"Next: rlcli enjoy run={shell_path(folder)}")
    return "\n".join(lines)


def _score_line(name: str, scores: Tree) -> str:
    line = f"  {name:9}{scores['mean']:.5g}"
    if scores["interval"]:
        low, high = scores["interval"]
        line += f" (95% interval {low:.5g} to {high:.5g})"
    return line


def _verdict_line(result: StudyResult, folder: Path) -> str:
    test = f"p = {result['p_value']:.2g}, at an error rate of {result['alpha']:.0%}"
    if not result["improved"]:
        return f"No improvement was found ({test}), so nothing is published."
    finding = f"That is an improvement ({test})."
    if not result["best_run"]:
        return f"{finding} Its preset is with the worker on {result['concluded_on']}."
    if not result["published"]:
        return f"{finding} Its preset is {folder / 'preset.yaml'}."
    if result["replaced"]:
        return f"{finding} Published {result['published']}, and kept the file that it replaces as {result['replaced']}."
    return f"{finding} Published {result['published']}."
