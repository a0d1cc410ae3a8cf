"""The Python API in a real Jupyter kernel and in a plain script."""

import contextlib
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

import nbclient
import nbformat
import pytest
from helpers import TINY, cli, read, write
from jupyter_client.manager import KernelManager

import rlcli

BLOCKS = re.findall(
    r"```python\n(.*?)```", (Path(__file__).parents[1] / "docs/python.md").read_text("utf-8"), re.DOTALL
)
# The manual's Corridor and Scores.
CLASSES = BLOCKS[1].partition("scores = Scores()")[0]
SMALL = *TINY, "env.wrappers.time_limit.steps=20"
STUDY = "dict(steps=32, trials=2, finalists=1, holdout_seeds=1, workers=1, out='study')"
STATE = """
import gc, logging, os, signal, threading, matplotlib, optuna, psutil, torch
def state():
    gc.collect()
    process = psutil.Process()
    # The kernel keeps its history open, and Matplotlib its fonts.
    files = {file.path for file in process.open_files() if file.path.startswith(os.getcwd())}
    return [
        logging.root.level, list(logging.root.handlers), optuna.logging.get_verbosity(), os.getcwd(),
        [signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)], torch.get_num_threads(),
        matplotlib.get_backend(), process.children(), files, threading.active_count(),
    ]
torch.set_num_threads(2)
"""


class Kernel:
    def __init__(self, manager):
        self.manager, self.client = manager, manager.client()
        self.client.start_channels()
        self.client.wait_for_ready(120)

    def run(self, cell, interrupt_at=None, fails=False):
        """All that the cell shows. The kernel is interrupted once it has shown `interrupt_at`."""
        shown = []

        def show(message):
            content = message["content"]
            had_shown = interrupt_at and interrupt_at in "".join(shown)
            shown.append(content.get("text", "") + "\n".join(content.get("traceback", [])))
            if interrupt_at and not had_shown and interrupt_at in "".join(shown):
                self.manager.interrupt_kernel()

        reply = self.client.execute_interactive(cell, output_hook=show, timeout=600)
        assert (reply["content"]["status"] == "error") == fails, "".join(shown)
        return "".join(shown)


@contextlib.contextmanager
def kernel():
    # Under pytest, ipykernel would leave out what helper processes print.
    environment = {name: value for name, value in os.environ.items() if name != "PYTEST_CURRENT_TEST"}
    # A socket's path must be short.
    with tempfile.TemporaryDirectory() as folder:
        place = {"transport": "ipc", "ip": f"{folder}/kernel"} if os.name == "posix" else {"ip": "127.0.0.1"}
        manager = KernelManager(**place)
        manager.start_kernel(env=environment | {"IPYTHONDIR": folder})
        try:
            started = Kernel(manager)
            started.run(f"{CLASSES}\nSMALL = {SMALL!r}")
            yield started
            started.client.stop_channels()
        finally:
            manager.shutdown_kernel(now=True)


def test_an_interrupt_saves_and_the_kernel_resumes():
    with kernel() as notebook:
        cell = "rlcli.train(*SMALL, 'log.progress=true', env=Corridor, steps=10**7, out='run')"
        shown = notebook.run(cell, interrupt_at="folder run", fails=True)
        assert "only this process has Corridor" in shown
        assert shown.endswith("after a checkpoint. Continue with: rlcli.resume('run')")
        steps = read("run/checkpoints/last/checkpoint.json")["steps"] + 64
        assert f"Finished {steps:,} steps" in notebook.run(f"rlcli.resume('run', steps={steps})")
        assert read("run/result.json")["exact"]


@pytest.mark.slow
def test_tracked_runs_and_studies_leave_the_kernel_as_it_was():
    with kernel() as notebook:
        train = "rlcli.train(*SMALL, 'tracking.mlflow=true', 'log.progress=true', 'env.workers=1', env=make)"
        notebook.run(f"{STATE}\ndef make():\n    print('made in', os.getpid())\n    return Corridor()\nstate()")
        shown = notebook.run(f"before = state()\nfor _ in range(2):\n    {train}\nassert state() == before")
        assert shown.count("Finished 128 steps") == 2
        # The kernel and each run's worker.
        assert len(set(re.findall(r"made in (\d+)", shown))) >= 3
        assert len([line for line in shown.splitlines() if "made in" not in line]) < 30

        tune = f"study = rlcli.tune(*SMALL, 'tracking.mlflow=true', env=Corridor, **{STUDY})"
        assert "The same call continues it" in notebook.run(tune, interrupt_at="folder study", fails=True)
        shown = notebook.run(f"before = state()\n{tune}\nassert state() == before\nrlcli.evaluate(study['folder'])")
        assert "Trials: 2 complete" in shown
        assert "Traceback" not in shown

        notebook.run("import mlflow\nclient = mlflow.MlflowClient('sqlite:///runs/mlflow.db')")
        models = notebook.run("print([model.name for model in client.search_registered_models()])")
        assert "make" in models
        shown = notebook.run("rlcli.train(*SMALL, env=lambda: Corridor(1 / 0))", fails=True)
        assert ("Corridor(1 / 0)" in shown, shown.count("File ")) == (True, 1)


@pytest.mark.slow
def test_a_run_outlives_its_kernel():
    stop = "'callbacks.stop={_target_:toys.Interrupt,at:64}'"
    with kernel() as notebook:
        notebook.run("rlcli.train(*SMALL, env=lambda: Corridor(3), out='whole')")
        for out in ("run", "moved"):
            notebook.run(f"rlcli.train(*SMALL, {stop}, env=lambda: Corridor(3), out='{out}')", fails=True)
    for command in (["resume"], ["eval"], ["enjoy", "video=a.gif"], ["record", "dataset=mine-v0"]):
        assert "rlcli.resume(run, env=make_env)" in cli(*command, "run=run", code=2)
    cli("export", "run=run", "out=policy.pt2")
    assert rlcli.load("run").act([0.0]) in (0, 1)
    write("corridors.py", f"{CLASSES}\nshort = lambda: Corridor(3)")
    assert "its env was replaced" in cli("resume", "run=moved", "env.id=corridors:short")
    with kernel() as notebook:
        assert "not the run's" in notebook.run("rlcli.resume('run', env=lambda: Corridor(4))", fails=True)
        notebook.run("rlcli.resume('run', env=lambda: Corridor(3))")
    whole, resumed = read("whole/result.json"), read("run/result.json")
    assert (resumed["weights_sha256"], resumed["exact"]) == (whole["weights_sha256"], True)


@pytest.mark.slow
def test_the_manual_runs_as_a_notebook():
    cells = [nbformat.v4.new_code_cell(block.replace("trials=10", "trials=2, holdout_seeds=2")) for block in BLOCKS]
    notebook = nbclient.NotebookClient(nbformat.v4.new_notebook(cells=cells), timeout=1200).execute()
    shown = "".join(output.get("text", "") for output in notebook.cells[1].outputs)
    assert "-5.0]" in shown
    assert "IProgress" not in shown


@pytest.mark.slow
def test_a_script_needs_no_guard_and_names_its_env_alike_each_time():
    calls = f"""
print("the script runs")
result = rlcli.train(*{SMALL!r}, env={{"id": Corridor, "workers": 2}})
print(rlcli.load(result["folder"]).config["env"]["id"], result["weights_sha256"])
print(rlcli.tune(*{SMALL!r}, env=Corridor, callbacks=[Scores], **{STUDY})["trials"])
"""
    write("script.py", CLASSES + calls)
    command = [sys.executable, "script.py"]
    first, second = (subprocess.run(command, capture_output=True, text=True, check=True) for _ in range(2))
    assert (first.stdout + first.stderr).count("the script runs") == 1
    assert "{'COMPLETE': 2}" in first.stdout
    assert first.stdout == second.stdout
