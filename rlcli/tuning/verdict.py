"""Judging a finished study, and publishing its preset if the held-out seeds show a gain."""

import socket
from collections import Counter

from rlcli.base.errors import RunError
from rlcli.base.files import write_atomically, write_json
from rlcli.base.trees import Tree, merge
from rlcli.config.compose import Composer
from rlcli.config.overrides import quoted
from rlcli.report.statistics import gain_p_value
from rlcli.run.agent import with_later_keys
from rlcli.tuning import plots, stages
from rlcli.tuning.result import FORMAT, Redraws, StudyResult
from rlcli.tuning.stages import StageJob
from rlcli.tuning.study import BASELINE, MAX_REDRAWS, REPEATED, Study, cause_of
from rlcli.tuning.training import config_for, folder_of, train_job
from rlcli.zoo import presets


def conclude(study: Study, composer: Composer) -> StudyResult:
    """Judge the study, and write its result, its plots and any preset."""
    result, best_job = judge(study)
    result["redrawn"] = _redraws(study)
    if not (folder_of(study, best_job) / "result.json").is_file():
        # It ran on another host. Its seed repeats it here, for the study's model.
        train_job(study, best_job)
    if result["improved"]:
        winner = next(trial for trial in study.trials() if trial.number == result["best_trial"])
        tree = merge(config_for(study, "holdout", study.point_of(winner)), {"threads": study.spec.threads})
        # An older study lacks the later keys, whose defaults today may differ from what it ran with.
        tree = with_later_keys(tree, tree)
        text = _preset_text(tree, study.spec.baseline, result, composer)
        write_atomically(study.folder / "preset.yaml", text)
        if study.spec.tune.publish:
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


def judge(study: Study) -> tuple[StudyResult, StageJob]:
    """What the held-out runs show, and the run that stands for the study. It writes nothing."""
    spec = study.spec
    trials = study.trials()
    number = stages.winner(study)
    jobs = stages.holdout_jobs(study)
    outcomes = stages.outcomes(study)
    failed = [job for job in jobs if "cause" in outcomes[job.name]]
    winners_runs = [job for job in jobs if job.trial == number and job not in failed]
    if not winners_runs:
        raise RunError(f"The winner failed on every held-out seed. {outcomes[failed[0].name]['cause']}")

    seeds = spec.seeds("holdout", len(trials))
    scores = stages.scores(study, jobs)
    p_value = gain_p_value(scores[number], scores[BASELINE])
    is_improved = p_value <= spec.tune.alpha and len(winners_runs) == len(seeds)
    winner = next(trial for trial in trials if trial.number == number)
    baselines_runs = [job for job in jobs if job.trial == BASELINE and job not in failed]
    # Without a gain the baseline stands, unless it has no finished run at all.
    standing_runs = winners_runs if is_improved or not baselines_runs else baselines_runs
    best_job = max(standing_runs, key=lambda job: outcomes[job.name]["score"])
    result = StudyResult(
        format=FORMAT,
        trials=dict(Counter(trial.state.name for trial in trials)),
        metric=spec.baseline["eval"]["metric"],
        objective=spec.tune.objective,
        best_trial=number,
        best_values=study.space.values(study.point_of(winner)),
        best_run=f"trials/{best_job.name}",
        tuned=presets.scores_by_seed(seeds, scores[number]),
        baseline=presets.scores_by_seed(seeds, scores[BASELINE]),
        tuning_seeds=spec.seeds("search") + spec.seeds("confirm"),
        failed_runs=[job.name for job in failed],
        p_value=p_value,
        alpha=spec.tune.alpha,
        improved=is_improved,
        concluded_on=socket.gethostname(),
        published=None,
        replaced=None,
    )
    return result, best_job


def _redraws(study: Study) -> Redraws:
    causes = [cause_of(trial) for trial in study.redrawn_trials()]
    invalid = [cause for cause in causes if cause != REPEATED]
    ending = None
    if len(study.trials()) < study.spec.tune.trial_budget and study.is_exhausted():
        ending = f"{MAX_REDRAWS} draws in a row were repeated or invalid"
        if study.spec.tune.sampler["kind"] == "grid":
            ending = "the grid has no more points"
    return Redraws(
        repeated=len(causes) - len(invalid),
        invalid=len(invalid),
        last_cause=invalid[-1] if invalid else None,
        ended_early=ending,
    )


def _preset_text(tree: Tree, baseline: Tree, result: StudyResult, composer: Composer) -> str:
    """The preset that gives the winner's config, `tree`, with the study as its evidence."""
    words = [f"algo={quoted(tree['algo']['name'])}", f"env={quoted(tree['env']['name'])}", "zoo=none"]
    defaults = Composer("train", composer.config_dirs)(words)
    previous_path = composer.library.find(f"zoo/{tree['zoo']}")
    previous = composer.library.preset(previous_path) if previous_path else {}
    evidence = presets.evidence_for(tree, result["tuned"], result["objective"]) | {
        "baseline": {"preset": tree["zoo"], **result["baseline"]},
        "p_value": result["p_value"],
        "alpha": result["alpha"],
        "trials": result["trials"],
        "tuning_seeds": result["tuning_seeds"],
    }
    values = presets.preset_values(tree, defaults, previous)
    if tree["eval"]["env"] != baseline["eval"]["env"]:
        # The winner trains on another env than it is scored on, and so must the runs that take its preset.
        values["eval"] = values.get("eval", {}) | {"env": tree["eval"]["env"]}
    return presets.preset_text(values, evidence)
