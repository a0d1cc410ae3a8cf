"""Where each copy of a batched env stands in its game."""

from collections.abc import Hashable, Mapping, Sequence

import numpy as np

from rlcli.base.state import State
from rlcli.envs.apis import Info
from rlcli.envs.batches.infos import last_numbers
from rlcli.envs.copies import EpisodeBatch, Outcome
from rlcli.envs.infos import InfoTotals, Reduction


class Games:
    """A mask here is [copies], or [agents, copies] if it is about agents."""

    def __init__(self, agents: Sequence[Hashable], copies: int, reductions: Mapping[str, Reduction]) -> None:
        self._agents = agents
        self.returns = np.zeros((len(agents), copies))
        self.lengths = np.zeros(copies, np.int64)
        self._info_totals = InfoTotals(reductions, copies)
        # The agents that the env's own episode has not ended for.
        self.present = np.zeros((len(agents), copies), bool)
        # The copies whose episode has ended, and which the env's next step will only reset.
        self.resetting = np.zeros(copies, bool)
        # Those whose episode was cut short, while the env's own goes on.
        self.waiting = np.zeros(copies, bool)
        # Those that have finished a game, in a plan that pauses.
        self.paused = np.zeros(copies, bool)

    def any_present(self) -> np.ndarray:
        return self.present[0] if len(self.present) == 1 else np.any(self.present, axis=0)

    def add_infos(self, infos: Info, playing: np.ndarray, were_reset: np.ndarray) -> None:
        (rows,) = playing.nonzero()
        if infos and rows.size:
            self._info_totals.add(last_numbers(infos, rows, were_reset, self._agents), rows)

    def outcomes(self, indices: np.ndarray, infos: Info, were_reset: np.ndarray) -> list[Outcome]:
        """For each copy. `indices` are those of their episodes."""
        numbers = last_numbers(infos, np.arange(len(indices)), were_reset, self._agents) if infos else {}
        outcomes = []
        for copy, index in enumerate(indices.tolist()):
            info = {name: float(values[copy]) for name, values in numbers.items() if not np.isnan(values[copy])}
            returns = dict(zip(self._agents, self.returns[:, copy].tolist(), strict=True))
            outcomes.append(Outcome(index, returns, dict.fromkeys(self._agents, info)))
        return outcomes

    def finish(
        self, rows: np.ndarray, indices: np.ndarray, infos: Info, were_reset: np.ndarray, cut: np.ndarray
    ) -> EpisodeBatch:
        """Report the games of the copies that `rows` lists, and begin counting anew."""
        returns = {}
        for agent, own in zip(self._agents, self.returns, strict=True):
            returns[agent], own[rows] = own[rows], 0
        numbers = last_numbers(infos, rows, were_reset, self._agents) if infos else {}
        if self._info_totals.totals.size:
            numbers |= self._info_totals.of(rows)
            self._info_totals.clear(rows)
        finished = EpisodeBatch(indices, returns, self.lengths[rows], numbers, cut[rows])
        self.lengths[rows] = 0
        return finished

    def state_dict(self) -> State:
        arrays = {name: value for name, value in vars(self).items() if isinstance(value, np.ndarray)}
        return arrays | {"info_totals": self._info_totals.totals}

    def load_state_dict(self, state: State) -> None:
        arrays = dict(state)
        # A run that was stored before `env.info` has none.
        self._info_totals.totals = arrays.pop("info_totals", self._info_totals.totals)
        vars(self).update(arrays)
