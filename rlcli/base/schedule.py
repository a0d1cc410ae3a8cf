"""A number that changes with a run's progress, written as `linear(START, END[, FRACTION])` or in another shape."""

import math
import re
from dataclasses import dataclass

_CALL = re.compile(r"\s*(constant|linear|cosine|exponential)\s*\((.*)\)\s*", re.IGNORECASE)
_FORMS = "a number, linear(START, END[, FRACTION]), cosine(...) or exponential(...)"


@dataclass(frozen=True)
class Schedule:
    """Goes from `start` to `end` over the first `fraction` of a run, and then stays there."""

    shape: str
    start: float
    end: float
    fraction: float = 1.0

    @staticmethod
    def is_written(value: object) -> bool:
        return isinstance(value, str) and _CALL.fullmatch(value) is not None

    @classmethod
    def parse(cls, value: object) -> "Schedule":
        if isinstance(value, cls):
            return value
        call = _CALL.fullmatch(str(value))
        shape, arguments = (call[1].lower(), call[2].split(",")) if call else ("constant", [str(value)])
        try:
            numbers = [float(argument) for argument in arguments]
        except ValueError:
            numbers = []
        allowed_counts = (1,) if shape == "constant" else (2, 3)
        if len(numbers) not in allowed_counts or not all(map(math.isfinite, numbers)):
            raise ValueError(f"should be {_FORMS}")
        if shape == "constant":
            return cls(shape, numbers[0], numbers[0])
        schedule = cls(shape, *numbers)
        if not 0 < schedule.fraction <= 1:
            raise ValueError("should have a FRACTION above 0 and at most 1")
        if shape == "exponential" and min(schedule.start, schedule.end) <= 0:
            raise ValueError("should have a START and an END above 0, as it is exponential")
        return schedule

    def at(self, progress: float) -> float:
        """The value when `progress` (0 to 1) of the run's steps are done."""
        done = min(progress / self.fraction, 1.0)
        if self.shape == "exponential":
            return self.start * (self.end / self.start) ** done
        if self.shape == "cosine":
            done = (1 - math.cos(math.pi * done)) / 2
        return self.start + (self.end - self.start) * done

    def written(self) -> float | str:
        if self.shape == "constant":
            return self.start
        numbers = [self.start, self.end] if self.fraction == 1 else [self.start, self.end, self.fraction]
        return f"{self.shape}({', '.join(map(repr, numbers))})"
