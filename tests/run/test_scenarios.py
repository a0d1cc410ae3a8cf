"""Policies by scenarios, listed episodes, totals of `info`, and a run's baseline."""

import csv
import sys
from collections import Counter
from pathlib import Path

import markets
import numpy as np
import pytest
from helpers import TINY, compose, interrupted, read, rows, train, write
from scipy import stats

import rlcli
from rlcli.base.scoring import task_id
from rlcli.cli import eval as eval_command
from rlcli.envs import infos

MARKET = "env=markets:Market"
DAYS = "eval.cases=[{options:{day:3}},{seed:5},{seed:6,options:{day:10}}]"


def table(*refs, **keys):
    return rlcli.evaluate(list(refs), **{"episodes": 4} | keys)


def column(result, name, policy):
    return [row[name] for row in result["episodes"] if row["policy"] == policy]


def read_csv(path):
    with open(path, newline="") as file:
        return list(csv.DictReader(file))


def test_every_policy_plays_the_same_episodes_through_its_own_wrappers(capsys):
    train(MARKET, "env.wrappers.frame_stack={n:3}", "out=stacked")
    train(MARKET, "env.kwargs.level=2", "env.wrappers.time_limit.steps=2", "eval.seed=9", "out=other")
    write("conf/scenario/dear.yaml", "env: {kwargs: {level: 3, country: NO}}\neval: {episodes: 12}")
    write("conf/scenario/short.yaml", "env:\n  wrappers: {time_limit: {steps: 1}}\neval:\n  # episodes: 3\n")
    words = "runs=[markets:sell,stacked,other,random]", "scenarios=[default,dear,short]", "out=out", "trace=t.csv"
    eval_command.run(compose(*words, command="eval"))

    episodes, summary = read_csv("out/episodes.csv"), read_csv("out/summary.csv")
    assert list(episodes[0])[:6] == ["policy", "scenario", "episode", "return", "length", "info.day"]

    def of(policy, scenario, name="return"):
        return np.array(
            [float(row[name]) for row in episodes if (row["policy"], row["scenario"]) == (policy, scenario)]
        )

    for scenario, level, length, count in (("default", 1, 4, 2), ("dear", 3, 4, 12), ("short", 1, 1, 2)):
        days = of("markets:sell", scenario, "info.day")
        assert len(set(days)) == count
        assert of("markets:sell", scenario).tolist() == (days * level * length).tolist()
        for policy in ("stacked", "other", "random"):
            assert of(policy, scenario, "info.day").tolist() == days.tolist()
            assert set(of(policy, scenario, "length")) == {length}
    assert of("stacked", "default").tolist() == read("stacked/result.json")["returns"]

    (line,) = (row for row in summary if (row["policy"], row["scenario"]) == ("stacked", "dear"))
    interval = stats.ttest_rel(of("stacked", "dear"), of("markets:sell", "dear")).confidence_interval()
    assert [float(line["difference_low"]), float(line["difference_high"])] == pytest.approx(list(interval))
    assert (line["verdict"], float(line["worst"])) == ("better", of("stacked", "dear").min())
    printed = capsys.readouterr().out
    assert "other plays with env.kwargs.level=none, as all do here. Its own run has 2." in printed
    assert f"[{interval.low:,.0f} to {interval.high:,.0f}]" in printed
    assert {row["info.country"] for row in read_csv("t.csv") if row["scenario"] == "dear"} == {"NO", ""}
    assert Path("out/index.html").read_text().count("<img") == 6


def test_a_policy_keeps_the_arguments_that_shape_its_observations():
    train(MARKET, "env.kwargs={window:2,level:5}", "out=wide")
    result = table("markets:sell", "wide", env="markets:Market")
    assert column(result, "info.day", "wide") == column(result, "info.day", "markets:sell")
    assert "wide needs its own env.kwargs.window=2 for its spaces, and the others have none." in result["warnings"]
    assert "wide plays with env.kwargs.level=none, as all do here. Its own run has 5." in result["warnings"]


def test_a_wrapper_that_a_scenario_adds_goes_inside_a_policys_own():
    train(MARKET, "env.wrappers.frame_stack={n:2}", "out=stacked")
    write("conf/scenario/spied.yaml", "env: {wrappers: {observation_lambda: {function: 'spy:see'}}}")
    write("spy.py", "SHAPES = set()\ndef see(x):\n    SHAPES.add(x.shape)\n    return x\n")
    warnings = table("stacked", "random", scenarios=["spied"])["warnings"]
    assert "stacked plays through env.wrappers.observation_lambda, which it was not trained with." in warnings
    assert list(sys.modules["spy"].SHAPES) == [(1,)]


@pytest.mark.parametrize(
    ("scenario", "message"),
    [
        (
            "env: {kwargs: {window: 2}}",
            r"Scenario bad: markets:sell: It changes the spaces, from .*\(1,\).* to .*\(2,\)",
        ),
        ("env: {kwargs: {limit: 9}}", "changes the spaces"),
        ("env: {kwarg: {level: 2}}", "Scenario bad: Unknown key env.kwarg. Did you mean kwargs"),
        ("evals: {episodes: 2}", "bad.yaml: a scenario has the sections env and eval, and no evals"),
        ("algo: {gamma: 0.5}", "and no algo"),
        ("env: cartpole", "env should hold keys"),
        ("eval: {cases: [{day: 1}]}", "Scenario bad: eval.cases: .*no day.* {options: {day: ...}}"),
        ("eval: {cases: []}", "eval.cases"),
        (None, "Unknown scenario bad"),
    ],
)
def test_a_bad_scenario_is_refused_before_anything_plays(scenario, message, monkeypatch):
    monkeypatch.setattr(markets.Market, "step", None)
    if scenario:
        write("conf/scenario/bad.yaml", scenario)
    with pytest.raises(rlcli.UsageError, match=message):
        table("markets:sell", env="markets:Market", scenarios=["default", "bad"], out="out")
    assert not Path("out").exists()


@pytest.mark.parametrize(
    ("env", "action", "message"),
    [
        ("markets:Market", "1 / 0", r"failed in episode 1, at step 2. ZeroDivisionError[\s\S]*rules.py"),
        ("markets:Market", "[7.1]", "illegal action in episode 1, at step 2. .* outside its bounds, -3 to 7"),
        ("markets:Market", "[float('nan')]", "NaN"),
        ("markets:Market", "[1, 2]", r"shape \(2,\)"),
        ("markets:Market", "None", "should be an array of numbers"),
        ("toys:Toy", "2", "outside Discrete"),
        ("toys:Toy", "0.5", "holds 0.5"),
        ("toys:Masked", "mask.argmin()", "action_mask forbids"),
        ("toys:Nested", "{'gear': 1}", "There is no action.force"),
    ],
)
def test_a_faulty_function_is_named_with_its_episode_and_step(env, action, message):
    write(
        "rules.py",
        "starts = []\n"
        "def rule(observation, step, spec, rng, mask):\n"
        "    starts.extend([0] * (step == 0))\n"
        f"    if (len(starts), step) == (2, 2):\n        return {action}\n"
        "    return spec.actions.decode(spec.actions.random(rng, mask))\n",
    )
    with pytest.raises(rlcli.RunError, match=f"^The policy rules:rule .*{message}"):
        rlcli.evaluate("rules:rule", env=env)


def test_a_rule_may_keep_state_and_its_action_reaches_the_env_unrounded():
    result = table("markets:counting", "markets:hold", lambda observation: [1], env="markets:Market")
    days = np.array(column(result, "info.day", "markets:hold"))
    assert column(result, "return", "markets:counting") == (10 * days).tolist()
    assert column(result, "info.traded", "markets:hold") == [0] * 4
    assert result["summary"][2]["mean"] == 4 * days.mean()


def test_a_function_needs_an_env_and_has_no_weights_but_a_folder_of_its_name_comes_first():
    with pytest.raises(rlcli.UsageError, match="run=random has no env of its own"):
        rlcli.evaluate("random")
    with pytest.raises(rlcli.UsageError, match="has no weights"):
        rlcli.load("markets:sell")
    assert train(MARKET, "out=random")["returns"] == rlcli.evaluate("random")["returns"]


@pytest.mark.parametrize("words", [[MARKET, "eval.n_envs=2"], ["env=markets:markets", "env.batched=true"]])
def test_cases_list_the_episodes(words):
    result = rlcli.evaluate("markets:sell", *words, DAYS.replace("{seed:5}", "{seed:5},{seed:5}"), "episodes=1")
    by_seed = markets.Market().reset(seed=5)[0].item()
    assert result["returns"] == [12, 4 * by_seed, 4 * by_seed, 40]


def test_cases_and_a_metrics_reduction_are_part_of_the_task():
    fee = "eval.metric=fee", "env.info.fee=sum"
    variants = [[], [DAYS], ["eval.cases=[{seed:1}]"], [fee[0]], fee]
    assert len({task_id(compose(MARKET, *words)) for words in variants}) == len(variants)
    assert task_id(compose(MARKET, fee[1], "eval.baseline=random")) == task_id(compose(MARKET))


@pytest.mark.parametrize(
    "words",
    [
        [MARKET],
        [MARKET, "env.wrappers.frame_skip.skip=2"],
        ["env=markets:markets", "env.batched=true"],
        ["env=markets:markets", "env.batched=true", "env.kwargs.mode=NextStep"],
    ],
)
def test_numbers_in_every_steps_info_are_logged(words, capsys, monkeypatch):
    monkeypatch.setattr(infos, "_names_seen", set())
    monkeypatch.setattr(infos, "_episodes_without", Counter())
    result = train(*words, "env.info={fee:sum,day:mean,rare:last,fees:sum}", "eval.metric=fee")
    row = rows(result["folder"])[-1]
    assert (result["score"], row["train/info/fee"], row["eval/info/rare"], row["train/info/rare"]) == (10, 10, 5, 5)
    assert result["info"]["day"] == rlcli.evaluate(result["folder"], "env.info.day=last")["info"]["day"]
    warnings = [line for line in capsys.readouterr().err.splitlines() if "env.info" in line]
    assert warnings == ["Warning: env.info.fees has been in no step's info so far. Did you mean fee?"]


def test_totals_of_info_survive_a_resume_from_the_envs_state():
    words = *TINY, MARKET, "env.info.fee=sum", "algo.n_steps=3", "algo.batch_size=6", "log.every=1", "steps=36"
    folder = rlcli.resume(interrupted(*words, at=18))["folder"]
    assert {row["train/info/fee"] for row in rows(folder) if "train/info/fee" in row} == {10}


@pytest.mark.parametrize("day", ["self.day", "np.random.rand()", "self.resets", "np.random.default_rng().random()"])
def test_episodes_are_called_the_same_only_if_they_repeat(day):
    module = f"days_{abs(hash(day))}"
    write(
        f"{module}.py",
        "import markets, numpy as np\n"
        "class Days(markets.Market):\n"
        "    resets = 0\n"
        "    def reset(self, **keys):\n"
        "        super().reset(**keys)\n"
        "        self.resets += 1\n"
        f"        self.day = {day}\n"
        "        return self.see(), {}\n",
    )
    warnings = table("markets:sell", "random", env=f"{module}:Days")["warnings"]
    assert any("played again" in warning for warning in warnings) == (day != "self.day")


def test_in_a_competitive_game_info_is_the_policys_own():
    write(
        "duel.py",
        "from pettingzoo.classic.rps.rps import raw_env\n"
        "class Duel(raw_env):\n"
        "    def step(self, action):\n"
        "        self.infos = {agent: {'place': int(agent[-1]), 'paid': 2 * int(agent[-1])} for agent in self.agents}\n"
        "        super().step(action)\n",
    )
    words = "env=duel:Duel", "env.kwargs.max_cycles=1", "env.competitive=true", "env.info.paid=mean"
    episodes = rlcli.evaluate(["random"], *words, episodes=2)["episodes"]
    own = [(row["agent"], row["info.place"], row["info.paid"]) for row in episodes]
    assert own == [("player_0", 0, 0), ("player_1", 1, 2)]


def test_a_baseline_is_shown_and_leaves_training_alone(capsys):
    words = MARKET, "env.wrappers.frame_stack={n:2}", "eval.episodes=3", "eval.every=64"
    result = train(*words, "eval.baseline=markets:sell", "log.progress=true", "out=run")
    assert result["weights_sha256"] == train(*words, "out=alone")["weights_sha256"]

    own = rlcli.evaluate("markets:sell", MARKET, episodes=3)["returns"]
    interval = stats.ttest_rel(result["returns"], own).confidence_interval()
    assert (result["baseline"]["returns"], result["baseline"]["run"]) == (own, "markets:sell")
    assert result["baseline"]["difference_interval"] == pytest.approx(list(interval))
    assert {row["baseline/return"] for row in rows("run") if "eval/return" in row} == {np.mean(own)}
    shown = "".join(capsys.readouterr())
    assert f"baseline {np.mean(own):,.0f}" in shown
    assert "Baseline markets:sell: " in shown
    assert rlcli.resume("run", steps=192)["baseline"]["returns"] == own


def test_a_faulty_baseline_ends_a_run_before_it_trains():
    write("broken.py", "def rule(observation):\n    return [99]\n")
    with pytest.raises(rlcli.RunError, match="broken:rule gave an illegal action in episode 0, at step 0"):
        train(MARKET, "eval.baseline=broken:rule", "out=run")
    assert not Path("run/metrics.jsonl").exists()


def test_listed_episodes_are_never_called_other_episodes():
    stop = "callbacks.stop_at_return.threshold=-1e9", "eval.every=64", "eval.baseline=random"
    fresh, listed = train(MARKET, *stop, "out=fresh"), train(MARKET, *stop, DAYS, "out=listed")
    assert (fresh["steps"], listed["steps"], "seed" in fresh, "seed" in listed) == (64, 64, True, False)
    assert fresh["baseline"]["info"]["day"] == fresh["info"]["day"] != rows("fresh")[-1]["eval/info/day"]
    assert len(rlcli.compare(["fresh", "listed"])["env"].unique()) == 2


def test_users_text_stays_text():
    train(MARKET, "out='=<b>$x$'")
    write("conf/scenario/a&b.yaml", "env: {kwargs: {country: '<script>'}}")
    table("random", "=<b>$x$", scenarios=["a&b"], out="out")
    page = Path("out/index.html").read_text()
    assert ("<b>" in page, "<script>" in page, "=&lt;b&gt;$x$" in page) == (False, False, True)
    assert read_csv("out/summary.csv")[1]["policy"] == "'=<b>$x$"
