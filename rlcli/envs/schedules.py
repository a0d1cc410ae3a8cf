"""Wrapper arguments and reset options that follow a schedule. They are read at the start of each episode."""

from collections.abc import Mapping
from dataclasses import dataclass

from rlcli.base.credentials import reveal
from rlcli.base.errors import UsageError
from rlcli.base.schedule import Schedule
from rlcli.envs.apis import ResetOptions


@dataclass(frozen=True)
class ScheduledArgument:
    """An attribute of a wrapper, and the schedule that sets it."""

    wrapper: object
    name: str
    schedule: Schedule
    is_whole: bool

    def set_progress(self, progress: float) -> None:
        value = self.schedule.at(progress)
        setattr(self.wrapper, self.name, round(value) if self.is_whole else float(value))


def schedules_in(arguments: Mapping[str, object], where: str) -> dict[str, Schedule]:
    """Those of `arguments` that are written as schedules. `where` is their key, for messages."""
    schedules = {}
    for key, value in arguments.items():
        if Schedule.is_written(value):
            try:
                schedules[key] = Schedule.parse(value)
            except ValueError as error:
                raise UsageError(f"{where}.{key}={value!r}: {error}.") from None
    return schedules


def reset_options_at(options: Mapping[str, object], progress: float, where: str = "env.reset_options") -> ResetOptions:
    """What to pass to `reset`: the options with their schedules read at `progress`, or None if there are none."""
    if not options:
        return None
    # They go to a method, not a constructor, so `instantiate` doesn't get to read their credentials.
    values = reveal(options)
    for key, value in options.items():
        if isinstance(value, Mapping) and value:
            values[key] = reset_options_at(value, progress, f"{where}.{key}")
    for key, schedule in schedules_in(options, where).items():
        values[key] = schedule.at(progress)
    return values
