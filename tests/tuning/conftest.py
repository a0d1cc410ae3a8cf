import pytest
from helpers import TINY, compose

from rlcli.config.compose import Composer
from rlcli.tuning import coordinator
from rlcli.tuning.supervisor import Supervisor
from rlcli.tuning.worker import work_on

SMALL_STUDY = (
    *(word for word in TINY if word != "zoo=none"),
    *("steps=32", "env=toys:Toy", "out=study", "space=none", "workers=1"),
    *("trials=2", "finalists=1", "holdout_seeds=1"),
)


@pytest.fixture
def small_study(monkeypatch):
    """Runs a study whose one worker is this process, and which draws no plots. Both save seconds."""

    def work_here(supervisor):
        work_on(supervisor._study.folder, supervisor._study.spec, supervisor._deadline, supervisor._permit)

    def tune(*words):
        words = *SMALL_STUDY, *words
        return coordinator.tune(compose(*words, command="tune"), Composer("tune"), words)

    monkeypatch.setattr(Supervisor, "_start_worker", work_here)
    monkeypatch.setattr("rlcli.tuning.plots.draw", lambda study, result: None)
    return tune
