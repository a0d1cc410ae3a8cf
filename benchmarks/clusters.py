"""Scaling over workers on an env that sleeps, and what tracking and a database cost.

usage: python benchmarks/clusters.py [tuning] [impala] [asynchronous] [tracking] [costs]
"""

import json
import shutil
import statistics
import sys
import threading
import time
from pathlib import Path

import services
from lagging import relayed
from measure import RLCLI, UNTRACKED, rlcli, run, scratch

from rlcli.config.compose import Composer
from rlcli.tracking.mlflow_sink import MlflowSink
from rlcli.tracking.provenance import origin
from rlcli.tuning.plan import make_spec
from rlcli.tuning.storage import Database
from rlcli.tuning.study import Study

WORKERS = 1, 2, 4, 8
HERE = {"PYTHONPATH": str(Path(__file__).parent.absolute())}
PLAIN = *UNTRACKED, "env=cartpole", "zoo=none", "engine=eager", "eval.episodes=1", "eval.max_steps=5"


def sleeping(mean: float, sigma: float = 0) -> str:
    return f"env.wrappers.sleep={{_target_:sleeper.Sleep,mean:{mean},sigma:{sigma},train_only:true}}"


def show(label: str, rates: dict[int, float]) -> None:
    print(label, *(f"{n}: {rate:,.0f} ({rate / rates[1] / n:.0%})" for n, rate in rates.items()), sep="\n  ")


def tuning() -> None:
    """From the first trial's start to the last one's end, with four trials of 8 s for each worker."""
    words = *PLAIN, sleeping(0.03), "steps=256", "env.n_envs=4", "algo.n_steps=64", "algo.n_epochs=4", "pruner=none"
    rates = {}
    with services.postgres() as url:
        for count in WORKERS:
            study = f"storage={url}", f"study={count}", f"workers={count}", f"trials={4 * count}"
            rlcli("tune", *words, *study, "finalists=1", "holdout_seeds=1", cores=None, **HERE)
            times = [(t.datetime_start, t.datetime_complete) for t in Database(url, str(count)).optuna.trials]
            span = max(end for _, end in times if end) - min(start for start, _ in times if start)
            rates[count] = 3600 * len(times) / span.total_seconds()
    show("Trials per hour, by workers (share of linear)", rates)


def impala() -> None:
    """Over the second half of each run, when every actor has started."""
    rates = {}
    with services.ray_cluster(cpus=0) as cluster:
        cluster.start(max(WORKERS))
        for count in WORKERS:
            words = "algo=impala", sleeping(0.005), f"remote.actors={count}", f"remote.address={cluster.address}"
            with scratch() as folder:
                (folder / "sleeper.py").write_text(Path(__file__).with_name("sleeper.py").read_text())
                run([*cluster.inside, *RLCLI, "train", *PLAIN, *words, f"steps={5000 * count}", "out=out"], folder)
                rows = [json.loads(line) for line in (folder / "out/metrics.jsonl").read_text().splitlines()]
            first, last = rows[len(rows) // 2], rows[-1]
            rates[count] = (last["step"] - first["step"]) / (last["train_seconds"] - first["train_seconds"])
    show("IMPALA's steps/s, by actors (share of linear)", rates)


def asynchronous() -> None:
    rates = []
    for mode in ("false", "true"):
        words = sleeping(0.01, sigma=1.5), "env.workers=8", f"env.asynchronous={mode}", "steps=6144"
        result, _ = rlcli("train", *PLAIN, *words, cores=None, **HERE)
        rates.append(result["steps"] / result["train_seconds"])
    print(f"Synchronous {rates[0]:.0f} steps/s, asynchronous {rates[1]:.0f}: {rates[1] / rates[0]:.1f}x")


def tracking() -> None:
    """A server that lags by 200 ms, and dies after 15 s."""
    seconds: dict[bool, list[float]] = {False: [], True: []}
    with services.mlflow_server() as url:
        for is_tracked in (False, True) * 5:
            with relayed(url, lag=0.2) as relay:
                threading.Timer(15, setattr, (relay, "is_up", False)).start()
                words = "env=cartpole", "zoo=none", "steps=100000", "engine=eager", f"tracking.mlflow={is_tracked}"
                seconds[is_tracked].append(rlcli("train", *words, MLFLOW_TRACKING_URI=relay.url)[0]["train_seconds"])
    without, tracked = map(statistics.median, seconds.values())
    print(f"Training: {without:.1f} s untracked, {tracked:.1f} s with that server: {tracked / without - 1:+.1%}")
    print("Each pair:", *(f"{one:.1f} and {other:.1f} s" for one, other in zip(*seconds.values(), strict=True)))


def costs() -> None:
    """One trial's share of the database, in a study that has 20 or 1,000 of them, and of MLflow's server."""
    with services.postgres() as url, scratch() as folder:
        words = *PLAIN, f"storage={url}", "trials=2000"
        study = Study(folder, make_spec(Composer("tune")(words), Composer("tune"), words))
        claims, reports = [], []
        for count in range(1, 1011):
            start = time.perf_counter()
            with study.claim_trial(has_time=True) as trial:
                assert trial
                claimed = time.perf_counter()
                for step in range(10 if count in range(11, 21) or count > 1000 else 0):
                    trial.report(step, step)
                    trial.should_prune()
                study.optuna.tell(trial, count % 7)
            claims.append(claimed - start)
            reports.append(time.perf_counter() - claimed)
            if count in (20, 1010):
                claim, report = (1000 * statistics.median(own[-10:]) for own in (claims, reports))
                print(f"At {count} trials: {claim:.0f} ms to claim one, {report:.0f} ms for its 10 reports and end")
    with services.mlflow_server() as url, relayed(url, lag=0) as relay, scratch() as folder:
        run([*RLCLI, "train", *PLAIN, "steps=20000", "eval.every=auto", "log.every=200", "out=0"], folder)
        for name in "123":
            copy = Path(shutil.copytree(folder / "0", folder / name))
            sink, before, start = (
                MlflowSink(copy, relay.url, origin({"parent": str(folder / "0")})),
                relay.requests,
                time.time(),
            )
            sink.status = "FINISHED"
            sink.sync()
        print(f"A trial's MLflow run: {relay.requests - before} requests in {time.time() - start:.2f} s")


if __name__ == "__main__":
    for part in (tuning, impala, asynchronous, tracking, costs):
        if part.__name__ in (sys.argv[1:] or [part.__name__]):
            part()
