"""Workers that don't wait for each other. The collector sees only those that are ready, as seats that are acting."""

from collections.abc import Iterable
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait

import numpy as np

from rlcli.envs.board import Board
from rlcli.envs.copies import Plan
from rlcli.envs.pool import Envs
from rlcli.envs.worker import Command, EnvWorker


class AsynchronousEnvs(Envs):
    """Every copy still takes all of a rollout's steps, so batches keep their shape and a checkpoint finds none busy."""

    in_step = False

    def __init__(self, plan: Plan) -> None:
        # There is no portable way to wait on several pipes at once, so a thread waits on each.
        self._reply_threads = ThreadPoolExecutor(plan.copies)
        super().__init__(plan)
        self._cleanup.callback(self._reply_threads.shutdown, wait=False)
        # Workers write while the collector reads, so it gets a board of its own.
        self._workers_board = self.board
        self.board = Board(plan.layout, plan.copies)
        self.board.progress = self._workers_board.progress
        # The replies that have yet to be passed on to the collector.
        self._pending: dict[EnvWorker, Future[object]] = {}
        self._steps_left: dict[EnvWorker, int] = {}

    def ticks(self, length: int) -> Iterable[object]:
        self._steps_left = dict.fromkeys(self._workers, length)
        while any(self._steps_left.values()) or self._pending:
            yield None

    def _call(self, command: Command, *arguments: object) -> list[object]:
        if command == "step":
            self._send_actions()
            replies = self._take_ready_replies()
        else:
            replies = super()._call(command, *arguments)
        self._copy_outcomes(self._idle_workers())
        return replies

    def _idle_workers(self) -> list[EnvWorker]:
        return [worker for worker in self._workers if worker not in self._pending]

    def _send_actions(self) -> None:
        """Set each idle worker going on its next step."""
        for worker in self._idle_workers():
            for own, shared in zip(self.board.groups, self._workers_board.groups, strict=True):
                rows = own.rows(worker.copies)
                shared.action[rows] = own.action[rows]
            worker.send("step")
            self._steps_left[worker] -= 1
            self._pending[worker] = self._reply_threads.submit(worker.receive)

    def _take_ready_replies(self) -> list[object]:
        """Wait for at least one worker to finish its step."""
        # A worker's last reply is held back until all have one, or it would be asked to act again.
        going_on = {worker: reply for worker, reply in self._pending.items() if self._steps_left[worker]}
        if going_on:
            wait(going_on.values(), return_when=FIRST_COMPLETED)
            ready = [worker for worker, reply in going_on.items() if reply.done()]
        else:
            ready = self._workers
        return [self._pending.pop(worker).result() for worker in ready]

    def _copy_outcomes(self, ready: list[EnvWorker]) -> None:
        """Copy these workers' rows to the collector's board. The other seats show no outcome, and don't act."""
        copies = np.zeros(self.plan.copies, bool)
        for worker in ready:
            copies[worker.copies.start : worker.copies.stop] = True
        self.board.episode[copies] = self._workers_board.episode[copies]
        for own, shared in zip(self.board.groups, self._workers_board.groups, strict=True):
            rows = np.repeat(copies, len(own.group.agents))  # [seats]
            for name in own.inputs:
                own.inputs[name][rows] = shared.inputs[name][rows]
                own.final[name][rows] = shared.final[name][rows]
            own.reward[:] = np.where(rows, shared.reward, 0)
            own.terminated[:] = rows & shared.terminated
            own.truncated[:] = rows & shared.truncated
            own.acting[:] = rows & shared.acting
