"""What a study makes of its runs' scores and costs. Most of these studies make their scores up, and train nothing."""

from pathlib import Path

import numpy as np
import pytest
from helpers import compose, needs_compiler, read

import rlcli
from rlcli.config.compose import Composer
from rlcli.config.reading import read_yaml
from rlcli.run.setup import prepare
from rlcli.tuning.cost import Cost
from rlcli.tuning.objective import RunScores
from rlcli.tuning.spec import Rates, read_spec
from rlcli.tuning.study import Study, size_of

RATES = Rates(env=1e-5, acting=1e-10, learning=1e-10)
GAMMAS = "+space.algo.gamma=interval(0.5,0.999)"
TEST = "holdout_seeds=7", "holdout_draw=0"


def cost_of(*words):
    return Cost.of(prepare(compose("env=CartPole-v1", "zoo=none", *words)), RATES)


@pytest.mark.parametrize("word", ["algo.n_epochs=10", "net.hidden=[128,128]", "algo.batch_size=64", "algo.n_steps=16"])
def test_more_work_costs_more(word):
    assert cost_of(word).seconds(10_240) > cost_of().seconds(10_240)


def test_muon_costs_more_than_adam_and_most_so_in_a_wide_net():
    def ratio(word):
        return cost_of(word).learning / cost_of(word, "algo.optimizer=adam").learning

    assert 1 < ratio("net.hidden=[32,32]") < ratio("net.hidden=[256,256]")


def test_a_warm_up_costs_no_updates():
    cost = cost_of("algo=dqn", "algo.learning_starts=1024", "algo.train_freq=4")
    assert cost.seconds(1024) == pytest.approx(1024 * cost.collecting)
    assert cost.seconds(2048) == pytest.approx(2048 * cost.collecting + 1024 * cost.learning)


def test_the_steps_within_an_allowance_cost_about_that():
    rng = np.random.default_rng(0)
    for _ in range(200):
        cost = Cost(*rng.uniform(1e-5, 1e-3, 2), warm_up=int(rng.integers(1000)), rollout=int(rng.integers(1, 500)))
        seconds = cost.seconds(int(rng.integers(10_000, 1_000_000)))
        assert cost.seconds(cost.steps_within(seconds)) == pytest.approx(seconds, rel=0.08)
        assert cost.steps_within(0) > cost.warm_up


def test_a_run_has_reached_a_target_once_it_stays_there():
    run = RunScores(9, [9, 4, 9], [(0.2, 9), (0.4, 1), (0.6, 9), (0.8, 4), (1.0, 9)], 1, 1)
    assert [run.share_to_reach(target) for target in (1, 4, 9, 10)] == [0.2, 0.6, 1.0, 1.0]
    assert (run.for_choosing("time"), run.for_choosing("final")) == (4, 22 / 3)


def test_the_search_goes_by_the_last_evaluations_and_the_test_by_the_final_policy(small_study, made_up):
    made_up(lambda tree, job: [9, 9, 0] if job.trial == 1 else [0, 0, 1])
    result = small_study(GAMMAS, "trials=3", *TEST)
    assert (result["best_trial"], result["tuned"]["mean"], result["improved"]) == (1, 0, False)


@pytest.mark.parametrize(
    ("words", "confirm", "holdout"),
    [(["steps=10000"], 30, 100), (["steps=1000"], 10, 20), (["steps=10000", "eval.episodes=10"], 10, 10)],
)
def test_the_later_stages_play_more_episodes_where_those_are_cheap(small_study, monkeypatch, words, confirm, holdout):
    episodes = {}

    def train(study, tree, job, callbacks, was_paused=False):
        episodes[job.stage] = tree["eval"]["episodes"]
        return RunScores(job.trial, [job.trial], [(1.0, job.trial)], 1, 1, episode_length=10 if job.trial else 2)

    monkeypatch.setattr("rlcli.tuning.training._train", train)
    base = "env=toys:Toy", "tracking.mlflow=false", "workers=1", "out=study", "space=none", "trials=3"
    result = small_study(GAMMAS, *words, *TEST, base=base)
    assert episodes == {"search": 10, "confirm": confirm, "holdout": holdout}
    assert read_yaml(Path(result["published"]))["evidence"]["settings"]["eval"]["episodes"] == holdout


def test_only_a_contender_gets_extra_seeds_and_a_lucky_one_loses_by_them(small_study, made_up):
    luck = iter([9, -9])
    jobs = made_up(lambda tree, job: [next(luck) if job.trial == 1 else {0: 1, 2: 0, 3: 2}[job.trial]])
    assert small_study(GAMMAS, "trials=4")["best_trial"] == 3
    assert [job.trial for job in jobs if job.stage == "search"] == [0, 1, 1, 2, 3, 3, 3]


def test_a_study_for_time_finds_the_fewest_steps_that_will_do(small_study, made_up, capsys):
    made_up(lambda tree, job: [float(tree["steps"] >= 5000)])
    result = small_study(GAMMAS, "steps=100000", "objective=time", "target=1", "trials=20", *TEST)
    assert 5000 * 1.3 <= result["best_values"]["steps"] <= 7000 * 1.3
    assert (result["time"]["tuned"]["reached"], result["improved"]) == (7, True)
    assert result["time"]["saving"] > 0.9
    preset = read_yaml(Path(result["published"]))
    assert preset["steps"] == preset["evidence"]["steps"] == result["best_values"]["steps"]
    assert preset["evidence"]["time"] == result["time"]
    assert "Reaching 1 and staying there" in capsys.readouterr().out


@needs_compiler
def test_a_short_winner_runs_on_the_engine_that_its_cost_was_reckoned_for(small_study, made_up):
    made_up(lambda tree, job: [float(prepare(tree).hardware.engine == "native")])
    result = small_study(GAMMAS, "engine=auto", "steps=2000", "objective=time", "target=1", "trials=4", *TEST)
    assert result["improved"]
    words = "algo=ppo", "env=toys:Toy", "steps=32"
    engines = [prepare(Composer("train")([*words, *more])).hardware.engine for more in ([], ["zoo=none"])]
    assert engines == ["native", "eager"]


def test_every_rival_of_a_baseline_that_reaches_the_target_is_cheaper_with_its_headroom(small_study, made_up):
    made_up(lambda tree, job: [float(job.trial == 0)])
    small_study(GAMMAS, "steps=100000", "objective=time", "target=1", "trials=15")
    baseline, *rivals = Study(Path("study"), read_spec(Path("study"))).trials()
    assert max(size_of(rival)["later_cost"] for rival in rivals) < 0.9 * size_of(baseline)["cost"]


def test_a_cheap_config_that_often_misses_on_new_seeds_is_not_published(small_study, made_up):
    misses = iter([0, 0, 1, 1, 1, 1, 1])
    made_up(lambda tree, job: [next(misses) if job.stage == "holdout" and job.trial else 1])
    result = small_study(GAMMAS, "steps=100000", "objective=time", "target=1", "trials=8", *TEST)
    assert (result["time"]["tuned"]["reached"], result["improved"], result["published"]) == (5, False, None)


def test_a_target_that_nothing_reaches_is_said_so(small_study, made_up, capsys):
    made_up(lambda tree, job: [0])
    assert not small_study(GAMMAS, "steps=10000", "objective=time", "target=1", "trials=4")["improved"]
    assert "No rival reached the target" in capsys.readouterr().out


@pytest.mark.parametrize(("baseline", "target"), [(500, 475), (250, None)])
def test_a_baseline_at_the_ceiling_gets_a_target_suggested(small_study, made_up, capsys, baseline, target):
    made_up(lambda tree, job: [{0: baseline, 1: 0}.get(job.trial, 500)])
    assert small_study(GAMMAS, "trials=6", *TEST).get("suggested_target") == target
    assert ("objective=time target=475" in capsys.readouterr().out) == bool(target)


def test_a_real_study_for_time_draws_its_front(tune_here):
    words = "env=toys:Toy", "steps=256", "objective=time", "target=1", "extra_seeds=1", "trials=3"
    result = tune_here(GAMMAS, *words)
    assert result["time"]["tuned"]["cost"] < result["time"]["baseline"]["cost"]
    assert read(f"study/{result['best_run']}/result.json")["score"] >= 1
    assert Path("study/front.png").is_file()


@pytest.mark.parametrize(("word", "message"), [("objective=time", "Add target="), ("target=3", "Add objective=time")])
def test_a_target_goes_with_its_objective(small_study, word, message):
    with pytest.raises(rlcli.UsageError, match=message):
        small_study(GAMMAS, word)
