"""Judging a finished study, by its held-out runs."""

import math
import socket
from collections import Counter
from statistics import fmean

import numpy as np
from optuna.trial import FrozenTrial

from rlcli.base.errors import RunError
from rlcli.report.statistics import gain_p_value
from rlcli.tuning import stages
from rlcli.tuning.result import FORMAT, LongRun, Pace, Redraws, StudyResult, Times
from rlcli.tuning.stages import StageJob
from rlcli.tuning.study import BASELINE, MAX_REDRAWS, REPEATED, Study, cause_of, completed, size_of
from rlcli.zoo import presets

# A winner must reach its target on this share of the held-out seeds.
RELIABLE = 0.8
# In the test, a run that misses the target counts as this many times the dearer rival's cost.
_COST_OF_A_MISS = 2
# Scores are level if they are within this part of the range of all trials, and a ceiling has this many of them.
_LEVEL = 0.05
_TRIALS_AT_A_CEILING = 3


def judge(study: Study) -> tuple[StudyResult, StageJob]:
    """What the held-out runs show, and the run that stands for the study. It writes nothing."""
    spec = study.spec
    trials = study.trials()
    if not any(trial.state.is_finished() for trial in trials):
        raise _out_of_time(study)
    number = stages.winner(study)
    winner = next(trial for trial in trials if trial.number == number)
    jobs = stages.finished_rounds(study, stages.holdout_jobs(study))
    outcomes = stages.outcomes(study)
    failed = [job for job in jobs if "cause" in outcomes[job.name]]
    winners_runs = [job for job in jobs if job.trial == number and job not in failed]
    if jobs and not winners_runs:
        raise RunError(f"The winner failed on every held-out seed. {outcomes[failed[0].name]['cause']}")

    seeds = [job.seed for job in jobs if job.trial == number]
    scores = stages.scores(study, jobs) if jobs else {number: [], BASELINE: []}
    times = None
    if spec.tune.target is not None and jobs:
        times, p_value = _compare_times(study, spec.tune.target, winner, jobs)
        is_sound = times["tuned"]["reached"] >= RELIABLE * len(seeds)
    else:
        p_value, is_sound = gain_p_value(scores[number], scores[BASELINE]), True
    is_improved = p_value <= spec.tune.alpha and is_sound and len(winners_runs) == len(seeds)
    baselines_runs = [job for job in jobs if job.trial == BASELINE and job not in failed]
    # Without a gain the baseline stands, unless it has no finished run at all.
    standing_runs = winners_runs if is_improved or not baselines_runs else baselines_runs
    long_runs = [job for job in stages.long_jobs(study) if "score" in outcomes.get(job.name, {})]
    candidates = long_runs + standing_runs
    best_job = max(candidates, key=lambda job: outcomes[job.name]["score"], default=None) or _best_of_the_search(study)
    result = StudyResult(
        format=FORMAT,
        trials=dict(Counter(trial.state.name for trial in trials)),
        metric=spec.baseline["eval"]["metric"],
        objective=spec.tune.objective,
        best_trial=number,
        best_values=study.space.values(study.point_of(winner, "holdout")),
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
    if best_job in long_runs:
        trial = winner if best_job.trial == number else trials[BASELINE]
        steps, score = study.point_of(trial, "long")["steps"], outcomes[best_job.name]["score"]
        result["long_run"] = LongRun(trial=trial.number, steps=steps, score=score)
    if times:
        result["time"] = times
    if len(seeds) < spec.tune.holdout_seeds:
        result["untested_seeds"] = spec.tune.holdout_seeds - len(seeds)
    if spec.tune.objective == "final" and jobs and (target := _target_at_a_ceiling(study, scores)) is not None:
        result["suggested_target"] = target
    return result, best_job


def _compare_times(study: Study, target: float, winner: FrozenTrial, jobs: list[StageJob]) -> tuple[Times, float]:
    """With the p-value of the winner's being cheaper. Times compare by their ratio, so the test takes logarithms."""
    size, reached, outcomes = size_of(winner), stages.reaching(study, jobs), stages.outcomes(study)
    assert size is not None, "a study with a target sizes every trial"
    costs = {winner.number: size["later_cost"], BASELINE: study.spec.baseline_cost}
    miss = _COST_OF_A_MISS * max(costs.values())

    def merits(number: int) -> list[float]:
        return [-math.log(costs[number] if has_reached else miss) for has_reached in reached[number]]

    def pace(number: int) -> Pace:
        timed = [outcomes[job.name] for job in jobs if job.trial == number and "seconds" in outcomes[job.name]]
        measured = fmean(outcome["seconds"] for outcome in timed) if timed else None
        return Pace(reached=int(sum(reached[number])), cost=costs[number], seconds=measured)

    saving = 1 - costs[winner.number] / costs[BASELINE]
    times = Times(target=target, tuned=pace(winner.number), baseline=pace(BASELINE), saving=saving)
    return times, gain_p_value(merits(winner.number), merits(BASELINE))


def _out_of_time(study: Study) -> RunError:
    # The runs were sized for the first budget, and would stay that short.
    advice = "Give more, and a new out." if study.spec.is_shortened else "The same command with more continues."
    return RunError(f"No run finished within time={study.spec.tune.time:g}. {advice}")


def _best_of_the_search(study: Study) -> StageJob:
    """For a study whose time ran out before its test."""
    complete = completed(study.trials())
    if not complete:
        raise _out_of_time(study)
    best = max(complete, key=lambda trial: trial.value or 0)
    return StageJob("search", best.number, study.spec.seeds("search")[0])


def _target_at_a_ceiling(study: Study, scores: dict[int, list[float]]) -> float | None:
    """A score that the baseline reaches, if it is level with the best trials, and those with each other."""
    trials = study.trials()
    searched = sorted(trial.value or 0 for trial in completed(trials))
    if len(searched) < 2 * _TRIALS_AT_A_CEILING:
        return None
    worst = min([searched[0], *(score for trial in trials for score in trial.intermediate_values.values())])
    margin = _LEVEL * (searched[-1] - worst)
    # The held-out episodes aren't the search's, so each stage's scores are compared among themselves.
    is_level = searched[-1] - searched[-_TRIALS_AT_A_CEILING] <= margin
    has_no_room = max(map(fmean, scores.values())) - fmean(scores[BASELINE]) <= margin
    own = trials[BASELINE].value
    if not (margin and is_level and has_no_room and own is not None and searched[-1] - own <= margin):
        return None
    return float(f"{np.quantile(scores[BASELINE], 1 - RELIABLE) - margin:.3g}")


def redraws(study: Study) -> Redraws:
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
