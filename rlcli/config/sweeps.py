"""A search range, written in Hydra's sweep syntax."""

from dataclasses import dataclass
from typing import Any

from hydra.core.override_parser.types import IntervalSweep, Override, RangeSweep
from hydra.errors import HydraException

from rlcli.base.errors import UsageError
from rlcli.config.overrides import parser

_FORMS = "interval(LOW, HIGH), tag(log, interval(...)), int(interval(...)), range(START, STOP, STEP) or choice(...)"


@dataclass(frozen=True)
class Range:
    """Either `choices`, or the numbers from `low` to `high`."""

    choices: tuple[Any, ...] = ()
    low: Any = None
    high: Any = None
    step: Any = None
    log: bool = False
    # Whether a drawn number is the start of the baseline's schedule, if it has one.
    keeps_schedule: bool = False


def parse_range(key: str, written: Any) -> Range:
    def refuse(problem: str) -> UsageError:
        return UsageError(f"space.{key}={written}: {problem}.")

    if isinstance(written, list):
        if not written:
            raise refuse("there is nothing to choose from")
        return Range(tuple(written))
    try:
        override = parser().parse_override(f"key={written}")
    except HydraException as error:
        raise refuse(f"{str(error).splitlines()[0]}. Write {_FORMS}") from None
    sweep = override.value()
    if not override.is_sweep_override():
        raise refuse(f"this is one value. Write {_FORMS}")
    if not isinstance(sweep, IntervalSweep | RangeSweep):
        return Range(tuple(map(Override._convert_value, override.sweep_iterator())))
    low: Any
    high: Any
    low, high, step = (
        (sweep.start, sweep.end, None) if isinstance(sweep, IntervalSweep) else (sweep.start, sweep.stop, sweep.step)
    )
    if not low < high or abs(high - low) == float("inf") or (step is not None and step <= 0):
        raise refuse("the range is reversed, empty or endless")
    if "log" in sweep.tags and (low <= 0 or step not in (None, 1)):
        raise refuse("a log range must start above 0, and has no step")
    if step is not None:
        # As in Python, a range stops short of its end.
        high = low + step * (-int(-round((high - low) / step, 9) // 1) - 1)
    return Range((), low, high, step, "log" in sweep.tags, "start" in sweep.tags)
