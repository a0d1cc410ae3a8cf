"""The stepper that gives each copy an env object of its own."""

from collections.abc import Callable
from typing import TypeVar

from rlcli.base.errors import FAILURES, RunError
from rlcli.base.state import State
from rlcli.envs.apis import Kind
from rlcli.envs.board import Board
from rlcli.envs.copies import Finished, Outcome, Plan
from rlcli.envs.guard import failure
from rlcli.envs.steppers.copy import Copy, DecodedActions
from rlcli.envs.steppers.copy_kinds import ParallelCopy, SingleCopy, TurnCopy

Result = TypeVar("Result")

_COPY_CLASSES: dict[Kind, type[Copy]] = {"single": SingleCopy, "parallel": ParallelCopy, "turns": TurnCopy}


class PerCopyStepper:
    """A `Stepper` that steps its copies one after another. Each writes its own rows of the board."""

    def __init__(self, plan: Plan, board: Board, copies: range) -> None:
        # A memoryview sets one item in half the time that an array takes.
        self._busy, self._indices = board.busy.data, copies
        self._actions = DecodedActions(board)
        copy_class = _COPY_CLASSES[plan.layout.kind]
        self.copies: list[Copy] = []
        try:
            for index in copies:
                self.copies.append(copy_class(plan, board, index, self._actions))
        except BaseException:
            self.close()
            raise

    @property
    def first_env(self) -> object:
        return self.copies[0].env

    def _each(self, work: Callable[[Copy], Result]) -> list[Result]:
        """Do `work` on each copy, in such a way that one that fails, hangs or crashes can be named."""
        results = []
        for copy in self.copies:
            self._busy[copy.index] = True
            try:
                results.append(work(copy))
            except RunError:
                raise
            except FAILURES as error:
                raise failure(f"copy {copy.index} of the env", error) from error
            self._busy[copy.index] = False
        return results

    def start(self) -> None:
        self._each(lambda copy: copy.start())

    def step(self) -> tuple[int, Finished]:
        finished: Finished = []
        self._actions.decode(self._indices)
        steps = sum(self._each(lambda copy: copy.step(finished)))
        return steps, finished

    def outcomes(self) -> list[Outcome]:
        return [copy.outcome for copy in self.copies]

    def release(self) -> None:
        self._each(lambda copy: copy.release())

    def state_dict(self) -> list[State]:
        return self._each(lambda copy: copy.state_dict())

    def load_state_dict(self, states: list[State]) -> list[bool]:
        return self._each(lambda copy: copy.load_state_dict(states[copy.index]))

    def close(self) -> None:
        for copy in self.copies:
            copy.close()
