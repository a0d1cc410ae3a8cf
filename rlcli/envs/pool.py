"""A batch of seats, stepped in this process or in workers. The result is the same either way."""

import contextlib
import math
import mmap
import os
import tempfile
from collections.abc import Iterable
from typing import Any

import numpy as np

from rlcli.base.errors import RunError
from rlcli.base.machine import cores
from rlcli.envs.board import Board, Seats
from rlcli.envs.copies import Episode, Plan
from rlcli.envs.shard import Shard
from rlcli.envs.worker import Worker


def worker_count(plan: Plan) -> int:
    wanted = plan.config.workers
    if plan.config.asynchronous and plan.training and wanted in (0, "auto"):
        return plan.copies
    if plan.watch or plan.layout.kind == "vector" or (wanted == "auto" and min(cores(), plan.copies) == 1):
        return 0
    return min(cores() if wanted == "auto" else wanted, plan.copies)


class Envs:
    # Whether every step moves every copy.
    in_step = True

    def __init__(self, plan: Plan) -> None:
        self.plan, self.board = plan, Board(plan.layout, plan.copies)
        # After a resume: the copies that couldn't return to where they were, and began a new episode.
        self.restarted = np.zeros(plan.copies, bool)
        self._workers: list[Worker] = []
        self._shard: Shard | None = None
        self._cleanup = contextlib.ExitStack()
        try:
            if count := worker_count(plan):
                self._start_workers(count)
            else:
                self._shard = Shard(plan, self.board, range(plan.copies))
                self._cleanup.callback(self._shard.close)
        except BaseException:
            self.close()
            raise
        self.board.progress[0] = 0.0 if plan.training else 1.0

    def _start_workers(self, count: int) -> None:
        descriptor, path = tempfile.mkstemp(prefix="rlcli-", dir="/dev/shm" if os.access("/dev/shm", os.W_OK) else None)

        def remove() -> None:
            # Windows refuses while the file is mapped.
            with contextlib.suppress(OSError):
                os.unlink(path)

        self._cleanup.callback(remove)
        with open(descriptor, "r+b") as file:
            file.write(bytes(self.board.size))
            file.flush()
            self.board = Board(self.plan.layout, self.plan.copies, mmap.mmap(file.fileno(), 0))
        bounds = np.linspace(0, self.plan.copies, count + 1).astype(int).tolist()
        for indices in map(range, bounds, bounds[1:]):
            self._workers.append(Worker(self.plan, self.board, indices, path))
            self._cleanup.callback(self._workers[-1].close)
        for worker in self._workers:
            worker.receive()
        remove()

    def _call(self, command: str, *arguments: Any) -> list[Any]:
        if self._shard:
            return [getattr(self._shard, command)(*arguments)]
        for worker in self._workers:
            worker.send(command, *arguments)
        return [worker.receive() for worker in self._workers]

    def start(self) -> None:
        self._call("start")
        for seats in self.board.groups:
            _check(seats)

    def ticks(self, length: int) -> Iterable[Any]:
        """An item for each call of `step` that it takes to move every copy `length` times."""
        return range(length)

    def step(self) -> tuple[int, list[Episode]]:
        """Apply the board's actions. Returns the number of env steps taken, and the games that they ended."""
        steps, episodes = 0, []
        for taken, finished in self._call("step"):
            steps += taken
            episodes += finished
        for seats in self.board.groups:
            _check(seats, bool(episodes) or not self.plan.layout.lockstep)
        return steps, episodes

    def release(self) -> None:
        self._call("release")

    def state_dict(self) -> list[Any]:
        return [state for states in self._call("state") for state in states]

    def load_state_dict(self, states: list[Any]) -> None:
        exact = [flag for flags in self._call("restore", states) for flag in flags]
        self.restarted = ~np.resize(exact, self.plan.copies)

    def close(self) -> None:
        self._cleanup.close()


def _check(seats: Seats, finals_too: bool = False) -> None:
    """Catch a NaN where it enters, not in a loss thousands of steps later."""
    fields = [("reward", seats.reward), *seats.inputs.items(), *(seats.final.items() if finals_too else ())]
    for name, array in fields:
        if array.dtype == np.float32:
            flat = array.reshape(-1)
            # A dot product is the cheapest test; it may also overflow, so look again before failing.
            if not math.isfinite(np.vdot(flat, flat)) and not (finite := np.isfinite(array)).all():
                seat, *place = np.argwhere(~finite)[0].tolist()
                field = name.replace("obs", "observation", 1) + (str(place) if place else "")
                value = "NaN" if np.isnan(array[seat, *place]) else "an infinite value"
                raise RunError(f"{seats.describe(seat)} gave {value} in its {field}.")
    if "mask" in seats.inputs and (stuck := seats.acting & ~seats.inputs["mask"].any(1)).any():
        raise RunError(f"{seats.describe(int(stuck.argmax()))} gave an action_mask with no legal move.")
