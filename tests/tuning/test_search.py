"""Where a search begins, what it ranges over, and how it shares out its runs."""

import time
from pathlib import Path

import optuna
import pytest
from helpers import compose, read, write

import rlcli
from rlcli.config.catalogue import algorithms
from rlcli.config.compose import Composer
from rlcli.config.reading import read_yaml
from rlcli.run.setup import prepare
from rlcli.run.start import start
from rlcli.tuning.outfit import outfitted
from rlcli.tuning.plan import make_spec
from rlcli.tuning.result import summary
from rlcli.tuning.space import SearchSpace
from rlcli.tuning.spec import read_spec
from rlcli.tuning.strategy import Halving
from rlcli.tuning.study import Study

GAMMAS = "+space.algo.gamma=interval(0.5,0.999)"


def new_spec(*words):
    composer = Composer("tune")
    return outfitted(make_spec(composer(words), composer, words), composer, words)


def test_a_search_starts_from_the_presets_of_the_most_similar_tasks():
    for name, gamma, outputs, actions in (("near", 0.6, 2, "discrete"), ("far", 0.7, 2, "continuous")):
        task = {"observations": "vector", "actions": actions, "agents": "one", "inputs": 1, "outputs": outputs}
        write(f"zoo/ppo/{name}.yaml", f"algo: {{gamma: {gamma}}}\nevidence: {{format: 3, task: {task}}}\n")
    write("zoo/ppo/broken.yaml", "algo: [")
    starts = new_spec("env=toys:Guess", "space=none", GAMMAS, "starts=99").starts
    assert next(iter(starts.items())) == ("ppo/near", {"algo.gamma": 0.6})
    assert starts["ppo/far"] == {"algo.gamma": 0.7}
    assert "ppo/broken" not in starts
    assert len({point["algo.gamma"] for point in starts.values()}) == len(starts)


def test_a_preset_that_was_declined_is_no_start():
    starts = new_spec("algo=ppo", "env=mountain_car", "zoo=none", "starts=99").starts
    assert "ppo/pendulum" in starts
    assert "ppo/mountain_car" not in starts


def test_a_start_lies_in_the_space_even_where_the_baseline_does_not():
    starts = new_spec("env=toys:Guess", "space=none", "+space.algo.vf_coef=interval(1.0,2.0)", GAMMAS).starts
    assert {point["algo.vf_coef"] for point in starts.values()} == {1}


def test_a_default_space_holds_its_baseline_and_no_key_that_does_nothing():
    spec = new_spec("algo=ppo", "env=tictactoe")
    point = SearchSpace(spec.tune.space, spec.baseline, spec.groups).baseline_point()
    assert point.keys() == spec.tune.space.keys()
    assert point["algo.gamma"] == 1
    assert {"net.hidden", "algo.standardize_obs", "algo.n_epochs"} <= point.keys()
    assert "net.log_std_init" not in point


@pytest.mark.parametrize(
    "algo", ["a2c", "acer", "acktr", "crossq", "dqn", "ppo", "pqn", "rainbow", "td3", "tqc", "xqc"]
)
def test_a_default_space_is_mostly_valid(algo):
    supports = algorithms(Composer("train").library)[algo][0].supports
    spec = new_spec(f"algo={algo}", f"env={'cartpole' if 'discrete' in supports.actions else 'pendulum'}", "starts=0")
    space = SearchSpace(spec.tune.space, spec.baseline, spec.groups)
    draws = optuna.create_study(sampler=optuna.samplers.RandomSampler(0))
    refusals = []
    for _ in range(4):
        try:
            prepare(space.config(draws.ask(space.distributions).params))
        except rlcli.UsageError as error:
            refusals.append(str(error))
    assert len(refusals) <= 1, refusals


def test_auto_searches_the_algorithms_that_fit_at_equal_costs(small_study, made_up):
    made_up(lambda tree, job: [float(tree["algo"]["name"] == "pqn")])
    words = "algo=auto", "env=toys:Guess", "tracking.mlflow=false", "workers=1", "out=study", "holdout_seeds=7"
    result = small_study(*words, "trials=5", "starts=0", base=())
    study = Study(Path("study"), read_spec(Path("study")))
    assert study.spec.algorithms == ["ppo", "pqn", "dqn"]
    for trial in study.trials():
        assert trial.user_attrs["size"]["cost"] == pytest.approx(study.spec.baseline_cost, rel=0.1)
    assert result["published"] == "zoo/pqn/toys_Guess.yaml"
    assert compose("algo=pqn", "env=toys:Guess")["steps"] == result["best_values"]["steps"]


def test_shortened_runs_are_followed_by_long_ones_whose_best_is_the_policy_to_use(small_study, made_up, capsys):
    made_up(lambda tree, job: [-job.trial if job.stage == "long" else job.trial - 9])
    words = "algo=auto", "env=toys:Guess", "tracking.mlflow=false", "workers=1", "out=study", "holdout_seeds=1"
    result = small_study(*words, "trials=2", "time=200", base=())
    spec = read_spec(Path("study"))
    assert (result["best_trial"], result["long_run"]["trial"]) == (1, 0)
    assert result["long_run"]["steps"] == pytest.approx(spec.baseline["steps"] * 25 / spec.baseline_cost, rel=0.05)
    assert result["best_run"].startswith("trials/long-0-")
    assert "The policy to use is the baseline after" in capsys.readouterr().out


def test_auto_sizes_its_runs_even_where_one_algorithm_fits(capsys):
    spec = new_spec("algo=auto", "env=pendulum", "algorithms=[dqn]", "time=20", "workers=1")
    assert (spec.rivals, spec.is_auto, spec.is_shortened) == ({}, True, True)
    assert "dqn is left out of the search" in capsys.readouterr().err


def test_auto_says_when_its_time_allows_no_run(small_study, made_up, monkeypatch):
    made_up(lambda tree, job: [0])
    monkeypatch.setattr("rlcli.tuning.supervisor.Supervisor._start_worker", lambda supervisor: None)
    with pytest.raises(rlcli.RunError, match=r"No run finished within time=1\. Give more, and a new out"):
        small_study("algo=auto", "env=toys:Guess", "tracking.mlflow=false", "workers=1", "time=1", base=())


def test_a_test_that_was_cut_too_short_to_pass_does_not_deny_a_gain(small_study, made_up):
    made_up(lambda tree, job: [job.trial])
    result = small_study(GAMMAS, "holdout_seeds=5") | {"untested_seeds": 5}
    assert "too few seeds to prove a gain" in summary(result, read_spec(Path("study")).baseline, Path("study"))


@pytest.mark.parametrize("word", ["pruner.keep=2", "pruner.pause_at=1"])
def test_halving_names_the_share_that_is_out_of_range(small_study, word):
    with pytest.raises(rlcli.UsageError, match=f"^{word}: should be"):
        small_study(GAMMAS, "pruner=halving", word)


def test_the_search_ends_in_time_for_the_later_stages(small_study, made_up, monkeypatch):
    """Each run takes ten seconds of a clock that only runs move."""
    clock = [time.time()]
    monkeypatch.setattr(time, "time", lambda: clock[0])

    def scores(tree, job):
        clock[0] += 10
        return [tree["algo"]["gamma"]]

    made_up(scores, seconds=10)
    began = clock[0]
    result = small_study(GAMMAS, "trials=null", "time=1000", "finalists=3", "holdout_seeds=10")
    assert 850 < clock[0] - began <= 1000
    assert len(result["tuned"]["seeds"]) == 10


@pytest.mark.slow
def test_auto_ends_with_a_policy_however_short_its_time():
    result = rlcli.tune("algo=auto", "env=toys:Guess", "tracking.mlflow=false", time=45, out="study")
    assert rlcli.evaluate(result["folder"])["score"] > 2.5


def test_a_paused_trial_continues_to_the_weights_that_it_would_have_had(small_study, monkeypatch):
    # Trial 1 is paused when it arrives, and promising once another has arrived. Trial 2 never is.
    monkeypatch.setattr(Halving, "is_promising", lambda _, study, trial: trial.number == 1 and len(study.trials) > 2)
    words = GAMMAS, "env=toys:Guess", "steps=320", "eval.every=32", "pruner=halving", "trials=3", "extra_seeds=0"
    assert small_study(*words)["trials"] == {"COMPLETE": 2, "PRUNED": 1}
    (continued,), (left,) = (Path("study/trials").glob(f"search-{number}-*") for number in (1, 2))
    assert read(left / "result.json")["steps"] == 96
    config = read_yaml(continued / "config.yaml")
    straight = start(config | {"out": "straight"})
    assert read(continued / "result.json")["weights_sha256"] == straight["weights_sha256"]


@pytest.mark.parametrize(("third", "is_promising"), [(0.5, False), (1.5, False), (2.5, True)])
def test_halving_keeps_the_best_third(third, is_promising):
    study = optuna.create_study(direction="maximize", pruner=Halving(evaluations=11, pause_at=0.3, keep=0.33))
    for score in (1, 2, third):
        trial = study.ask()
        trial.report(9, 2)
        assert not trial.should_prune()
        trial.report(score, 3)
    assert trial.should_prune() != is_promising
