"""Judging a finished study, and publishing its preset if the held-out seeds show a gain."""

import socket
from collections import Counter

from rlcli.base.errors import RunError
from rlcli.base.files import write_atomically, write_json
from rlcli.base.trees import Tree, merge
from rlcli.config.compose import Composer
from rlcli.config.overrides import quoted
from rlcli.report.statistics import gain_p_value
from rlcli.tune import plots, stages
from rlcli.tune.result import StudyResult
from rlcli.tune.spec import FORMAT
from rlcli.tune.stages import StageJob
from rlcli.tune.study import BASELINE, Study
from rlcli.tune.training import train_job
from rlcli.zoo import presets


def conclude(study: Study, composer: Composer) -> StudyResult:
    """Judge the study, and write its result, its plots and any preset."""
    result, best_job = judge(study)
    if not (study.folder / "trials" / best_job.name / "result.json").is_file():
        # It ran on another host. Its seed repeats it here, for the study's model.
        train_job(study, best_job)
    if result["improved"]:
        winner = next(trial for trial in study.trials() if trial.number == result["best_trial"])
        tree = merge(study.space.config(study.point_of(winner)), {"threads": study.spec.threads})
        text = _preset_text(tree, result, composer)
        write_atomically(study.folder / "preset.yaml", text)
        if study.spec.tune.publish:
            path = presets.preset_path(tree)
            backup = presets.publish(path, text)
            result["published"] = path.as_posix()
            result["replaced"] = backup.as_posix() if backup else None
    plots.draw(study, result)
    write_json(study.folder / "result.json", result)
    return result


def judge(study: Study) -> tuple[StudyResult, StageJob]:
    """What the held-out runs show, and the winner's best run among them. It writes nothing."""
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
    has_winner_failed = len(winners_runs) < len(seeds)
    winner = next(trial for trial in trials if trial.number == number)
    best_job = max(winners_runs, key=lambda job: outcomes[job.name]["score"])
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
        improved=p_value <= spec.tune.alpha and not has_winner_failed,
        concluded_on=socket.gethostname(),
        published=None,
        replaced=None,
    )
    return result, best_job


def _preset_text(tree: Tree, result: StudyResult, composer: Composer) -> str:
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
    return presets.preset_text(presets.preset_values(tree, defaults, previous), evidence)
