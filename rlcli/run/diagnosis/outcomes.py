"""Rules about the scores: whether the run went badly at all, and in what way."""

import numpy as np

from rlcli.base.console import plain
from rlcli.base.trees import Tree, flatten, is_under
from rlcli.run.diagnosis.finding import Finding, longer, smaller_steps
from rlcli.run.diagnosis.record import Record, Score

# A fall or a gap counts if it takes this share of what was gained, and this many standard errors.
_LOST_SHARE, _LOST_ERRORS = 0.5, 3
# A run is still improving if its last 30% brought this share of all that it gained. A straight line brings 30%.
_LATE_SHARE = 0.25
_SHORT_RUN = 50_000
# The keys of `eval.env` that make it another task.
_TASK_KEYS = "id", "kwargs", "reset_options"


def no_better_than_random(record: Record) -> Finding | None:
    final, late = record.final, record.training(0.8)
    if record.random and final:
        final, random = record.rematch or (final, record.random)
        # Ten noisy episodes may fail to show a gain that the many of training do show.
        is_shown_in_training = late and record.is_scored_alike and late.beats(random)
        if final.beats(random) or (is_shown_in_training and final.mean > random.mean):
            return None
        evidence = f"The policy returns {final}, and a random one {random}."
        evidence += " The difference is within their noise." if final.mean > random.mean else ""
    elif (result := record.result) and result.get("opponent") == "random":
        if result["wins"] > result["losses"]:
            return None
        evidence = f"Against a random opponent it won {result['wins']} games and lost {result['losses']}."
    else:
        own, start = final if record.is_scored_alike else late, record.untrained
        if not (own and start) or own.beats(start) or (late and late.beats(start) and own.mean > start.mean):
            return None
        evidence = f"The policy returns {own}, against {start} for one that was all but random."
    # A short run that shows no gain at all is far from enough.
    changes = longer(record, 10 if record.config.steps < _SHORT_RUN else 3)
    return Finding("no_better_than_random", "The policy is no better than random", evidence, changes)


def collapse(record: Record) -> Finding | None:
    """By the evaluations, or where there are too few, by each tenth of training."""
    curve, start = record.evaluations, record.baseline
    if len(curve) < 3:
        tenths = [(round(record.steps * (i + 1) / 10), record.training(i / 10, (i + 1) / 10)) for i in range(10)]
        curve, start = [(step, score) for step, score in tenths if score], record.training_baseline
    if len(curve) < 3:
        return None
    (step, peak), last = max(curve, key=lambda point: point[1].mean), curve[-1][1]
    start = start or curve[0][1]
    if not (peak.beats(start, _LOST_ERRORS) and _loses_much(peak, last, start)):
        return None
    evidence = f"The return reached {peak} at step {step:,}, and fell to {last}."
    if curve is record.evaluations:
        evidence += " The best policy is kept in checkpoints/best."
    return Finding("collapse", "The score peaked and then collapsed", evidence, smaller_steps(record))


def _loses_much(high: Score, low: Score, start: Score) -> bool:
    return high.beats(low, _LOST_ERRORS) and high.mean - low.mean > _LOST_SHARE * (high.mean - start.mean)


def training_above_evaluation(record: Record) -> Finding | None:
    final, start, late = record.final, record.training_baseline, record.training(0.9)
    if not (record.is_scored_alike or _training_as_evaluation(record)):
        return None
    if not (final and start and late and late.beats(start, _LOST_ERRORS) and _loses_much(late, final, start)):
        return None
    # The very end of training must be high too, or else the policy has collapsed.
    if not _loses_much(Score(record.values("train/return")[-2:].mean(), 0, ""), final, start):
        return None
    config, evidence = record.config, f"It returns {late}, but {final} in evaluation."
    if (record.latest("eval/length") or 0) >= config.eval.max_steps < record.length:
        evidence += f" eval.max_steps={config.eval.max_steps} cuts episodes that last {record.length:,.0f} in training."
        changes: Tree = {"eval.max_steps": round(2 * record.length)}
    elif changes := _training_as_evaluation(record):
        evidence += f" Evaluation has other {', '.join(changes)}, which training never met."
    elif config.eval.deterministic and ("gae_lambda" in record.algo or "ent_coef" in record.algo):
        evidence += " Training samples its actions, and evaluation always takes the likeliest."
        changes = {"eval.deterministic": False}
    else:
        evidence += " Either the policy relies on its exploration, or its last updates spoiled it."
        changes = smaller_steps(record)
    return Finding("training_above_evaluation", "Training scores far above evaluation", evidence, changes)


def _training_as_evaluation(record: Record) -> Tree:
    """A value that isn't a number is given by reference, which needs no quoting and shows no credential."""
    own, other = flatten(record.config.env.model_dump()), flatten(record.config.eval.env)
    return {
        f"env.{key}": value if isinstance(value, int | float) else f"${{eval.env.{key}}}"
        for key, value in other.items()
        if is_under(key, _TASK_KEYS) and value != own.get(key)
    }


def still_improving(record: Record) -> Finding | None:
    if not record.result or record.result.get("stop_reason"):
        return None
    evidence = _rise_in_evaluation(record) or _rise_in_training(record)
    return (
        Finding("still_improving", "It was still improving at the end", evidence, longer(record)) if evidence else None
    )


def _earlier_evaluations(record: Record) -> list[Score]:
    return [score for step, score in record.evaluations if step <= 0.75 * record.steps]


def _rise_in_evaluation(record: Record) -> str | None:
    earlier, final = _earlier_evaluations(record), record.final
    if len(earlier) < 2 or not final:
        return None
    best, start = max(earlier, key=lambda score: score.mean), record.baseline or earlier[0]
    if not (final.beats(best) and final.beats(start)) or final.mean - best.mean < _LATE_SHARE * (
        final.mean - start.mean
    ):
        return None
    return f"The best return in the run's first three quarters was {best}, and the last is {final}."


def _rise_in_training(record: Record) -> str | None:
    steps, returns = record.series("train/return", 0.7)
    start, late = record.training_baseline, record.training(0.9)
    if len(returns) < 5 or not (start and late and late.beats(start, _LOST_ERRORS)):
        return None
    (slope, _), covariance = np.polyfit(steps / record.steps, returns, 1, cov=True)
    gain = 0.3 * slope
    if slope < 3 * np.sqrt(covariance[0, 0]) or gain < _LATE_SHARE * (late.mean - start.mean):
        return None
    # Training's returns also rise as exploration fades, while the policy stays as good as it was.
    earlier = _earlier_evaluations(record)
    if earlier and record.final and record.final.mean - max(score.mean for score in earlier) < gain / 4:
        return None
    return f"The return started at {plain(start.mean, 4)}, and rose by {plain(gain, 3)} in the last 30%, to {late}."
