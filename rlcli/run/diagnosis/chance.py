"""Playing a random policy on a run's own episodes, which is what tells whether the run has learned anything."""

from rlcli.run.agent import StoredAgent
from rlcli.run.diagnosis.record import Record, Score
from rlcli.run.evaluation import Evaluator
from rlcli.run.players import RANDOM, Player

# A rematch has at most this many episodes. Each side takes at most this many steps, and a tenth of the run's.
_EPISODES, _STEPS = 100, 20_000


def score_of(player: Player, record: Record, episodes: int | None = None) -> Score:
    """On the episodes of the run's result, which are not the usual ones if its score stopped it."""
    evaluator = Evaluator(player, record.config)
    evaluator.seed = (record.result or {}).get("seed", evaluator.seed)
    return Score.of_evaluation(evaluator.play(episodes)["returns"])


def rematch(agent: StoredAgent, record: Record) -> tuple[Score, Score] | None:
    """The agent's score and a random policy's on more episodes, where the usual few leave the agent's lead in doubt."""
    final, random = record.final, record.random
    if not (final and random) or final.mean <= random.mean or final.beats(random) or record.config.eval.cases:
        return None
    episodes = min(_EPISODES, int(min(_STEPS, record.steps / 10) / record.length))
    if episodes < 2 * record.config.eval.episodes:
        return None
    return score_of(agent, record, episodes), score_of(RANDOM, record, episodes)
