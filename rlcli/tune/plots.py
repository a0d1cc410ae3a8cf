"""A study's figures."""

import contextlib
import warnings
from typing import Any

import numpy as np
import optuna
from optuna.trial import TrialState

from rlcli.report.plots import new_axes, save
from rlcli.tune.study import Study


def draw(study: Study, result: dict[str, Any]) -> None:
    baseline = study.brief.baseline
    subject = f"{baseline['algo']['name']} on {baseline['env']['name']}"
    label = baseline["eval"]["metric"] + " (mean over training)" * (study.brief.tune.objective == "auc")
    _history(study, new_axes(f"Search: {subject}", "trial", label))
    _importance(study, new_axes(f"What mattered: {subject}", "importance", ""))
    _held_out(study, result, new_axes(f"Held-out seeds: {subject} (p = {result['p_value']:.2g})", "", label))


def _history(study: Study, axes: Any) -> None:
    trials = list(enumerate(study.trials()))
    for state, style in ((TrialState.COMPLETE, "o"), (TrialState.PRUNED, "x")):
        if points := [
            (place, trial.value) for place, trial in trials if trial.state == state and trial.value is not None
        ]:
            places, values = zip(*points, strict=True)
            axes.plot(places, values, style, label=state.name.lower())
            if state == TrialState.COMPLETE:
                axes.step(places, np.maximum.accumulate(values), where="post", label="best so far")
    if trials[0][1].value is not None:
        axes.axhline(trials[0][1].value, color="grey", linestyle=":", label="baseline")
    axes.xaxis.get_major_locator().set_params(integer=True)
    axes.legend(frameon=False)
    save(axes, study.folder / "history.png")


def _importance(study: Study, axes: Any) -> None:
    shares: dict[str, float] = {}
    # The baseline may lie outside the space, and Optuna can't rank a handful of trials or ones that all tie.
    with contextlib.suppress(ValueError, RuntimeError, ZeroDivisionError), warnings.catch_warnings(action="ignore"):
        searched = optuna.create_study(direction="maximize")
        searched.add_trials(trial for trial in study.trials()[1:] if trial.state == TrialState.COMPLETE)
        shares = optuna.importance.get_param_importances(searched) if len(searched.trials) > 2 else {}
    axes.barh(list(shares)[::-1], list(shares.values())[::-1])
    if not shares:
        axes.text(0.5, 0.5, "too few complete trials to tell", ha="center", transform=axes.transAxes)
    save(axes, study.folder / "importance.png")


def _held_out(study: Study, result: dict[str, Any], axes: Any) -> None:
    sides = result["baseline"], result["tuned"]
    axes.plot([0, 1], [side["returns"] for side in sides], "o-", color="grey", alpha=0.5, linewidth=0.7, markersize=4)
    for place, side in zip((-0.12, 1.12), sides, strict=True):
        margin = side["interval"][1] - side["mean"] if side["interval"] else 0
        axes.errorbar(place, side["mean"], margin, fmt="s", capsize=5)
    axes.set_xticks([0, 1], ["baseline", "tuned"])
    axes.set_xlim(-0.5, 1.5)
    axes.set_xlabel("a line for each seed; squares are means with 95% intervals")
    save(axes, study.folder / "held_out.png")
