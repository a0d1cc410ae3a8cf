import numpy as np

from rlcli.envs.copies import EpisodeBatch, one_by_one
from rlcli.run.metrics import MetricsLog
from rlcli.run.status import RecentReturns


def test_a_batch_of_episodes_is_logged_as_its_episodes_are_one_by_one(tmp_path):
    rng = np.random.default_rng(0)
    batches = [
        EpisodeBatch(
            np.arange(games),
            {"left": rng.normal(size=games), "right": rng.normal(size=games)},
            rng.integers(1, 99, games),
            {"sometimes": np.where(np.arange(games) % 3, rng.random(games), np.nan), "never": np.full(games, np.nan)},
            np.zeros(games, bool),
        )
        for games in (1, 300, 4)
    ]
    states = []
    for finished in (batches, one_by_one(batches)):
        log, recent = MetricsLog(tmp_path / "metrics.jsonl"), RecentReturns()
        for ended in finished:
            log.record_episodes(ended)
            recent.add(ended.mean_return)
        states.append((log.state_dict()["totals"], recent.state_dict()))
    assert states[0] == states[1]
    assert states[0][0]["train/info/sometimes"][1] == 202
