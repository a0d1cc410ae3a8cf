"""`eval.baseline`: a policy that plays a run's evaluation episodes too, so that each score has one to beat."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from rlcli.run.common_task import Entrant, on_one_task
from rlcli.run.config import RunConfig
from rlcli.run.evaluation import Evaluator, Listener, P, Played, Result, score_in
from rlcli.run.players import player_at


def evaluator_of(agent: P, config: RunConfig) -> Evaluator[P]:
    if config.eval.baseline is None:
        return Evaluator(agent, config)
    return _EvaluatorWithBaseline(agent, config, config.eval.baseline)


class _EvaluatorWithBaseline(Evaluator[P]):
    """Making one plays the baseline, so a faulty rule ends a run before it trains."""

    def __init__(self, agent: P, config: RunConfig, ref: str) -> None:
        super().__init__(agent, config)
        stack = config.eval.baseline_wrappers
        rules_env = self.env if stack is None else self.env.model_copy(update={"wrappers": stack})
        baseline = Entrant.of(ref, player_at(ref, "eval.baseline"), rules_env)
        _, own_config = on_one_task([Entrant("", agent, self.env), baseline], config, {})
        self._ref, self._baseline = ref, Evaluator(baseline.player, own_config)
        # By the evaluation's seed, which a test on other episodes changes.
        self._games: dict[int, list[Played]] = {}
        self._baseline.summarise(self._baseline_games())

    def _baseline_games(self) -> list[Played]:
        if self.seed not in self._games:
            self._baseline.seed = self.seed
            self._games[self.seed] = self._baseline.games()
        return self._games[self.seed]

    def play(
        self, episodes: int | None = None, watch: Callable[[Any], None] | None = None, listener: Listener | None = None
    ) -> Result:
        # SciPy is slow to load, and a run without a baseline does without it.
        from rlcli.report.scenarios.table import mean_of

        played = self.games(episodes, watch, listener)
        result = self.summarise(played)
        if episodes is not None:
            return result
        theirs, metric = self._baseline_games(), self.config.metric
        gains = [score_in(own, metric) - score_in(other, metric) for own, other in zip(played, theirs, strict=True)]
        difference = [None if math.isnan(value) else value for value in mean_of(np.array(gains))]
        comparison = {"run": self._ref, "difference": difference[0], "difference_interval": difference[1:]}
        return result | {"baseline": self._baseline.summarise(theirs) | comparison}
