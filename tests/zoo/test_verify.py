"""Running a preset again, against its evidence or to give it some."""

import json
from pathlib import Path

import pytest
from helpers import cli, read, write

import rlcli
from rlcli.config.compose import Composer
from rlcli.config.reading import read_yaml
from rlcli.zoo import verify


def test_verify_fails_a_preset_that_falls_short():
    evidence = {"seeds": [1, 2], "returns": [9.0, 9.1], "steps": 32, "settings": {"tracking": {"mlflow": False}}}
    write("zoo/ppo/toys_Toy.yaml", json.dumps({"algo": {"n_steps": 4}, "evidence": evidence}))
    assert "Not verified: a mean of 3" in cli("zoo", "verify", "algo=ppo", "env=toys:Toy", code=1)


SMALL_PRESET = "steps: 32\ntracking: {mlflow: false}\nalgo: {n_steps: 4}  # why\n"


@pytest.mark.parametrize(
    ("text", "keeps_comment"),
    [
        (SMALL_PRESET, True),
        (f"evidence:\n  seeds: [1]\n\n  mean: 0\n{SMALL_PRESET}".replace("\n", "\r\n"), True),
        ('{"steps": 32, "tracking": {"mlflow": false}, "algo": {"n_steps": 4}, "evidence": {}}  # why', False),
    ],
)
def test_recording_evidence_keeps_the_rest_of_a_preset(text, keeps_comment):
    write(path := Path("zoo/ppo/toys_Toy.yaml"), text)
    preset = Composer("train"), "ppo", "toys:Toy"
    verify.record(*preset, 2, 1)
    stored = read_yaml(path)
    assert (stored["algo"], stored["evidence"]["returns"]) == ({"n_steps": 4}, [3, 3])
    assert ("# why" in path.read_text()) == keeps_comment
    assert "exactly" in verify.verify(*preset, 2)


@pytest.mark.slow
def test_a_preset_that_stops_on_its_score_gets_evidence_from_other_episodes():
    text = "steps: 64\nalgo: {n_steps: 8}\neval: {episodes: 2}\ntracking: {mlflow: false}\n"
    write("zoo/ppo/toys_Noise.yaml", text + "callbacks: {stop_at_return: {threshold: 0}}\n")
    words = "zoo", "verify", "algo=ppo", "env=toys:Noise", "seeds=2"
    cli(*words, "record=true", "episodes=7")
    evidence = read_yaml(Path("zoo/ppo/toys_Noise.yaml"))["evidence"]
    (run,) = Path("runs").glob(f"**/seed-{evidence['seeds'][0]}")
    assert evidence["test"]["episodes"] == 7
    assert evidence["returns"][0] == rlcli.evaluate(run, **evidence["test"])["score"]
    assert evidence["returns"][0] != read(run / "result.json")["score"]
    assert "repeat the evidence exactly" in cli(*words)


def test_evidence_is_verified_on_the_evaluation_env_that_it_was_measured_on():
    write("conf/env/toy.yaml", "env: {id: 'toys:Toy'}")
    write("zoo/ppo/toy.yaml", SMALL_PRESET)
    preset = Composer("train"), "ppo", "toy"
    verify.record(*preset, 1, 1)
    write("conf/env/toy.yaml", "env: {id: 'toys:Toy'}\neval: {env: {wrappers: {time_limit: {steps: 1}}}}")
    assert "exactly" in verify.verify(*preset, 1)
