"""Keeps a short stretch of real play, by which a run can later test that its env repeats."""

import zlib
from dataclasses import dataclass, field

import numpy as np

from rlcli.base.state import State
from rlcli.envs.board import Board

# A stretch has at least this many steps. Within the bounds it goes on to a game's end, which may hold the reward.
_LEAST_STEPS = 200
_MOST_STEPS = 2000
_MOST_BYTES = 250_000


@dataclass
class Stretch:
    """Consecutive steps from the start of a game. They may go on into the next games."""

    # The index of the first game, which gives its seed, and the run's progress as it began.
    episode: int
    start_progress: float
    # For each step: the run's progress, every group's actions in one flat array, and a checksum of the outcome.
    progress: list[float] = field(default_factory=list)
    actions: list[np.ndarray] = field(default_factory=list)
    checksums: list[int] = field(default_factory=list)

    def state_dict(self) -> State:
        steps = {name: np.array(getattr(self, name)) for name in ("progress", "actions", "checksums")}
        return {"episode": self.episode, "start_progress": self.start_progress, **steps}

    @classmethod
    def of(cls, state: State) -> "Stretch":
        steps = state["progress"].tolist(), list(state["actions"]), state["checksums"].tolist()
        return cls(state["episode"], state["start_progress"], *steps)


def checksum(board: Board, rows: list[slice]) -> int:
    """Of what a step gave the seats in each group's `rows`."""
    total = 0
    for seats, own in zip(board.groups, rows, strict=True):
        acting = seats.acting[own]
        outcome = seats.reward[own], seats.terminated[own], seats.truncated[own], acting
        for array in (*outcome, *(inputs[own][acting] for inputs in seats.inputs.values())):
            total = zlib.crc32(array.tobytes(), total)
    return total


class Witness:
    """Watches the seats in each group's `rows`, ever more rarely, so that it costs a long run nothing.

    Later games are the better evidence, since only they can show what an env carries over from earlier ones.
    """

    def __init__(self, board: Board, rows: list[slice]) -> None:
        self._board, self._rows = board, rows
        # The newest, and the one before it until the newest is whole.
        self.stretches: list[Stretch] = []
        self.is_watching = False
        self._has_seen_an_end = False

    def note_game(self, episode: int) -> None:
        """A game has begun."""
        latest = self.stretches[-1].episode if self.stretches else 0
        self._has_seen_an_end = True
        if episode >= 2 * latest and (latest == 0 or not self.is_watching):
            self.stretches = [*self.stretches[-1:], Stretch(episode, float(self._board.progress[0]))]
            self.is_watching, self._has_seen_an_end = True, False

    def note_step(self) -> None:
        board, stretch = self._board, self.stretches[-1]
        actions = [seats.action[own].ravel() for seats, own in zip(board.groups, self._rows, strict=True)]
        stretch.progress.append(float(board.progress[0]))
        stretch.actions.append(np.concatenate(actions))
        stretch.checksums.append(checksum(board, self._rows))
        steps = len(stretch.checksums)
        is_at_bound = steps >= _MOST_STEPS or steps * stretch.actions[0].nbytes >= _MOST_BYTES
        if steps >= _LEAST_STEPS and (self._has_seen_an_end or is_at_bound):
            self.stretches, self.is_watching = [stretch], False

    def state_dict(self) -> list[State]:
        return [stretch.state_dict() for stretch in self.stretches if stretch.checksums]

    def load_state_dict(self, states: list[State]) -> None:
        self.stretches, self.is_watching = [Stretch.of(state) for state in states], False
