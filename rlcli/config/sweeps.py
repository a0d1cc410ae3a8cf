"""A search range, written in Hydra's sweep syntax."""

import math
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

from hydra.core.override_parser.types import Glob, IntervalSweep, RangeSweep
from hydra.errors import HydraException

from rlcli.base.errors import UsageError
from rlcli.config.hydra_adapter import swept_values
from rlcli.config.overrides import parser

_FORMS = "interval(LOW, HIGH), tag(log, interval(...)), int(interval(...)), range(START, STOP, STEP) or choice(...)"


@dataclass(frozen=True)
class Range:
    """Either `choices`, or the numbers from `low` to `high`, both included."""

    choices: tuple[Any, ...] = ()
    # Ints for a range of whole numbers, floats for any other, and None beside `choices`. An interval has no step.
    low: Any = None
    high: Any = None
    step: Any = None
    log: bool = False
    # Whether a drawn number is the start of the baseline's schedule, if it has one.
    keeps_schedule: bool = False
    # Tags that were written, and have no effect on a range of this kind.
    unused_tags: tuple[str, ...] = ()


def parse_range(key: str, written: object) -> Range:
    """The range that `space.KEY` holds, which is a list of choices or a sweep."""

    def refusal(problem: str) -> UsageError:
        return UsageError(f"space.{key}={written}: {problem}.")

    if isinstance(written, list):
        if not written:
            raise refusal("there is nothing to choose from")
        return Range(choices=tuple(written))
    try:
        override = parser().parse_override(f"key={written}")
    except HydraException as error:
        raise refusal(f"{str(error).splitlines()[0]}. Write {_FORMS}") from None
    if not override.is_sweep_override():
        raise refusal(f"this is one value. Write {_FORMS}")

    sweep = override.value()
    if isinstance(sweep, IntervalSweep):
        low, high, step = sweep.start, sweep.end, None
    elif isinstance(sweep, RangeSweep):
        low, high, step = sweep.start, sweep.stop, sweep.step
    elif isinstance(sweep, Glob):
        raise refusal(f"a glob can't be searched. Write {_FORMS}")
    else:
        tags = getattr(sweep, "tags", ())
        return Range(choices=swept_values(override), unused_tags=tuple(sorted(tags)))
    assert low is not None, "Hydra's grammar requires both ends"
    assert high is not None, "Hydra's grammar requires both ends"

    if not low < high or math.isinf(high - low) or (step is not None and step <= 0):
        raise refusal("the range is reversed, empty or endless")
    is_log = "log" in sweep.tags
    is_whole = isinstance(low, int) and (step is None or float(step).is_integer())
    if is_log and (low <= 0 or (step is not None and not (is_whole and step == 1))):
        raise refusal("a log range must start above 0, and has no step")
    number = int if is_whole else float
    if step is not None:
        high, step = _last_value(low, high, step), number(step)
    unused = tuple(sorted(sweep.tags - {"log", "start"}))
    return Range((), number(low), number(high), step, is_log, keeps_schedule="start" in sweep.tags, unused_tags=unused)


def _last_value(start: float, stop: float, step: float) -> float:
    """As in Python, a range stops short of its end."""
    # In decimals, since a float's error, as in 3 * 0.3 = 0.8999999999999999, would add or lose a value.
    first, end, size = (Decimal(str(number)) for number in (start, stop, step))
    return float(first + size * (math.ceil((end - first) / size) - 1))
