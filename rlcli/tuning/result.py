"""A finished study's result: what `result.json` holds, and the same in words."""

from pathlib import Path
from typing import NotRequired, TypedDict

from rlcli.base import in_memory
from rlcli.base.console import counted, duration, plain
from rlcli.base.files import shell_path
from rlcli.base.trees import Tree
from rlcli.report.statistics import seeds_to_show_a_gain
from rlcli.tuning.study import BASELINE

FORMAT = 1


class Redraws(TypedDict):
    """The points that were drawn again, outside the budget."""

    repeated: int
    invalid: int
    # What was wrong with the last invalid one.
    last_cause: str | None
    # Why the search ended before its budget did.
    ended_early: str | None


class Pace(TypedDict):
    """One config on the held-out seeds of a study with a target."""

    # The seeds on which it reached the target and stayed there.
    reached: int
    # The seconds that a run's training takes: as estimated, and as measured on average.
    cost: float
    seconds: float | None


class Times(TypedDict):
    target: float
    tuned: Pace
    baseline: Pace
    # The part of the baseline's cost.
    saving: float


class LongRun(TypedDict):
    """The study's `best_run`, where that is one of the long runs. Its score chose it."""

    trial: int
    steps: int
    score: float


class StudyResult(TypedDict):
    format: int
    # How many ended in each of Optuna's states.
    trials: dict[str, int]
    metric: str
    objective: str
    best_trial: int
    best_values: Tree
    # The best held-out run of the winner, or of the baseline if there was no gain, within the study's folder.
    # None on a host that didn't conclude the study.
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
    redrawn: NotRequired[Redraws]
    time: NotRequired[Times]
    long_run: NotRequired[LongRun]
    # The held-out seeds for which the time ran out.
    untested_seeds: NotRequired[int]
    # For `objective=time`, where the baseline seems to be at the task's ceiling.
    suggested_target: NotRequired[float]


def format_value(value: object) -> str:
    return f"{value:.4g}" if isinstance(value, float) else str(value)


def seconds(amount: float) -> str:
    return f"{amount:.2g} s" if amount < 10 else duration(amount)


def summary(result: StudyResult, baseline: Tree, folder: Path) -> str:
    """`baseline` is the config that the study began from, and `folder` is the study's."""
    counts = ", ".join(f"{count} {state.lower()}" for state, count in result["trials"].items())
    lines = _redraw_lines(result["redrawn"]) if "redrawn" in result else []
    has_rival = result["best_trial"] != BASELINE
    if has_rival:
        title = "The best" if result["improved"] else "The baseline's best rival"
        lines.append(f"Trials: {counts}. {title} is number {result['best_trial']}:")
        lines += [f"  {key}={format_value(value)}" for key, value in result["best_values"].items()]
    else:
        failing = "reached the target" if result["objective"] == "time" else "finished"
        lines.append(f"Trials: {counts}. No rival {failing}, so the baseline stands alone.")
    if not result["tuned"]["seeds"]:
        lines.append("The time ran out before the held-out test, so nothing is proven or published.")
        if result["best_run"]:
            lines.append(_policy_line(result, baseline, folder))
        return "\n".join(lines)
    episodes = ", but on the search's own episodes, those of eval.cases" if baseline["eval"].get("cases") else ""
    lines.append(f"Its {result['metric']} on {counted(len(result['tuned']['seeds']), 'held-out seed')}{episodes}:")
    if has_rival:
        lines.append(_score_line("tuned", result["tuned"]))
    lines.append(_score_line("baseline", result["baseline"]))
    if "time" in result:
        lines += _time_lines(result["time"], len(result["tuned"]["seeds"]), has_rival)
    if "untested_seeds" in result:
        lines.append(f"The time ran out before {counted(result['untested_seeds'], 'more seed')}.")
    if result["failed_runs"]:
        lines.append(f"Failed, and counted as the lowest score: {', '.join(result['failed_runs'])}")
    lines.append(_verdict_line(result, folder))
    if "suggested_target" in result:
        lines.append(
            "The baseline is level with the best trials, so it seems to be at this task's ceiling. "
            f"To get there sooner, tune with objective=time target={result['suggested_target']:g}"
        )
    if result["best_run"]:
        lines.append(f"Plots and trials: {folder}")
        algo, env = result["best_values"].get("algo", baseline["algo"]["name"]), baseline["env"]["name"]
        if "long_run" in result:
            lines.append(_policy_line(result, baseline, folder))
        elif result["published"] and in_memory.is_name(env):
            lines.append(f"Next: rlcli.train(algo={algo!r}, env=...), with the same {in_memory.own_name(env)}")
        elif result["published"]:
            lines.append(f"Next: rlcli train algo={algo} env={env}")
        elif result["improved"]:
            lines.append(f"Next: {_evaluation(folder, baseline)}")
        elif result["best_run"].startswith(f"trials/holdout-{BASELINE}-"):
            lines.append(f"Keep the baseline. Its best run: {_evaluation(folder / result['best_run'], baseline)}")
    return "\n".join(lines)


def _policy_line(result: StudyResult, baseline: Tree, folder: Path) -> str:
    origin = "the search's best run"
    if run := result.get("long_run"):
        config = "the baseline" if run["trial"] == BASELINE else f"trial {run['trial']}"
        origin = f"{config} after {run['steps']:,} steps, which scored {plain(run['score'], 4)}"
    return f"The policy to use is {origin}: {_evaluation(folder, baseline)}"


def _evaluation(run: Path, baseline: Tree) -> str:
    """A command would lack the objects that only this process has."""
    return (
        f"rlcli.evaluate({run.as_posix()!r})" if in_memory.names_in(baseline) else f"rlcli eval run={shell_path(run)}"
    )


def _redraw_lines(redrawn: Redraws) -> list[str]:
    lines = []
    if redrawn["invalid"]:
        lines.append(f"Drawn again: {counted(redrawn['invalid'], 'invalid point')}. The last: {redrawn['last_cause']}")
    if redrawn["ended_early"]:
        lines.append(f"The search ended before its budget did, as {redrawn['ended_early']}.")
    return lines


def _score_line(name: str, scores: Tree) -> str:
    line = f"  {name:9}{plain(scores['mean'], 5)}"
    if scores["interval"]:
        low, high = scores["interval"]
        line += f" (95% interval {plain(low, 5)} to {plain(high, 5)})"
    return line


def _time_lines(times: Times, seeds: int, has_rival: bool) -> list[str]:
    lines = [f"Reaching {plain(times['target'])} and staying there:"]
    paces = {"tuned": times["tuned"], "baseline": times["baseline"]} if has_rival else {"baseline": times["baseline"]}
    for name, pace in paces.items():
        measured = f" ({seconds(pace['seconds'])} measured)" if pace["seconds"] else ""
        lines.append(f"  {name:9}{pace['reached']} of {seeds} seeds, in {seconds(pace['cost'])} of training{measured}")
    if has_rival and times["saving"] > 0:
        lines.append(f"  saving   {times['saving']:.0%}")
    return lines


def _verdict_line(result: StudyResult, folder: Path) -> str:
    test = f"p = {result['p_value']:.2g}, at an error rate of {result['alpha'] * 100:g}%"
    if not result["improved"] and result["p_value"] <= result["alpha"]:
        return "The best rival fails or falls short on too many seeds, so nothing is published."
    if "untested_seeds" in result and len(result["tuned"]["seeds"]) < seeds_to_show_a_gain(result["alpha"]):
        return "Those are too few seeds to prove a gain, so nothing is published. A larger time would settle it."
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
