"""Applies the rules to a record, and puts causes above symptoms."""

import dataclasses
from dataclasses import dataclass

from rlcli.run.diagnosis import causes, outcomes
from rlcli.run.diagnosis.finding import Finding
from rlcli.run.diagnosis.record import Record
from rlcli.run.diagnosis.timing import slow

# Each can bring about those after it.
_CAUSES = (
    causes.clipped_rewards,
    causes.units,
    causes.too_few_updates,
    causes.learning_rate,
    causes.reward_never_seen,
    causes.short_horizon,
    causes.too_few_episodes,
    causes.critic_diverges,
    causes.entropy_collapse,
)
_SHORTAGES = causes.too_few_updates, causes.too_few_episodes
_SYMPTOMS = causes.stuck_actions, causes.critic_explains_nothing


@dataclass(frozen=True)
class Diagnosis:
    # The chief one comes first.
    findings: list[Finding]
    # Whether the scores show that the run went badly. If not, the findings are only ways in which it might do better.
    is_poor: bool


def diagnose(record: Record) -> Diagnosis:
    timing = [finding] if (finding := slow(record)) else []
    if record.is_solved or record.algo["name"] == "random":
        return Diagnosis(timing, is_poor=False)
    gap = outcomes.training_above_evaluation(record)
    collapse, no_gain = outcomes.collapse(record), outcomes.no_better_than_random(record)
    # If training scores well, then learning works, and the fault lies between it and evaluation.
    is_poor = bool(collapse or no_gain or _falls_short(record)) and not gap
    improving = outcomes.still_improving(record)

    # Too little training is as much the reason that a run is still climbing.
    found = [each for rule in _CAUSES if (each := rule(record, is_poor or (bool(improving) and rule in _SHORTAGES)))]
    has_cause = bool(found)
    found += [gap] if gap else []
    symptoms = [rule(record, is_poor) for rule in _SYMPTOMS]
    # A run that is still climbing needs more steps before anything else is concluded from its score.
    # And what a collapse leaves behind, such as stuck actions, comes after it.
    for symptom in filter(None, [improving, collapse, *symptoms, no_gain]):
        follows_chief = found and symptom is not improving and (has_cause or symptom is no_gain)
        found.append(dataclasses.replace(symptom, changes=found[0].changes) if follows_chief else symptom)
    return Diagnosis(found + timing, is_poor=bool(is_poor or gap or improving))


def _falls_short(record: Record) -> bool:
    """Signs of a poor run that are no finding themselves."""
    final, start = record.final, record.baseline
    if final is None or record.loses_to_its_baseline:
        return True
    if record.pass_mark is not None:
        return start is None or final.mean - start.mean < 0.75 * (record.pass_mark - start.mean)
    # Where mistakes cost, doing nothing beats a random policy, and a run that can't learn settles for that.
    is_idle = causes.stuck_actions(record, is_poor=False) is not None and final.mean <= 0
    return is_idle or (final.mean == 0 and not final.error and causes.units(record, is_poor=False) is not None)
