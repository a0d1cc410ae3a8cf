"""When the search must end, so that the whole study fits in its `time`."""

import math
import time
from statistics import median

from optuna.trial import FrozenTrial

from rlcli.base.console import duration, note
from rlcli.tuning import stages
from rlcli.tuning.plan import worker_count
from rlcli.tuning.study import BASELINE, Study, completed, size_of

# For the workers to end, and for the plots and the tracker.
_CLOSING_SECONDS = 15
# What each run takes beyond its own clock, to be set up and tracked.
_SECONDS_BETWEEN_RUNS = 0.4
_MARGIN = 1.15
_WITH_MORE_EPISODES = 1.05
# However long the later stages are, the search gets this part of the time.
_LEAST_SEARCH = 0.35


def closing_seconds(study: Study) -> float:
    return min(_CLOSING_SECONDS, 0.25 * (study.spec.tune.time or math.inf))


def close_search_if_due(study: Study, deadline: float) -> None:
    """`deadline` is the `time.time()` at which the study's time runs out."""
    limit = study.spec.tune.time
    if not limit or not study.spec.times_all_stages or not study.trials() or study.is_closed():
        return
    left, needed = deadline - time.time(), _seconds_for_later_stages(study)
    if left > min(needed, (1 - _LEAST_SEARCH) * limit):
        return
    study.close_search()
    if needed > 1.25 * max(left, 0) + _CLOSING_SECONDS and not study.spec.is_auto:
        note(
            f"Warning: confirmation and the test will take about {duration(needed)}, and so pass time={limit:g}. "
            "Fewer steps or fewer seeds would fit."
        )


def _seconds_for_later_stages(study: Study) -> float:
    """By the clock of the trials so far. It includes those that are still running."""
    tune = study.spec.tune
    timed = completed(study.trials())
    if not timed:
        return 0
    usual = median(trial.user_attrs["run_seconds"] for trial in timed)
    baseline = _later_run(timed[0]) if timed[0].number == BASELINE else usual
    rivals = [_later_run(trial) for trial in stages.finalists(study)] or [baseline]
    confirmation = sum(rivals) * tune.confirm_seeds if tune.finalists > 1 else 0
    test = (max(rivals) + baseline) * tune.holdout_seeds + 2 * study.spec.long_run_cost
    if stages.episodes_in(study, "holdout") > study.spec.baseline["eval"]["episodes"]:
        confirmation, test = confirmation * _WITH_MORE_EPISODES, test * _WITH_MORE_EPISODES
    # Each of the three stages ends with some workers waiting for the last run.
    waiting = 1.5 * usual + max(rivals) / 2 + max(baseline, *rivals) / 2
    return _MARGIN * ((confirmation + test) / worker_count(tune) + waiting) + closing_seconds(study)


def _later_run(trial: FrozenTrial) -> float:
    size = size_of(trial)
    growth = size["later_steps"] / size["steps"] if size else 1
    return float(trial.user_attrs["run_seconds"]) * growth + _SECONDS_BETWEEN_RUNS
