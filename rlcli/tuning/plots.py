"""A study's figures."""

import contextlib
import warnings
from typing import TYPE_CHECKING

import numpy as np
import optuna
from optuna.trial import FrozenTrial, TrialState

from rlcli.report.plots import new_axes, save
from rlcli.tuning.result import StudyResult
from rlcli.tuning.study import BASELINE, Study, completed, score_in_search, size_of

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def draw(study: Study, result: StudyResult) -> None:
    baseline = study.spec.baseline
    subject = f"{', '.join(study.spec.algorithms)} on {baseline['env']['name']}"
    score_label = baseline["eval"]["metric"]
    if study.spec.tune.objective == "auc":
        score_label += " (mean over training)"

    axes = new_axes(f"Search: {subject}", "trial", score_label)
    _draw_history(axes, study.trials())
    save(axes, study.folder / "history.png")

    axes = new_axes(f"What mattered: {subject}", "importance", "")
    _draw_importances(axes, _importances(study.trials()))
    save(axes, study.folder / "importance.png")

    if study.spec.rates:
        label = f"{score_label} (lowest of the last evaluations)" if study.spec.tune.target is not None else score_label
        axes = new_axes(f"Score against cost: {subject}", "estimated seconds of training", label)
        _draw_front(axes, study, result)
        save(axes, study.folder / "front.png")

    if result["tuned"]["seeds"]:
        axes = new_axes(f"Held-out seeds: {subject} (p = {result['p_value']:.2g})", "", score_label)
        _draw_held_out(axes, result)
        save(axes, study.folder / "held_out.png")


def _draw_front(axes: "Axes", study: Study, result: StudyResult) -> None:
    """Every complete trial, and a line through those that nothing cheaper beats."""
    from matplotlib.ticker import LogLocator

    complete = completed(study.trials())
    points = {trial.number: (size["cost"], trial.user_attrs["score"]) for trial in complete if (size := size_of(trial))}
    for algo in study.spec.algorithms:
        own = [points[trial.number] for trial in complete if trial.params.get("algo", algo) == algo]
        axes.plot([cost for cost, _ in own], [score for _, score in own], "o", markersize=4, label=algo)
    costs, scores = zip(*sorted(points.values()), strict=True)
    best = np.maximum.accumulate(scores[: np.argmax(scores) + 1])
    axes.step(costs[: len(best)], best, where="post", color="black", linewidth=1, label="front")
    rival = "winner" if result["improved"] else "best rival"
    for name, number, marker in (("baseline", BASELINE, "s"), (rival, result["best_trial"], "*")):
        if number in points and (name == "baseline" or number != BASELINE):
            axes.plot(*points[number], marker, color="crimson", fillstyle="none", markersize=13, label=name)
    if study.spec.tune.target is not None:
        axes.axhline(study.spec.tune.target, color="grey", linestyle=":", label="target")
    axes.set_xscale("log")
    axes.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
    axes.xaxis.set_major_formatter("{x:g}")
    axes.xaxis.set_minor_formatter("")
    axes.legend(frameon=False)


def _draw_history(axes: "Axes", trials: list[FrozenTrial]) -> None:
    for state, style in ((TrialState.COMPLETE, "o"), (TrialState.PRUNED, "x")):
        indices, scores = [], []
        for index, trial in enumerate(trials):
            if trial.state == state and (score := score_in_search(trial)) is not None:
                indices.append(index)
                scores.append(score)
        if not scores:
            continue
        axes.plot(indices, scores, style, label=state.name.lower())
        if state == TrialState.COMPLETE:
            axes.step(indices, np.maximum.accumulate(scores), where="post", label="best so far")
    baseline_score = score_in_search(trials[0])
    if baseline_score is not None:
        axes.axhline(baseline_score, color="grey", linestyle=":", label="baseline")
    axes.locator_params(axis="x", integer=True)
    axes.legend(frameon=False)


def _importances(trials: list[FrozenTrial]) -> dict[str, float]:
    """By key, most important first. It is empty where Optuna can't rank them: a handful of trials, or all tied."""
    with contextlib.suppress(ValueError, RuntimeError, ZeroDivisionError), warnings.catch_warnings(action="ignore"):
        searched = optuna.create_study(direction="maximize")
        # The baseline is left out, as it may lie outside the space.
        searched.add_trials(completed(trials[1:]))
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
