"""When the tracking process may work without taking time from training.

A low priority wouldn't do: it can't be raised again, so on a busy machine the user would wait long for the last sync.
Nor does it help under a quota.
"""

import contextlib
import time
from collections.abc import Iterator

import psutil

from rlcli.base.machine import allowed_cpus, cores
from rlcli.base.quotas import cpu_quotas

# The part of one core that tracking may take where none is spare.
_SHARE = 0.01
# However dear one sync was, such as the first, a run's page gets the next within this time.
_LONGEST_REST = 60.0
# This much of an unused core counts as a spare one.
_SPARE_CORE = 0.7
_MOST_SECONDS_BETWEEN_LOOKS = 2.5


def _unused_seconds() -> list[float]:
    """Running totals of the CPU time that went unused: on this process's processors, and within each of its quotas."""
    clock, cpus = time.monotonic(), allowed_cpus()
    idle = sum(times.idle for cpu, times in enumerate(psutil.cpu_times(percpu=True)) if cpu in cpus)
    totals = [idle]
    for quota in cpu_quotas():
        # Where nothing meters a quota, all work on these processors is taken to count against it.
        used = len(cpus) * clock - idle if quota.used_seconds is None else quota.used_seconds
        totals.append(quota.cores * clock - used)
    return totals


class Pace:
    """Work is free while a core is spare, and is otherwise rationed. Other runs and programs count as training."""

    def __init__(self) -> None:
        # A single core is idle whenever training waits for the disk, which must not pass for a spare one.
        self._seconds_to_judge = 0.1 if cores() > 1 else _MOST_SECONDS_BETWEEN_LOOKS
        self.seconds_to_next_look = self._seconds_to_judge
        self._started = self._looked_at = self._rests_until = time.monotonic()
        self._unused = _unused_seconds()
        self.is_core_spare = False

    def look(self) -> None:
        """Judge by the time since the last look, if that is long enough to tell."""
        now = time.monotonic()
        elapsed = now - self._looked_at
        if elapsed >= self._seconds_to_judge:
            unused = _unused_seconds()
            least = min(total - before for total, before in zip(unused, self._unused, strict=False))
            self.is_core_spare = least >= _SPARE_CORE * elapsed
            self._looked_at, self._unused = now, unused
            # Each look takes a little from training, so they grow rare until there has been work again.
            self.seconds_to_next_look = min(2 * self.seconds_to_next_look, _MOST_SECONDS_BETWEEN_LOOKS)

    def allows(self, cpu_seconds: float) -> bool:
        """Whether work of about that cost may begin. With no spare core, a short run is left alone altogether."""
        return self.is_core_spare or time.monotonic() >= max(self._started + cpu_seconds / _SHARE, self._rests_until)

    @contextlib.contextmanager
    def working(self) -> Iterator[None]:
        before = time.process_time()
        yield
        now = time.monotonic()
        self._rests_until = now + min((time.process_time() - before) / _SHARE, _LONGEST_REST)
        if now - self._looked_at >= self._seconds_to_judge:
            # Training may have begun to use the core since, and this process's own work hides whether it has.
            self.is_core_spare = False
            self._looked_at, self._unused = now, _unused_seconds()
            self.seconds_to_next_look = self._seconds_to_judge
