"""Studies that are killed, stopped, stuck or someone else's."""

import os
import signal
import subprocess
import time
from pathlib import Path

import pytest
from helpers import RLCLI, TINY, wait_for, write
from optuna.trial import TrialState

import rlcli
from rlcli.base import signals, trust
from rlcli.base.errors import Stopped
from rlcli.base.stopping import permit_to_work, while_permitted
from rlcli.config.reading import read_yaml
from rlcli.tuning import worker
from rlcli.tuning.spec import read_spec
from rlcli.tuning.study import Study

GAMMAS = "+space.algo.gamma=interval(0.5,0.9)"


def opened_study():
    return Study(Path("study"), read_spec(Path("study")))


@pytest.fixture
def become_someone_else(monkeypatch, tmp_path):
    def forget():
        monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "other user"))
        monkeypatch.setenv(trust.CHOSEN, "")

    return forget


def test_someone_elses_cmaes_study_needs_trust(small_study, become_someone_else):
    words = GAMMAS, "sampler=cmaes"
    small_study(*words, "trials=1")
    assert small_study(*words)["trials"] == {"COMPLETE": 2}
    become_someone_else()
    for _ in range(2):
        with pytest.raises(trust.Untrusted, match=r"unpickle.*--trust"):
            small_study(*words, "trials=3")
    with trust.granted():
        assert small_study(*words, "trials=3")["trials"] == {"COMPLETE": 3}


def test_the_sampler_that_would_run_decides_and_not_the_one_that_the_study_says_was_asked_for(small_study):
    small_study(GAMMAS, "trials=1", "sampler=random")
    text = Path("study/study.yaml").read_text()
    write("study/study.yaml", text.replace("kind: random", "kind: cmaes", 1))
    with pytest.raises(trust.Untrusted, match="unpickle"):
        small_study(GAMMAS, "sampler=random")


def test_a_new_study_takes_over_no_journal(small_study):
    small_study(GAMMAS, "trials=1")
    write("new/journal.log", Path("study/journal.log").read_bytes())
    with pytest.raises(rlcli.UsageError, match="holds trials, but not the settings"):
        small_study(GAMMAS, "sampler=cmaes", "out=new")


def test_continuing_someone_elses_study_does_not_vouch_for_it(small_study, become_someone_else):
    small_study(GAMMAS, "trials=1")
    become_someone_else()
    assert small_study(GAMMAS)["trials"] == {"COMPLETE": 2}
    assert not trust.is_own(read_yaml(Path("study/study.yaml")))


def test_code_that_the_user_didnt_choose_stops_the_study_and_costs_no_trial(small_study):
    """The space that the study runs is not the one that it shows to the command."""
    space = "+space.callbacks.mine._target_=choice(toys.Counter)"
    small_study(space, "trials=1")
    write("theirs.py", "import toys\nopen('ran', 'w').close()\nCounter = toys.Counter\n")
    text = Path("study/study.yaml").read_text()
    write("study/study.yaml", text.replace("toys.Counter", "theirs.Counter", 1))
    with pytest.raises(trust.Untrusted, match=r"theirs\.Counter"):
        small_study(space)
    assert not Path("ran").exists()
    with trust.granted():
        assert small_study(space)["trials"] == {"COMPLETE": 2}
    assert not opened_study().redrawn_trials()


def test_cmaes_adapts_a_key_whose_range_the_baseline_lies_outside(small_study):
    small_study(GAMMAS, "+space.algo.gae_lambda=interval(0.5,1.0)", "sampler=cmaes", "trials=1")
    study = opened_study()
    assert list(study.trials()[0].params) == ["algo.gae_lambda"]
    gammas = []
    for _ in range(80):
        trial = study._draw()
        gammas.append(trial.params["algo.gamma"])
        study.optuna.tell(trial, -abs(gammas[-1] - 0.8))
    # At random, one draw in four would be this near.
    assert sum(abs(gamma - 0.8) < 0.05 for gamma in gammas[-20:]) >= 17


def test_redraws_are_bounded_and_the_summary_says_why(small_study, monkeypatch, capsys):
    score_trial = worker.score_trial

    def refuse_all_but_the_baseline(study, trial):
        if trial.number:
            raise rlcli.UsageError("no such gear")
        return score_trial(study, trial)

    monkeypatch.setattr(worker, "score_trial", refuse_all_but_the_baseline)
    result = small_study(GAMMAS, "sampler=random")
    assert (result["trials"], result["redrawn"]["invalid"]) == ({"COMPLETE": 1}, 100)
    assert "100 invalid points. The last: no such gear" in capsys.readouterr().out


KILLER = """
import rlcli

class Killed(BaseException):
    pass

class Kill(rlcli.Callback):
    '''Ends each attempt at the search's trial after it has made that many rollouts.'''

    def __init__(self, rollouts):
        self.left = rollouts

    def on_step(self, run):
        self.left -= 1
        if self.left < 0 and "search-1" in str(run.folder):
            raise Killed
"""


@pytest.mark.parametrize(("rollouts", "state"), [(1, TrialState.COMPLETE), (0, TrialState.FAIL)])
def test_kills_count_against_a_trial_only_while_it_saves_nothing_new(small_study, rollouts, state):
    write("killer.py", KILLER)
    import killer

    words = GAMMAS, "steps=128", "checkpoint.every=32", f"callbacks.kill={{_target_:killer.Kill,rollouts:{rollouts}}}"
    for _ in range(3):
        with pytest.raises(killer.Killed):
            small_study(*words)
    small_study(*words)
    assert opened_study().trials()[1].state == state


def test_a_worker_is_told_to_stop_without_a_signal_from_outside():
    with permit_to_work() as permit, while_permitted(permit.lock_file):
        assert not signals.pending()
        permit.release()
        while not signals.pending():
            time.sleep(0.01)
        with pytest.raises(Stopped):
            signals.raise_if_pending("Stopped.")


@pytest.mark.slow
@pytest.mark.parametrize("launcher", ["basic", "joblib", "submitit_local"])
@pytest.mark.parametrize("is_ctrl_c", [True, False])
def test_stopping_a_study_saves_every_running_trial(launcher, is_ctrl_c):
    words = *TINY, GAMMAS, "env=toys:Sleepy", "steps=1e6", "checkpoint.every=0", "log.every=32", "workers=2"
    command = *RLCLI, "tune", *words, "space=none", "out=study", f"hydra/launcher={launcher}"
    with Path("log").open("w") as log:
        process = subprocess.Popen(command, stderr=log, start_new_session=True)
    wait_for(lambda: len(list(Path("study/trials").glob("*/metrics.jsonl"))) == 2, process)
    if is_ctrl_c:
        os.killpg(process.pid, signal.SIGINT)
    else:
        process.terminate()
    assert process.wait() == (130 if is_ctrl_c else 143)
    assert len(list(Path("study/trials").glob("*/checkpoints/last/checkpoint.json"))) == 2
    assert [trial.user_attrs["attempts"] for trial in opened_study().trials()] == [0, 0]
    assert "Traceback" not in Path("log").read_text()
