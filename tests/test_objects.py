"""Classes, functions and callbacks that are passed to the Python API, from a notebook's cells among other places."""

import functools
import linecache
import random
import signal
import sys
import threading
from pathlib import Path
from types import ModuleType

import numpy as np
import pandas
import pytest
import torch
import toys
import yaml
from helpers import TINY, everything_in, write
from hypothesis import given, settings
from hypothesis import strategies as st

import rlcli
from rlcli.api.composing import composed, words_for
from rlcli.base import in_memory
from rlcli.base.errors import Stopped
from rlcli.base.fingerprint import fingerprint
from rlcli.base.instantiate import locate_callable, name_of
from rlcli.base.scoring import task_id
from rlcli.base.trust import granted

WALK = """
import gymnasium, numpy as np
PRIZE, made = 1.0, []

class Walk(gymnasium.Env):
    observation_space = gymnasium.spaces.Box(-9, 9, (1,))
    action_space = gymnasium.spaces.Discrete(2)

    def __init__(self, length=5):
        self.length = length
        made.append(length)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.time = 0
        return self.np_random.random(1, np.float32), {}

    def step(self, action):
        self.time += 1
        return self.np_random.random(1, np.float32), PRIZE * action, False, self.time >= self.length, {}
"""


class Notebook:
    """A `__main__` of its own, and cells whose lines only `linecache` has."""

    def __init__(self, monkeypatch):
        self.monkeypatch = monkeypatch
        self.restart()

    def restart(self):
        self.module = ModuleType("__main__")
        self.monkeypatch.setitem(sys.modules, "__main__", self.module)
        self.monkeypatch.setattr(in_memory, "_held", {})
        self.monkeypatch.setattr(in_memory, "_callbacks_of", {})

    def run(self, cell):
        file = f"/cells/{len(linecache.cache)}.py"
        self.monkeypatch.setitem(linecache.cache, file, (len(cell), None, cell.splitlines(keepends=True), file))
        exec(compile(cell, file, "exec"), vars(self.module))
        return self.module


@pytest.fixture
def notebook(monkeypatch):
    return Notebook(monkeypatch)


class Steps(rlcli.Callback):
    def __init__(self, stop_at=None):
        self.stop_at, self.seen = stop_at, []

    def on_step(self, run):
        self.seen.append(run.steps)
        if run.steps == self.stop_at:
            signal.raise_signal(signal.SIGINT)


def stopped(out="stopped", **keys):
    with pytest.raises(Stopped, match=rf"Continue with: rlcli.resume\('{out}'\)"):
        rlcli.train(*TINY, out=out, **{"callbacks": [toys.Interrupt(at=64)]} | keys)
    return out


def config_of(**keys):
    with granted(False):
        return composed("train", TINY, keys)


def test_what_can_be_imported_is_stored_by_its_name(capsys):
    by_class, by_name = rlcli.train(*TINY, env=toys.Toy, out="a"), rlcli.train(*TINY, env="toys:Toy", out="b")
    assert Path("a/config.yaml").read_text() == Path("b/config.yaml").read_text()
    assert by_class["weights_sha256"] == by_name["weights_sha256"]
    assert "only this process" not in capsys.readouterr().err


def test_a_cells_class_resumes_exactly_here_and_after_a_restart(notebook, capsys):
    cells = notebook.run(WALK)
    whole = rlcli.train(*TINY, env=cells.Walk)
    assert "only this process has Walk (env)" in capsys.readouterr().err
    here, later = stopped("here", env=cells.Walk), stopped("later", env=cells.Walk)
    assert rlcli.resume(here)["weights_sha256"] == whole["weights_sha256"]
    assert rlcli.evaluate(here)["returns"] == whole["returns"]
    assert "cloudpickle" not in everything_in(here)

    notebook.restart()
    assert rlcli.load(later).act([0.5]) in (0, 1)
    with pytest.raises(rlcli.UsageError, match=r"rlcli.evaluate\(run, env=Walk\)"):
        rlcli.evaluate(later)
    with pytest.raises(rlcli.UsageError, match=r"callbacks.interrupt=null"):
        rlcli.resume(later)
    cells = notebook.run("\n\n" + WALK)
    resumed = rlcli.resume(later, env=cells.Walk, callbacks=[toys.Interrupt(at=64)])
    assert (resumed["weights_sha256"], resumed["exact"]) == (whole["weights_sha256"], True)


def test_a_redefined_class_is_another_task_and_is_never_swapped_in(notebook):
    cells = notebook.run(WALK)
    first, second = stopped("first", env=cells.Walk), stopped("second", env=cells.Walk)
    before = task_id(config_of(env=cells.Walk))
    notebook.run(WALK[WALK.index("class") :].replace("PRIZE * action", "-7.0"))
    with pytest.raises(rlcli.UsageError, match="not the run's Walk"):
        rlcli.resume(first, env=cells.Walk)
    assert task_id(config_of(env=cells.Walk)) != before
    assert rlcli.resume(first)["return_mean"] >= 0
    replaced = rlcli.resume(second, env={"id": cells.Walk})
    assert (replaced["return_mean"], replaced["inexact_reason"]) == (-35, "its env was replaced at step 64")


def test_a_changed_variable_is_noticed(notebook):
    cells = notebook.run(WALK)
    run = rlcli.train(*TINY, env=cells.Walk)["folder"]
    notebook.run("PRIZE = 2.0")
    with pytest.raises(rlcli.UsageError, match="Walk has changed since the run used it"):
        rlcli.evaluate(run)
    notebook.run("PRIZE = 1.0")
    assert rlcli.evaluate(run)["lengths"] == [5, 5]


def test_lambdas_of_one_loop_keep_their_own_values(notebook):
    cells = notebook.run(WALK)
    cells.rlcli, cells.TINY = rlcli, TINY
    notebook.run("runs = []\nfor size in 3, 4:\n    runs.append(rlcli.train(*TINY, env=lambda: Walk(size))['folder'])")
    assert [rlcli.evaluate(run)["lengths"] for run in cells.runs] == [[3, 3], [4, 4]]
    assert len({task_id(rlcli.load(run).config) for run in cells.runs}) == 2


def test_names_tell_factories_apart_and_stay_readable(notebook):
    def closure(size):
        return lambda: size

    def rule(observation):
        return 0

    factories = [lambda: 1, lambda: 2, closure(1), closure(2), closure(torch.ones(2)), closure(torch.zeros(2))]
    factories += [functools.partial(toys.Toy, data=np.arange(2000) == place) for place in (1000, 1001)]
    factories += [closure(threading.Lock()), closure(threading.Lock())]
    factories += [closure(np.random.default_rng(seed)) for seed in (1, 2)]
    with granted(False):
        names = [name_of(factory) for factory in factories]
        assert [locate_callable(name, "env.id") for name in names] == factories
        assert name_of(closure(torch.ones(2))) == names[4]
        words = words_for("eval", (), {"runs": [rule, "random"], "eval": {"baseline": rule}})
        assert words == [f"runs=['{name_of(rule)}','random']", f"eval.baseline='{name_of(rule)}'"]
        assert [in_memory.own_name(name) for name in (names[0], names[6], name_of(rule))] == ["lambda", "Toy", "rule"]


def test_a_function_has_one_fingerprint_in_a_script_and_in_cells():
    source = "def f(x):\n    for _ in range(3):\n        x = np.ones(x) if x else np.random.rand(2)\n    return x\n"
    script, cells, other = {}, {"np": np}, {"np": np}
    exec(f"import numpy as np\n{source}", script)
    exec(source, cells)
    exec(source.replace("ones", "zeros"), other)
    assert fingerprint(script["f"]) == fingerprint(cells["f"]) != fingerprint(other["f"])


def test_checking_that_workers_can_get_a_class_leaves_it_alone(notebook):
    cells = notebook.run(WALK)
    methods = dict(vars(cells.Walk))
    with granted(False):
        in_memory.require_copies({"env": {"id": name_of(cells.Walk)}})
    assert dict(vars(cells.Walk)) == methods


def test_a_result_or_an_agent_stands_for_its_run():
    result = rlcli.train(*TINY, env=toys.Toy)
    assert rlcli.evaluate(result)["returns"] == rlcli.evaluate(rlcli.load(result))["returns"] == result["returns"]
    assert rlcli.metrics(result)["step"].max() == rlcli.runs([result])["steps"].item() == result["steps"]
    for nothing in ([], {"steps": 1}):
        with pytest.raises(rlcli.UsageError, match=r"is empty|names no run"):
            rlcli.evaluate(nothing)


def test_data_keeps_its_fingerprint_as_it_is_read():
    table = pandas.DataFrame({"price": np.arange(5.0)}, index=pandas.date_range("2020", periods=5))
    space, rng = toys.Toy().action_space, np.random.default_rng(0)
    before = fingerprint([table, space, rng])
    table.loc[table.index[1]], table.iloc[2], space.sample(), rng.random()
    assert fingerprint([table, space, rng]) == before
    table.iloc[2] = 9
    assert fingerprint([table, space, rng]) != before


VALUES = st.recursive(
    st.none() | st.integers() | st.text(max_size=3) | st.binary(max_size=3),
    lambda parts: st.lists(parts, max_size=3) | st.dictionaries(st.text(max_size=2), parts, max_size=3),
    max_leaves=6,
)


@settings(derandomize=True, max_examples=30, deadline=None, database=None)
@given(VALUES, VALUES)
def test_closures_share_a_fingerprint_only_with_their_values(first, second):
    def closure(value):
        return lambda: value

    assert (fingerprint(closure(first)) == fingerprint(closure(second))) == (repr(first) == repr(second))


def test_workers_get_a_copy_or_say_why_not(notebook):
    cells = notebook.run(WALK)
    here = rlcli.train(*TINY, env=cells.Walk)
    assert rlcli.train(*TINY, env={"id": cells.Walk, "workers": 1})["weights_sha256"] == here["weights_sha256"]
    lock = threading.Lock()
    with pytest.raises(rlcli.UsageError, match=r"can't be copied to a worker process.*lock"):
        rlcli.train(*TINY, "env.workers=1", env=lambda: lock and cells.Walk())


def test_callback_objects_are_called_and_stay_with_their_run():
    first, twin, later = Steps(stop_at=64), Steps(), Steps(stop_at=64)
    also = Steps()
    stopped("first", callbacks=[first, twin, also])
    stopped("later", callbacks={"steps": later})
    entries = [yaml.safe_load(Path(run, "config.yaml").read_text())["callbacks"] for run in ("first", "later")]
    assert list(entries[0]) == ["steps", "steps_2", "steps_3"]
    assert entries[0]["steps"] == entries[1]["steps"]
    rlcli.resume("first")
    assert first.seen == twin.seen == also.seen == [32, 64, 96, 128]
    assert later.seen == [32, 64]


def test_any_key_that_names_code_takes_an_object():
    class Encoder(torch.nn.Module):
        def __init__(self, shapes):
            super().__init__()

        def forward(self, leaves):
            return leaves["obs"]

    rewards = []
    wrappers = {"reward_lambda": {"function": lambda reward: rewards.append(reward) or reward}}
    result = rlcli.train(*TINY, env={"wrappers": wrappers}, net={"encoder": Encoder})
    assert len(rewards) >= 128
    assert rlcli.evaluate(result["folder"])["returns"] == result["returns"]


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"env": toys.Toy()}, "Pass the class, or a function"),
        ({"env": {"id": toys.Toy, "kwargs": {"prices": np.zeros(3)}}}, r"functools.partial\(MyEnv, prices="),
        ({"callbacks": [print]}, "should be an rlcli.Callback"),
        ({"env": lambda: toys.Toy(), "algo": "impala", "remote": {"actors": 1}}, "a cluster can't run it"),
    ],
)
def test_what_cant_work_is_refused(keys, message):
    with pytest.raises(rlcli.UsageError, match=message):
        rlcli.train("tracking.mlflow=false", **keys)
    assert not Path("runs").exists()


def test_an_error_shows_the_cells_line_and_none_of_rlclis(notebook):
    cells = notebook.run(WALK.replace("self.time += 1", "self.time += 1 / 0"))
    with pytest.raises(rlcli.RunError) as caught:
        rlcli.train(*TINY, env=cells.Walk)
    (shown,) = caught.value._render_traceback_()
    assert "self.time += 1 / 0" in shown
    assert shown.count("File ") == 1


def test_a_call_from_another_thread_leaves_the_process_as_it_was():
    def state():
        return random.getstate(), np.random.get_state()[1].tolist(), torch.get_rng_state().tolist()

    results, before = [], state()
    threads = [threading.Thread(target=lambda: results.append(rlcli.train(*TINY))) for _ in range(2)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert state() == before
    assert results[0]["weights_sha256"] == results[1]["weights_sha256"]


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"callbacks": [Steps()]}, "each run of a study needs its own"),
        ({"env": lambda lock=threading.Lock(): toys.Toy()}, "can't be copied to a worker"),  # noqa: B008
        ({"env": lambda: toys.Toy(), "hydra/launcher": "submitit_slurm"}, "a cluster can't run it"),
    ],
)
def test_a_study_refuses_what_its_workers_cant_get(keys, message, monkeypatch):
    write("bin/srun", "#!/bin/sh\nexit 1\n")
    Path("bin/srun").chmod(0o755)
    monkeypatch.setenv("PATH", str(Path("bin").absolute()), prepend=":")
    with pytest.raises(rlcli.UsageError, match=message):
        rlcli.tune(*TINY, **keys)
    assert not Path("runs").exists()
