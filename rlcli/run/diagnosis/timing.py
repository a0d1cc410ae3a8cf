"""Where a run's time went."""

from rlcli.base.console import duration
from rlcli.base.trees import Tree
from rlcli.run.diagnosis.finding import Finding, rounded
from rlcli.run.diagnosis.record import Record

# Less than this isn't worth a user's attention.
_LEAST_SECONDS = 20
# A worker's round trip costs a good part of this, so a quicker env gains little from workers.
_SLOW_ENV_STEP = 1e-3


def time_spent(record: Record) -> dict[str, float]:
    """Seconds by activity, as finely as the record tells them apart. They add up to the run's wall time."""
    timed = [row for row in record.rows if "train_seconds" in row]
    if not timed:
        return {}
    row = next((row for row in reversed(timed) if "update_seconds" in row), None)
    if row is None:
        row, spent = timed[-1], {"training": timed[-1]["train_seconds"]}
    else:
        spent = {
            "env": row["collect_seconds"] - row["act_seconds"],
            "acting": row["act_seconds"],
            "updates": row["update_seconds"],
            "evaluation": row["eval_seconds"],
            "builds": row["build_seconds"],
            "checkpoints": row["checkpoint_seconds"],
        }
    return {
        name: max(seconds, 0) for name, seconds in (spent | {"other": row["seconds"] - sum(spent.values())}).items()
    }


def slow(record: Record) -> Finding | None:
    """One activity took most of the time, and a key would shorten it."""
    spent, config = time_spent(record), record.config
    name = max(spent, key=lambda name: spent[name], default="")
    if not name or spent[name] < max(_LEAST_SECONDS, sum(spent.values()) * 2 / 3):
        return None
    changes: Tree = {}
    if name == "evaluation" and len(record.evaluations) > 3:
        changes = {"eval.every": max(rounded(5 * config.interval(config.eval.every, 10)), 1)}
    elif name == "evaluation" and config.eval.episodes > 10:
        changes = {"eval.episodes": 10}
    elif name == "checkpoints" and 0 < config.interval(config.checkpoint.every, 10) < config.steps // 10:
        changes = {"checkpoint.every": "auto"}
    elif name == "checkpoints" and 0 < config.interval(config.eval.every, 10) < config.steps // 10:
        # Each evaluation begins with a checkpoint.
        changes = {"eval.every": "auto"}
    elif name == "env" and spent[name] > _SLOW_ENV_STEP * record.steps and _can_take_workers(record):
        changes = {"env.workers": "auto"}
    if not changes:
        return None
    evidence = f"It took {duration(spent[name])} of the run's {duration(sum(spent.values()))}."
    return Finding("slow", f"Most of the time went on {'the env' if name == 'env' else name}", evidence, changes)


def _can_take_workers(record: Record) -> bool:
    env, is_batched = record.config.env, record.layout is not None and record.layout.batched
    return env.workers == 0 and env.n_envs > 1 and not is_batched and not record.config.remote.actors
