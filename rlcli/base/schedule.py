"""A number that changes with a run's progress, written `linear(START, END[, FRACTION])` or `cosine(...)`."""

import math
import re
from dataclasses import dataclass
from typing import Any

_CALL = re.compile(r"\s*(constant|linear|cosine)\s*\((.*)\)\s*", re.IGNORECASE)
_FORMS = "a number, linear(START, END[, FRACTION]) or cosine(START, END[, FRACTION])"


@dataclass(frozen=True)
class Schedule:
    shape: str
    start: float
    end: float
    fraction: float = 1.0

    @staticmethod
    def is_written(value: Any) -> bool:
        return isinstance(value, str) and _CALL.fullmatch(value) is not None

    @classmethod
    def parse(cls, value: Any) -> "Schedule":
        if isinstance(value, cls):
            return value
        call = _CALL.fullmatch(str(value))
        shape, arguments = (call[1].lower(), call[2].split(",")) if call else ("constant", [str(value)])
        try:
            numbers = [float(argument) for argument in arguments]
        except ValueError:
            numbers = []
        if len(numbers) not in ((1,) if shape == "constant" else (2, 3)) or not all(map(math.isfinite, numbers)):
            raise ValueError(f"should be {_FORMS}")
        schedule = cls(shape, numbers[0], *numbers[1:] or numbers)
        if not 0 < schedule.fraction <= 1:
            raise ValueError("should have a FRACTION above 0 and at most 1")
        return schedule

    def at(self, progress: float) -> float:
        """The value when `progress` (0 to 1) of the run's steps are done."""
        done = min(progress / self.fraction, 1.0)
        if self.shape == "cosine":
            done = (1 - math.cos(math.pi * done)) / 2
        return self.start + (self.end - self.start) * done

    def written(self) -> float | str:
        if self.shape == "constant":
            return self.start
        numbers = [self.start, self.end] + [self.fraction] * (self.fraction != 1)
        return f"{self.shape}({', '.join(map(repr, numbers))})"
