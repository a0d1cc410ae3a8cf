"""The flags that every command shares: config folders, `--cfg` and multiruns."""

import yaml
from helpers import TINY, cli, train, write

import rlcli


def test_a_saved_config_repeats_its_run():
    first = train("env=toys:Guess", "seed=4", "out=é (1)", "algo.learning_rate=cosine(1e-3,0)")
    cli("train", "--config-dir", "é (1)", "--config-name", "config", "out=again")
    assert rlcli.resume("again")["weights_sha256"] == first["weights_sha256"]


def test_config_dir_is_searched_first():
    write("elsewhere/env/cartpole.yaml", "id: Acrobot-v1")
    assert "id: Acrobot-v1" in cli("train", *TINY, "--config-dir", "elsewhere", "--cfg", "job")


def test_a_multirun_shows_each_jobs_config():
    shown = yaml.safe_load_all(cli("train", "-m", "algo=ppo,dqn", "seed=range(2)", "name=é 1", "--cfg", "job"))
    jobs = [(job["algo"]["name"], job["seed"], job["name"]) for job in shown]
    assert jobs == [(algo, seed, "é 1") for algo in ("ppo", "dqn") for seed in (0, 1)]


def test_each_job_of_a_multirun_gets_the_subject_and_its_own_values():
    write("zoo/ppo/mine.yaml", "seed: 1")
    write("zoo/dqn/mine.yaml", "seed: 1")
    output = cli("zoo", "list", "-m", "algo=ppo,dqn", "env=mine")
    assert output.count("ppo/mine ") == output.count("dqn/mine ") == 1
