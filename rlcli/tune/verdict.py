"""A finished study's result, and the preset that it publishes if the held-out seeds show a gain."""

import socket
from collections import Counter
from typing import Any

from rlcli.base.errors import RunError
from rlcli.base.files import shell_path, write_atomically, write_json
from rlcli.base.trees import merge
from rlcli.config.compose import Composer
from rlcli.config.overrides import quoted
from rlcli.report.statistics import gain_p_value
from rlcli.tune import plots, stages
from rlcli.tune.board import shown
from rlcli.tune.config import FORMAT
from rlcli.tune.study import Study
from rlcli.tune.worker import Worker
from rlcli.zoo import presets


def conclude(study: Study, composer: Composer) -> dict[str, Any]:
    brief, trials, number = study.brief, study.trials(), stages.winner(study)
    jobs, recorded = stages.holdout_jobs(study), study.optuna.user_attrs
    failures = [job for job in jobs if "cause" in recorded[job.name]]
    own = [job for job in jobs if job.trial == number and job not in failures]
    if not own:
        raise RunError(f"The winner failed on every held-out seed. {recorded[failures[0].name]['cause']}")
    scores, seeds = stages.scores(study, jobs), brief.seeds("holdout", len(trials))
    p_value = gain_p_value(scores[number], scores[0])
    point = study.point_of(next(trial for trial in trials if trial.number == number))
    best = max(own, key=lambda job: recorded[job.name]["score"])
    if not (study.folder / "trials" / best.name / "result.json").is_file():
        # It ran on another host. Its seed repeats it here, for the study's model.
        Worker(study, 0).result_of(best)
    result = {
        "format": FORMAT,
        "trials": dict(Counter(trial.state.name for trial in trials)),
        "metric": brief.baseline["eval"]["metric"],
        "objective": brief.tune.objective,
        "best_trial": number,
        "best_values": study.space.values(point),
        "best_run": f"trials/{best.name}",
        "tuned": presets.scores_by_seed(seeds, scores[number]),
        "baseline": presets.scores_by_seed(seeds, scores[0]),
        "tuning_seeds": brief.seeds("search") + brief.seeds("confirm"),
        "failed_runs": [job.name for job in failures],
        "p_value": p_value,
        "alpha": brief.tune.alpha,
        "improved": p_value <= brief.tune.alpha and len(own) == len(seeds),
        "concluded_on": socket.gethostname(),
        "published": None,
        "replaced": None,
    }
    if result["improved"]:
        result |= _publish(study, merge(study.space.config(point), {"threads": brief.threads}), result, composer)
    plots.draw(study, result)
    write_json(study.folder / "result.json", result)
    return result


def _publish(study: Study, tree: dict[str, Any], result: dict[str, Any], composer: Composer) -> dict[str, Any]:
    names = [f"{group}={quoted(tree[group]['name'])}" for group in ("algo", "env")]
    defaults = Composer("train", composer.config_dirs)([*names, "zoo=none"])
    previous = composer.library.find(f"zoo/{tree['zoo']}")
    evidence = presets.evidence_for(tree, result["tuned"], result["objective"])
    evidence |= {"baseline": {"preset": tree["zoo"], **result["baseline"]}}
    evidence |= {key: result[key] for key in ("p_value", "alpha", "trials", "tuning_seeds")}
    text = presets.preset_text(
        presets.preset_values(tree, defaults, composer.library.preset(previous) if previous else {}), evidence
    )
    write_atomically(study.folder / "preset.yaml", text)
    if not study.brief.tune.publish:
        return {}
    backup = presets.publish(presets.preset_path(tree), text)
    return {"published": presets.preset_path(tree).as_posix(), "replaced": backup and backup.as_posix()}


def summary(study: Study, result: dict[str, Any]) -> str:
    def side(name: str) -> str:
        interval = result[name]["interval"]
        return f"  {name:9}{result[name]['mean']:.5g}" + (
            " (95% interval {:.5g} to {:.5g})".format(*interval) if interval else ""
        )

    names = " ".join(f"{group}={study.brief.baseline[group]['name']}" for group in ("algo", "env"))
    counts = ", ".join(f"{count} {state.lower()}" for state, count in result["trials"].items())
    lines = [f"Trials: {counts}. The best is number {result['best_trial']}{':' if result['best_values'] else '.'}"]
    lines += [f"  {key}={shown(value)}" for key, value in result["best_values"].items()]
    lines += [
        f"Its {result['metric']} on {len(result['tuned']['seeds'])} held-out seeds:",
        side("tuned"),
        side("baseline"),
    ]
    lines += [f"Failed, and counted as the lowest score: {', '.join(result['failed_runs'])}"] * bool(
        result["failed_runs"]
    )
    test = f"p = {result['p_value']:.2g}, at an error rate of {result['alpha']:.0%}"
    if not result["improved"]:
        lines.append(f"No improvement was found ({test}), so nothing is published.")
    elif not result["best_run"]:
        lines.append(f"That is an improvement ({test}). Its preset is with the worker on {result['concluded_on']}.")
    elif result["published"]:
        kept = f", and kept the file that it replaces as {result['replaced']}" if result["replaced"] else ""
        lines.append(f"That is an improvement ({test}). Published {result['published']}{kept}.")
    else:
        lines.append(f"That is an improvement ({test}). Its preset is {study.folder / 'preset.yaml'}.")
    if not result["best_run"]:
        return "\n".join(lines)
    lines.append(f"Plots and trials: {study.folder}")
    lines.append(
        f"Next: rlcli train {names}" if result["published"] else f"Next: rlcli enjoy run={shell_path(study.folder)}"
    )
    return "\n".join(lines)
