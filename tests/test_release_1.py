"""All that the first release (commit dd0ffcc) offered to users and their scripts is still there.

`release_1.yaml` was read from that release's code. A later release may add to any of it, but never remove, so don't
edit the file to make a test pass.
"""

import inspect
from pathlib import Path

import pytest
import yaml
from helpers import QUIET, cli, compose, read, train, write

import rlcli
from rlcli.base.instantiate import locate
from rlcli.base.trees import is_under, select
from rlcli.cli import list as listing
from rlcli.cli import record
from rlcli.cli.command import load_command
from rlcli.config.compose import Composer
from rlcli.config.library import Library

RELEASE = yaml.safe_load(Path(__file__).with_name("release_1.yaml").read_text("utf-8"))
ABSENT = object()


def missing_keys(pinned, tree):
    return [key for key in pinned.split() if select(tree, key, ABSENT) is ABSENT]


def test_every_flag_is_accepted():
    assert cli(*RELEASE["flags"].split()).startswith("rlcli ")


@pytest.mark.parametrize("command", RELEASE["commands"])
def test_a_command_keeps_its_subjects_and_keys(command):
    pinned = RELEASE["commands"][command]
    assert set(pinned.get("subjects", "").split()) <= set(load_command(command).subjects)
    tree = compose(command=command)
    assert missing_keys(pinned["keys"], tree) == []
    if pinned.get("describes_a_run"):
        assert missing_keys(RELEASE["run_keys"], tree) == []


def test_every_command_is_offered():
    offered = {line.split()[0] for line in cli("--help").splitlines() if line.startswith("  ")}
    assert set(RELEASE["commands"]) <= offered


@pytest.mark.parametrize("group", RELEASE["groups"])
def test_a_group_keeps_its_options(group):
    assert set(RELEASE["groups"][group].split()) <= set(Library().options(group))


@pytest.mark.parametrize("subject", ["wrappers", "callbacks"])
def test_wrappers_and_callbacks_keep_their_names_and_arguments(subject):
    _, *rows = listing.table(subject, Composer("list"))
    listed = {name: {item.partition("=")[0] for item in arguments.split(", ")} for name, arguments, _ in rows}
    for name, arguments in RELEASE[subject].items():
        assert set(arguments.split()) <= listed[name], name


@pytest.mark.parametrize("algo", RELEASE["algos"])
def test_an_algorithm_keeps_its_keys_and_the_import_path_that_stored_runs_name(algo):
    pinned = RELEASE["algos"][algo]
    section = compose(f"algo={algo}", "zoo=none")["algo"]
    assert missing_keys(f"{pinned['fixed']} {pinned['adjustable']}", section) == []
    assert inspect.isclass(locate(pinned["target"], "algo._target_"))


def keys_that_a_resume_may_change(algo, words):
    """A refusal lists them. A run that stopped before its first checkpoint is enough to get one."""
    write("stopped/config.yaml", yaml.safe_dump(compose(*QUIET, f"algo={algo}", *words), sort_keys=False))
    with pytest.raises(rlcli.UsageError, match="seed can't change") as refusal:
        rlcli.resume("stopped", seed=1)
    return str(refusal.value).partition("These can: ")[2].rstrip(".").split(", ")


@pytest.mark.parametrize("algo", RELEASE["algos"])
def test_a_resume_may_change_what_it_could(algo, monkeypatch):
    pinned = RELEASE["algos"][algo]
    if "algo.dataset=shown-v0" in pinned["runs_with"]:
        monkeypatch.setenv("MINARI_DATASETS_PATH", str(Path("datasets").absolute()))
        rlcli.train(*QUIET, "algo=random", "env=cartpole", "steps=1", "eval.episodes=1", "out=teacher")
        record.run(compose("run=teacher", "dataset=shown-v0", "episodes=2", command="record"))
    allowed = keys_that_a_resume_may_change(algo, pinned["runs_with"].split())
    expected = [*RELEASE["adjustable_run_keys"].split(), *(f"algo.{key}" for key in pinned["adjustable"].split())]
    assert [key for key in expected if not is_under(key, allowed)] == []


def test_results_and_checkpoints_keep_their_fields():
    returned = train("env=cartpole", "out=run")
    rlcli.evaluate("run", out="eval.json")
    assert missing_keys(RELEASE["result"], read("run/result.json")) == []
    assert missing_keys(f"{RELEASE['result']} folder", returned) == []
    assert missing_keys(RELEASE["eval"], read("eval.json")) == []
    assert missing_keys(RELEASE["checkpoint"], read("run/checkpoints/last/checkpoint.json")) == []


def test_the_public_names_remain():
    assert set(RELEASE["public_names"].split()) <= set(rlcli.__all__)


def written_parameters(function):
    """Each parameter as a `def` writes it, without its type: `run`, `*`, `trust=False`, `**keys`."""
    signature = inspect.signature(function)
    plain = [parameter.replace(annotation=parameter.empty) for parameter in signature.parameters.values()]
    return str(inspect.Signature(plain)).strip("()").split(", ")


@pytest.mark.parametrize("name", RELEASE["functions"])
def test_a_public_function_keeps_its_parameters_in_order(name):
    pinned = RELEASE["functions"][name].split()
    function = getattr(rlcli, name)
    assert [parameter for parameter in written_parameters(function) if parameter in pinned] == pinned
    added = [parameter for parameter in written_parameters(function) if parameter not in pinned]
    assert all("=" in parameter or parameter.startswith("*") for parameter in added), "a new one needs a default"
