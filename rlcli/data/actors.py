"""Whatever chooses the actions of a group's seats: a policy, chance, or a user's function."""

import inspect
from collections import Counter
from collections.abc import Callable

import numpy as np

from rlcli.base.errors import FAILURES, RlcliError, RunError, explain
from rlcli.base.seeds import stream
from rlcli.engine.steps import bind
from rlcli.envs.apis import SOLO
from rlcli.envs.board import Board, Seats
from rlcli.envs.misfits import Misfit
from rlcli.envs.spaces import Arrays, Spec
from rlcli.nets.policy import Policy


class Actor:
    """Acts for `playing`, a mask of seats. `memory` holds what it carries from step to step, by seat."""

    def __init__(self, seats: Seats) -> None:
        self.seats = seats
        self.playing = np.ones(seats.count, bool)
        self.memory: Arrays = {}

    def act(self) -> Arrays:
        """An `action` for every seat, each `next.memory.*`, and any extras. The next call may overwrite them."""
        raise NotImplementedError


class EpisodeStreams:
    """A random stream for each seat and episode, so that a score doesn't depend on the number of copies."""

    def __init__(self, board: Board, seats: Seats, seed: int, purpose: str) -> None:
        self._board, self._seats, self._seed, self._purpose = board, seats, seed, purpose
        self._streams: dict[int, tuple[int, np.random.Generator]] = {}

    def episode_of(self, seat: int) -> int:
        return int(self._board.episode[seat // len(self._seats.group.agents)])

    def of(self, seat: int) -> np.random.Generator:
        episode = self.episode_of(seat)
        if seat not in self._streams or self._streams[seat][0] != episode:
            purpose = f"{self._purpose}/{self._seats.agent_of(seat)}"
            self._streams[seat] = episode, stream(self._seed, purpose, episode)
        return self._streams[seat][1]

    def random(self, dtype: type[np.float32], out: np.ndarray) -> None:
        """As a generator's `random`, for the rows of the seats that are acting."""
        for seat in np.flatnonzero(self._seats.acting).tolist():
            self.of(seat).random(dtype=dtype, out=out[seat])


class PolicyActor(Actor):
    """Runs a policy on all of a group's seats at once. A fixed batch keeps each row's arithmetic the same."""

    def __init__(
        self, seats: Seats, policy: Policy, rng: np.random.Generator | EpisodeStreams | None, explore: bool
    ) -> None:
        super().__init__(seats)
        self.rng = rng
        self.memory = {key: np.zeros((seats.count, size), np.float32) for key, size in policy.memory_sizes().items()}
        self._noise = np.zeros((seats.count, policy.noise_size), np.float32)
        self._inputs = seats.inputs | self.memory
        if rng is not None:
            self._inputs["noise"] = self._noise
        self._step = policy.explore if explore else policy.decide
        self._device = policy.device
        self._call: Callable[[], Arrays] | None = None

    def act(self) -> Arrays:
        if self.rng is not None:
            self.rng.random(dtype=np.float32, out=self._noise)
        if self._call is None:
            self._call = bind(self._step, self._inputs, self._device)
        return self._call()


class FunctionActor(Actor):
    """Calls `function(observation)`, also passing `agent`, `mask`, `rng`, `spec` or `step` if it has such parameters.

    `name` says whose it is, in a message. With `clips`, a continuous action may pass its bounds.
    """

    def __init__(
        self, seats: Seats, function: Callable[..., object], streams: EpisodeStreams, name: str, clips: bool
    ) -> None:
        super().__init__(seats)
        self._function, self._streams, self._name, self._clips = function, streams, name, clips
        self._wanted = list(inspect.signature(function).parameters)[1:]
        # How often each seat has acted, by the seat and its episode.
        self._steps: Counter[tuple[int, int]] = Counter()

    def act(self) -> Arrays:
        seats = self.seats
        rows = np.zeros_like(seats.action)
        for seat in np.flatnonzero(seats.acting & self.playing).tolist():
            episode = self._streams.episode_of(seat)
            step = self._steps[seat, episode]
            self._steps[seat, episode] += 1
            try:
                rows[seat] = self._row_for(seat, step)
            except Misfit as misfit:
                raise RunError(f"{self._name} gave an illegal action {self._place(seat, step)}. {misfit}") from misfit
            except RlcliError:
                raise
            except FAILURES as error:
                raise RunError(f"{self._name} failed {self._place(seat, step)}. {explain(error)}") from error
        return {"action": rows}

    def _row_for(self, seat: int, step: int) -> np.ndarray:
        seats, spec = self.seats, self.seats.spec
        mask = seats.inputs["mask"][seat] if spec.masked else None
        offered = {
            "agent": seats.agent_of(seat),
            "mask": None if mask is None else mask.copy(),
            "rng": self._streams.of(seat),
            "spec": spec,
            "step": step,
        }
        arguments = {name: offered[name] for name in self._wanted if name in offered}
        action = self._function(spec.read(seats.inputs, seat), **arguments)
        spec.actions.require_legal(action, mask, self._clips)
        return spec.actions.encode(action)

    def _place(self, seat: int, step: int) -> str:
        agent = self.seats.agent_of(seat)
        role = "" if agent == SOLO else f", as {agent}"
        return f"in episode {self._streams.episode_of(seat)}, at step {step}{role}"


def random_action(observation: object, mask: np.ndarray | None, rng: np.random.Generator, spec: Spec) -> object:
    return spec.actions.decode(spec.actions.random(rng, mask))
