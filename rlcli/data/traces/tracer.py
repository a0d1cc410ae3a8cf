"""Listeners that keep what is played: as the rows of a trace, or as whole episodes for a dataset."""

import math
from collections import defaultdict
from collections.abc import Hashable, Mapping

import numpy as np

from rlcli.base.console import note_once
from rlcli.data.batches import Rollout
from rlcli.data.traces.columns import leaf_columns, mask_columns
from rlcli.envs.apis import SOLO
from rlcli.envs.copies import Outcome
from rlcli.envs.infos import Value
from rlcli.envs.pool import Envs
from rlcli.envs.spaces import Arrays, Spec

# NumPy's own numbers print in as few digits as their type needs.
Row = dict[str, Value | np.generic]
# A larger leaf is a picture, which no table can show.
_MAX_COLUMNS_OF_A_LEAF = 2000


class Tracer:
    """A row holds what an agent saw and did, and what came of it. After an episode's last comes a row that holds
    only its final observation."""

    def __init__(self) -> None:
        self._rows: dict[tuple[int, Hashable], list[Row]] = defaultdict(list)
        self._steps: dict[tuple[int, Hashable], int] = defaultdict(int)
        self._returns: dict[tuple[int, Hashable], float] = defaultdict(float)

    @property
    def rows(self) -> list[Row]:
        """Episode by episode."""
        return [row for key in sorted(self._rows, key=lambda key: (key[0], str(key[1]))) for row in self._rows[key]]

    def __call__(self, envs: Envs, rollouts: list[Rollout]) -> None:
        outcomes = envs.outcomes()
        for seats, rollout in zip(envs.board.groups, rollouts, strict=True):
            for seat in np.flatnonzero(rollout.valid[0]).tolist():
                transition = {name: values[0, seat] for name, values in rollout.items()}
                self._add(seats.spec, seats.agent_of(seat), transition, outcomes[seat // len(seats.group.agents)])

    def _add(self, spec: Spec, agent: Hashable, transition: Arrays, outcome: Outcome) -> None:
        key = outcome.episode, agent
        owner: Row = (
            {"episode": outcome.episode} if agent == SOLO else {"episode": outcome.episode, "agent": str(agent)}
        )
        row = owner | {"step": self._steps[key]} | _seen(spec, transition, "") | _done(spec, transition["action"])
        # The board holds rewards as the wrappers left them, and a trace adds up to the score.
        row["reward"] = _gain(self._returns[key], outcome.returns[agent])
        row |= {"terminated": bool(transition["terminated"]), "truncated": bool(transition["truncated"])}
        row |= {f"info.{name}": value for name, value in outcome.infos.get(agent, {}).items()}
        self._rows[key].append(row)
        self._steps[key] += 1
        self._returns[key] = outcome.returns[agent]
        if row["terminated"] or row["truncated"]:
            self._rows[key].append(owner | {"step": self._steps[key]} | _seen(spec, transition, "next."))


def _seen(spec: Spec, transition: Mapping[str, np.ndarray], prefix: str) -> Row:
    row: Row = {}
    for name, leaf in spec.leaves.items():
        if leaf.size <= _MAX_COLUMNS_OF_A_LEAF:
            row |= zip(leaf_columns("obs", leaf), np.ravel(transition[prefix + name]), strict=True)
        else:
            note_once(f"The trace leaves out {name}, which has {leaf.size:,} values.")
    if spec.masked:
        row |= zip(mask_columns(spec), transition[f"{prefix}mask"].astype(int), strict=True)
    return row


def _done(spec: Spec, action: np.ndarray) -> Row:
    """The action as the env was sent it."""
    values = spec.actions.decode_leaves(action[None])
    row: Row = {}
    for leaf in spec.actions.leaves:
        row |= zip(leaf_columns("action", leaf), values[leaf.path].ravel(), strict=True)
    return row


def _gain(before: float, after: float) -> float:
    """The difference, without the digits that summing has rounded away."""
    size = max(abs(before), abs(after))
    return round(after - before, 14 - math.ceil(math.log10(size))) if size else 0.0


class EpisodeGatherer:
    """Joins the first group's steps into whole episodes, each a rollout of one seat."""

    def __init__(self) -> None:
        self.episodes: list[Rollout] = []
        self._open: dict[int, list[Rollout]] = defaultdict(list)

    def __call__(self, envs: Envs, rollouts: list[Rollout]) -> None:
        step = rollouts[0]
        for seat in np.flatnonzero(step.valid[0]).tolist():
            self._open[seat].append(Rollout({name: values[:, [seat]] for name, values in step.items()}))
            if step.ended[0, seat]:
                transitions = self._open.pop(seat)
                self.episodes.append(
                    Rollout({key: np.concatenate([each[key] for each in transitions]) for key in step})
                )
