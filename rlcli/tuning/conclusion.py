"""What a judged study leaves: its result, its plots, and a preset if the held-out seeds show a gain."""

from rlcli.base.files import write_atomically, write_json
from rlcli.base.trees import Tree, merge
from rlcli.config.compose import Composer
from rlcli.config.overrides import quoted
from rlcli.run.agent import with_later_keys
from rlcli.tuning import plots, stages
from rlcli.tuning.result import StudyResult
from rlcli.tuning.study import Study
from rlcli.tuning.training import config_for, folder_of, train_job
from rlcli.tuning.verdict import judge, redraws
from rlcli.zoo import presets


def conclude(study: Study, composer: Composer) -> StudyResult:
    result, best_job = judge(study)
    result["redrawn"] = redraws(study)
    if not (folder_of(study, best_job) / "result.json").is_file():
        # It ran on another host. Its seed repeats it here, for the study's model.
        train_job(study, best_job)
    if result["improved"]:
        winner = next(trial for trial in study.trials() if trial.number == result["best_trial"])
        tree = merge(config_for(study, "holdout", study.point_of(winner, "holdout")), {"threads": study.spec.threads})
        # An older study lacks the later keys, whose defaults today may differ from what it ran with.
        tree = with_later_keys(tree, tree)
        text = _preset_text(study, tree, result, composer)
        write_atomically(study.folder / "preset.yaml", text)
        if study.spec.tune.publish and not _would_hide_an_unbeaten_preset(study, tree):
            path = presets.preset_path(tree)
            backup = presets.publish(path, text)
            result["published"] = path.as_posix()
            result["replaced"] = backup.as_posix() if backup else None
    elif (study.folder / "preset.yaml").is_file():
        # It is from before the study grew, and this result doesn't bear it out.
        (study.folder / "preset.yaml").replace(study.folder / "preset.yaml.bak")
    plots.draw(study, result)
    write_json(study.folder / "result.json", result)
    return result


def _would_hide_an_unbeaten_preset(study: Study, tree: Tree) -> bool:
    """With `algo=auto`, the baseline may be another algorithm, or have had fewer steps than its preset gives."""
    has_met_it = tree["algo"]["name"] == study.spec.algorithms[0] and not study.spec.is_shortened
    return tree["zoo"] != "none" and not has_met_it


def _preset_text(study: Study, tree: Tree, result: StudyResult, composer: Composer) -> str:
    """The preset that gives the winner's config, `tree`, with the study as its evidence."""
    baseline = study.spec.baseline
    words = [f"algo={quoted(tree['algo']['name'])}", f"env={quoted(tree['env']['name'])}", "zoo=none"]
    defaults = Composer("train", composer.config_dirs)(words)
    previous_path = composer.library.find(f"zoo/{tree['zoo']}")
    previous = composer.library.preset(previous_path) if previous_path else {}
    outcomes = stages.outcomes(study)
    runs = [outcomes.get(job.name, {}) for job in stages.holdout_jobs(study) if job.trial == result["best_trial"]]
    seconds = [run["seconds"] for run in runs if "seconds" in run]
    rival = {"algo": baseline["algo"]["name"], "preset": baseline["zoo"], "steps": int(float(baseline["steps"]))}
    evidence = presets.evidence_for(tree, result["tuned"], result["objective"], seconds, previous_path) | {
        "baseline": rival | result["baseline"],
        "p_value": result["p_value"],
        "alpha": result["alpha"],
        "trials": result["trials"],
        "tuning_seeds": result["tuning_seeds"],
    }
    if "time" in result:
        evidence["time"] = result["time"]
    values = presets.preset_values(tree, defaults, previous)
    if tree["engine"] == "fastest":
        values["engine"] = "fastest"
    if tree["eval"]["env"] != baseline["eval"]["env"]:
        # The winner trains on another env than it is scored on, and so must the runs that take its preset.
        values["eval"] = values.get("eval", {}) | {"env": tree["eval"]["env"]}
    return presets.preset_text(values, evidence)
