"""A study's figures."""

import contextlib
import warnings
from typing import TYPE_CHECKING

import numpy as np
import optuna
from optuna.trial import FrozenTrial, TrialState

from rlcli.report.plots import new_axes, save
from rlcli.tuning.result import StudyResult
from rlcli.tuning.study import Study

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def draw(study: Study, result: StudyResult) -> None:
    baseline = study.spec.baseline
    subject = f"{baseline['algo']['name']} on {baseline['env']['name']}"
    score_label = baseline["eval"]["metric"]
    if study.spec.tune.objective == "auc":
        score_label += " (mean over training)"

    axes = new_axes(f"Search: {subject}", "trial", score_label)
    _draw_history(axes, study.trials())
    save(axes, study.folder / "history.png")

    axes = new_axes(f"What mattered: {subject}", "importance", "")
    _draw_importances(axes, _importances(study.trials()))
    save(axes, study.folder / "importance.png")

    axes = new_axes(f"Held-out seeds: {subject} (p = {result['p_value']:.2g})", "", score_label)
    _draw_held_out(axes, result)
    save(axes, study.folder / "held_out.png")


def _draw_history(axes: "Axes", trials: list[FrozenTrial]) -> None:
    for state, style in ((TrialState.COMPLETE, "o"), (TrialState.PRUNED, "x")):
        indices, scores = [], []
        for index, trial in enumerate(trials):
            if trial.state == state and trial.value is not None:
                indices.append(index)
                scores.append(trial.value)
        if not scores:
            continue
        axes.plot(indices, scores, style, label=state.name.lower())
        if state == TrialState.COMPLETE:
            axes.step(indices, np.maximum.accumulate(scores), where="post", label="best so far")
    baseline_score = trials[0].value
    if baseline_score is not None:
        axes.axhline(baseline_score, color="grey", linestyle=":", label="baseline")
    axes.locator_params(axis="x", integer=True)
    axes.legend(frameon=False)


def _importances(trials: list[FrozenTrial]) -> dict[str, float]:
    """By key, most important first. It is empty where Optuna can't rank them: a handful of trials, or all tied."""
    with contextlib.suppress(ValueError, RuntimeError, ZeroDivisionError), warnings.catch_warnings(action="ignore"):
        searched = optuna.create_study(direction="maximize")
        # The baseline is left out, as it may lie outside the space.
        searched.add_trials(trial for trial in trials[1:] if trial.state == TrialState.COMPLETE)
        if len(searched.trials) > 2:
            return optuna.importance.get_param_importances(searched)
    return {}


def _draw_importances(axes: "Axes", importances: dict[str, float]) -> None:
    # Bars are drawn from the bottom up.
    axes.barh(list(reversed(importances)), list(reversed(importances.values())))
    if not importances:
        axes.text(0.5, 0.5, "too few complete trials to tell", ha="center", transform=axes.transAxes)


def _draw_held_out(axes: "Axes", result: StudyResult) -> None:
    baseline, tuned = result["baseline"], result["tuned"]
    axes.plot(
        [0, 1], [baseline["returns"], tuned["returns"]], "o-", color="grey", alpha=0.5, linewidth=0.7, markersize=4
    )
    for x, scores in ((-0.12, baseline), (1.12, tuned)):
        margin = scores["interval"][1] - scores["mean"] if scores["interval"] else 0
        axes.errorbar(x, scores["mean"], margin, fmt="s", capsize=5)
    axes.set_xticks([0, 1], ["baseline", "tuned"])
    axes.set_xlim(-0.5, 1.5)
    axes.set_xlabel("a line for each seed; squares are means with 95% intervals")
