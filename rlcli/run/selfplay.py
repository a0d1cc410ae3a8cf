"""Self-play against a pool: some copies seat the learner opposite a frozen past policy."""

import numpy as np

from rlcli.base.seeds import stream
from rlcli.base.state import State
from rlcli.data.actors import Actor, PolicyActor
from rlcli.envs.board import Board
from rlcli.envs.layout import Layout
from rlcli.run.agent import StoredAgent
from rlcli.run.callbacks import Callback, RunView
from rlcli.run.config import RunConfig, SelfPlayConfig


class OpponentPool(Callback):
    """After each update, one member of the pool is drawn to play all the frozen seats."""

    def __init__(self, config: RunConfig, selfplay: SelfPlayConfig, layout: Layout) -> None:
        self._selfplay, self._agents = selfplay, layout.agents
        self._interval = config.interval(selfplay.every, 40)
        self._frozen = StoredAgent(config, layout.groups)
        self._rng = stream(config.seed, "pool")
        self._members: list[dict[str, np.ndarray]] = []
        # The member that is playing, and the step at which the next one joins.
        self._playing, self._next_addition = 0, 0

    def actors(self, board: Board) -> list[Actor]:
        """One for each group. In copy `i` of those that play the pool, the learner takes seat `i` in rotation."""
        pool_copies = round(self._selfplay.pool_share * board.copies)
        actors: list[Actor] = []
        for seats, policy in zip(board.groups, self._frozen.policies, strict=True):
            actors.append(PolicyActor(seats, policy, self._rng, explore=False))
            actors[-1].playing[:] = [
                copy < pool_copies and agent != self._agents[copy % len(self._agents)]
                for copy in range(board.copies)
                for agent in seats.group.agents
            ]
        return actors

    def on_start(self, run: RunView) -> None:
        if not self._members:
            self.on_step(run)

    def on_step(self, run: RunView) -> None:
        if run.steps >= self._next_addition:
            newest = {name: array.copy() for name, array in run.agent.weights().items()}
            self._members = [*self._members, newest][-self._selfplay.pool_size :]
            self._next_addition = run.steps + self._interval
        self._put_in_play(int(self._rng.integers(len(self._members))))

    def _put_in_play(self, member: int) -> None:
        self._playing = member
        self._frozen.set_weights(self._members[member])

    def state_dict(self) -> State:
        position = {"playing": self._playing, "next_addition": self._next_addition}
        return {"members": self._members, "rng": self._rng.bit_generator.state, **position}

    def load_state_dict(self, state: State) -> None:
        self._members, self._next_addition = state["members"], state["next_addition"]
        self._rng.bit_generator.state = state["rng"]
        self._put_in_play(state["playing"])
