"""The copies that one process steps."""

import contextlib
from collections.abc import Callable
from typing import Any

from rlcli.base.errors import RlcliError, RunError, explain
from rlcli.envs.board import Board
from rlcli.envs.copies import Episode, ParallelCopy, Plan, SingleCopy, TurnCopy
from rlcli.envs.vector import VectorCopies


class Shard:
    def __init__(self, plan: Plan, board: Board, indices: range) -> None:
        self._busy = board.busy
        if plan.layout.kind == "vector":
            self.copies: list[Any] = [VectorCopies(plan, board)]
        else:
            kind = {"single": SingleCopy, "parallel": ParallelCopy, "turns": TurnCopy}[plan.layout.kind]
            self.copies = [kind(plan, board, index) for index in indices]

    def _each(self, work: Callable[[Any], Any]) -> list[Any]:
        results, busy = [], self._busy
        for copy in self.copies:
            busy[copy.index] = True
            try:
                results.append(work(copy))
            except RlcliError:
                raise
            except Exception as error:
                raise RunError(f"copy {copy.index} of the env failed. {explain(error)}") from error
            busy[copy.index] = False
        return results

    def start(self) -> None:
        self._each(lambda copy: copy.start())

    def step(self) -> tuple[int, list[Episode]]:
        finished: list[Episode] = []
        return sum(self._each(lambda copy: copy.step(finished))), finished

    def release(self) -> None:
        self._each(lambda copy: copy.release())

    def state(self) -> list[Any]:
        return self._each(lambda copy: copy.state())

    def restore(self, states: list[Any]) -> list[bool]:
        return self._each(lambda copy: copy.restore(states[copy.index]))

    def close(self) -> None:
        for copy in self.copies:
            with contextlib.suppress(Exception):
                copy.close()
