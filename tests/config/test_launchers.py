"""Jobs on joblib and submitit give the results of local runs, and survive pre-emption."""

import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from helpers import RLCLI, TINY, cli, everything_in, read, wait_for, write
from own_files import OWN, hashes, write_own_files

import rlcli
from rlcli.base import signals
from rlcli.config import jobs, launch
from rlcli.config.compose import Composer
from rlcli.tracking import tracker


def test_joblib_runs_equal_local_ones_and_see_the_users_files():
    write_own_files()
    output = cli("train", *OWN, "seed=1,2", "hydra/launcher=joblib", "hydra.launcher.n_jobs=2")
    assert output.count("after 128 steps") == 2
    assert hashes() == {rlcli.train(*OWN, seed=seed, out=f"local{seed}")["weights_sha256"] for seed in (1, 2)}


@pytest.mark.skipif(os.name != "posix", reason="process groups")
@pytest.mark.parametrize(
    ("workers", "seeds", "send", "number"),
    [
        pytest.param(2, "1,2,3", "killpg", signal.SIGINT, id="Ctrl-C with a job in the queue"),
        pytest.param(3, "1,2", "killpg", signal.SIGINT, id="Ctrl-C with an idle worker"),
        pytest.param(2, "1,2,3", "kill", signal.SIGTERM, id="kill of the command alone"),
    ],
)
@pytest.mark.slow
def test_a_signal_lets_each_of_joblibs_jobs_save(workers, seeds, send, number):
    words = "env=toys:Toy", "steps=1e9", "checkpoint.every=0", "log.every=1", "out=jobs", f"seed={seeds}"
    command = [*RLCLI, "train", *TINY, *words, "hydra/launcher=joblib", f"hydra.launcher.n_jobs={workers}"]
    process = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, start_new_session=True)
    try:
        wait_for(lambda: sum(path.stat().st_size > 0 for path in Path().glob("jobs/*/metrics.jsonl")) == 2, process)
    finally:
        getattr(os, send)(process.pid, number)
        output = process.communicate()[0].decode()
    assert process.returncode == 128 + number, output
    assert [read(run / "checkpoints/last/checkpoint.json")["steps"] > 0 for run in Path("jobs").iterdir()] == [True] * 2
    assert (output.count("rlcli resume"), output.count("was not started")) == (2, seeds.count("3"))
    assert "Traceback" not in output


@pytest.mark.parametrize("code", [0, 3, "no licence"])
def test_a_job_that_exits_fails_alone(code, capsys):
    seeds = []

    def job(tree, info):
        seeds.append(tree["seed"])
        if tree["seed"] == 1:
            sys.exit(code)

    with pytest.raises(rlcli.RunError, match="1 of the 2 jobs failed"):
        launch.multirun(Composer("train"), ["seed=1,2"], job, None)
    assert seeds == [1, 2]
    assert str(code) in capsys.readouterr().err


@pytest.mark.skipif(os.name != "posix", reason="submitit")
def test_a_job_is_requeued_after_its_checkpoint_and_before_its_uploads_are_waited_for(monkeypatch):
    events = []

    def requeue(number, frame):
        events.append("requeued")
        sys.exit(-1)

    def job():
        with jobs._surviving_preemption(), tracker.session():
            signal.raise_signal(signal.SIGUSR2)
            events.append("saved")
            signals.raise_if_pending("Stopped.")

    monkeypatch.setenv("SUBMITIT_FOLDER", ".")
    monkeypatch.setattr(tracker._helper, "finish", lambda shows_wait: events.append("uploaded"))
    previous = signal.signal(signal.SIGUSR2, requeue)
    try:
        with pytest.raises(SystemExit):
            job()
    finally:
        signal.signal(signal.SIGUSR2, previous)
    assert events == ["saved", "requeued", "uploaded"]


@pytest.mark.skipif(os.name != "posix", reason="submitit")
@pytest.mark.slow
def test_a_preempted_job_checkpoints_is_requeued_and_resumes():
    write_own_files()
    preempt = "callbacks.stop={_target_:toys.Interrupt,at:64,name:SIGUSR2}"
    cli("train", "-m", *OWN, preempt, "checkpoint.every=0", "log.progress=true", "hydra/launcher=submitit_local")
    logs = everything_in("runs/.launches")
    assert "preempted" in logs
    assert "Resuming at step 64" in logs
    assert hashes() == {rlcli.train(*OWN, out="local")["weights_sha256"]}


@pytest.mark.skipif(os.name != "posix", reason="submitit")
def test_slurms_batch_script_asks_for_a_warning_and_runs_the_job(monkeypatch):
    """Stand-ins for Slurm's commands run the generated script here."""
    commands = {
        "sbatch": 'cp "$1" script.sh; SLURM_JOB_ID=7 bash script.sh >job.log 2>&1 & echo Submitted batch job 7',
        "srun": 'while [ "${1#--}" != "$1" ]; do [ "$1" = --unbuffered ] || shift; shift; done; sleep 1; "$@"',
        "sacct": "printf 'JobID|State|NodeList\\n7|RUNNING|here\\n'",
    }
    for name, script in commands.items():
        write(f"bin/{name}", f"#!/bin/sh\n{script}\n")
        Path("bin", name).chmod(0o755)
    monkeypatch.setenv("PATH", f"{Path('bin').absolute()}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setenv("MLFLOW_TRACKING_PASSWORD", "opensesame")
    slurm = "hydra/launcher=submitit_slurm", "hydra.launcher.partition=long", "hydra.launcher.cpus_per_task=3"
    cli("train", *TINY, "env=toys:Guess", *slurm)
    script = Path("script.sh").read_text()
    assert all(f"#SBATCH --{line}" in script for line in ("partition=long", "cpus-per-task=3", "signal=USR2@120"))
    assert hashes() == {rlcli.train(*TINY, "env=toys:Guess", out="local")["weights_sha256"]}
    assert "opensesame" not in everything_in(".")


@pytest.mark.parametrize(
    ("words", "message"),
    [
        pytest.param(
            "hydra/launcher=submitit_slurm",
            "no srun command",
            marks=pytest.mark.skipif(bool(shutil.which("srun")), reason="Slurm is here"),
        ),
        ("hydra/launcher=joblb", "Did you mean joblib"),
        ("hydra/launcher=joblib +hydra.job.env_set.MLFLOW_TRACKING_TOKEN=opensesame", "holds a credential"),
    ],
)
def test_a_launch_that_cant_work_writes_nothing(words, message):
    output = cli("train", *words.split(), code=2)
    assert message in output
    assert "opensesame" not in output
    assert not list(Path().iterdir())


def test_a_missing_launcher_names_its_install_command():
    hidden = "import sys; sys.modules['hydra_plugins'] = None; from rlcli.cli.main import main; main()"
    done = subprocess.run([sys.executable, "-c", hidden, "train", "hydra/launcher=joblib"], capture_output=True)
    assert b'pip install ".[launchers]"' in done.stderr
