"""What every stepper does, and which one a plan gets."""

from typing import Protocol

from rlcli.base.state import State
from rlcli.envs.board import Board
from rlcli.envs.copies import Finished, Outcome, Plan
from rlcli.envs.steppers.batched import BatchedStepper
from rlcli.envs.steppers.per_copy import PerCopyStepper


class Stepper(Protocol):
    """Steps some of a plan's copies. It reads their actions from its slice of the board, and writes the rest of it."""

    @property
    def first_env(self) -> object:
        """The first env object that it steps, inside any wrappers."""

    def start(self) -> None:
        """Begin each copy's first episode."""

    def step(self) -> tuple[int, Finished]:
        """Apply the board's actions. Returns the number of env steps taken, and the games that they ended."""

    def outcomes(self) -> list[Outcome]:
        """In a traced plan, what each copy's latest step came to."""

    def release(self) -> None:
        """Let the copies go on that have paused after a game."""

    def state_dict(self) -> list[State]:
        """An entry for each env object that it steps."""

    def load_state_dict(self, states: list[State], /) -> list[bool]:
        """In place of `start`, go on from `states`: the entries of all the plan's steppers, in order.

        Returns, for each of its own copies, whether that is back exactly where it was.
        """

    def close(self) -> None:
        """Close its envs. `state_dict` still works afterwards, and `load_state_dict` makes new ones."""


def make_stepper(plan: Plan, board: Board, copies: range) -> Stepper:
    """The stepper of these copies. A batched env can't be divided, so its stepper always has them all."""
    if plan.layout.batched:
        return BatchedStepper(plan, board)
    return PerCopyStepper(plan, board, copies)
