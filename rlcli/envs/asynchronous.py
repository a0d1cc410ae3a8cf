"""Workers that don't wait for each other. The collector sees only those that are ready, as seats that are acting."""

from collections.abc import Iterable
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from typing import Any

import numpy as np

from rlcli.envs.board import Board
from rlcli.envs.copies import Plan
from rlcli.envs.pool import Envs
from rlcli.envs.worker import Worker


class AsynchronousEnvs(Envs):
    """Every copy still takes all of a rollout's steps, so batches keep their shape and a checkpoint finds none busy."""

    in_step = False

    def __init__(self, plan: Plan) -> None:
        # Pipes have no portable select.
        self._readers = ThreadPoolExecutor(plan.copies)
        super().__init__(plan)
        self._cleanup.callback(self._readers.shutdown, wait=False)
        # Workers write while the collector reads, so it gets a board of its own.
        self._shared, self.board = self.board, Board(plan.layout, plan.copies)
        self.board.progress = self._shared.progress
        self._replies: dict[Worker, Future[Any]] = {}
        self._steps_left: dict[Worker, int] = {}

    def ticks(self, length: int) -> Iterable[Any]:
        self._steps_left = dict.fromkeys(self._workers, length)
        while any(self._steps_left.values()) or self._replies:
            yield

    def _call(self, command: str, *arguments: Any) -> list[Any]:
        replies = self._step() if command == "step" else super()._call(command, *arguments)
        self._show([worker for worker in self._workers if worker not in self._replies])
        return replies

    def _step(self) -> list[Any]:
        for worker in self._workers:
            if worker not in self._replies:
                for own, shared in zip(self.board.groups, self._shared.groups, strict=True):
                    rows = own.rows(worker.copies)
                    shared.action[rows] = own.action[rows]
                worker.send("step")
                self._steps_left[worker] -= 1
                self._replies[worker] = self._readers.submit(worker.receive)
        # A worker's last reply is held back until all have one, or it would be asked to act again.
        going_on = {worker: reply for worker, reply in self._replies.items() if self._steps_left[worker]}
        wait(going_on.values(), return_when=FIRST_COMPLETED)
        ready = [worker for worker, reply in going_on.items() if reply.done()] or self._workers
        return [self._replies.pop(worker).result() for worker in ready]

    def _show(self, ready: list[Worker]) -> None:
        copies = np.zeros(self.plan.copies, bool)
        copies[[copy for worker in ready for copy in worker.copies]] = True
        self.board.episode[copies] = self._shared.episode[copies]
        for own, shared in zip(self.board.groups, self._shared.groups, strict=True):
            rows = np.repeat(copies, len(own.group.agents))
            for name in own.inputs:
                own.inputs[name][rows], own.final[name][rows] = shared.inputs[name][rows], shared.final[name][rows]
            for name in ("reward", "terminated", "truncated", "acting"):
                getattr(own, name)[:] = np.where(rows, getattr(shared, name), 0)
