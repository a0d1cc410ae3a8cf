"""A preset file: the keys that differ from the defaults, and the evidence for them."""

import contextlib
import datetime
import re
import shutil
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from rlcli.base import trust
from rlcli.base.errors import UsageError
from rlcli.base.files import read_rows, safe_name, to_yaml, write_atomically
from rlcli.base.trees import Tree, difference, discard, merge
from rlcli.config.library import read_file
from rlcli.config.reading import parse_yaml, read_text, read_yaml
from rlcli.report.statistics import mean_interval
from rlcli.tracking.provenance import versions

FORMAT = 1
_EVIDENCE_BLOCK = re.compile(r"^evidence:.*\n( .*\n|\n)*", re.MULTILINE)
# What is learned follows from these alone.
_LEARNING = "steps", "init", "precision", "algo", "env", "net", "selfplay"
_MACHINE_KEYS = "env.workers", "env.asynchronous", "env.timeout", "env.replay_on_resume"


def preset_path(tree: Tree) -> Path:
    return Path("zoo", tree["algo"]["name"], f"{safe_name(tree['env']['name'])}.yaml")


def score_of(result: dict[str, Any], objective: str) -> float:
    """A finished run's `eval.metric`: at the end, or for `auc` as its mean over all the evaluations."""
    if objective == "final":
        return float(result["score"])
    key = "eval/return" if result["metric"] == "return" else f"eval/info/{result['metric']}"
    return float(np.mean([row[key] for row in read_rows(Path(result["folder"], "metrics.jsonl"))[0] if key in row]))


def scores_by_seed(seeds: Sequence[int], scores: Sequence[float]) -> Tree:
    return {
        "seeds": list(seeds),
        "returns": list(scores),
        "mean": float(np.mean(scores)),
        "interval": mean_interval(scores),
    }


def evidence_for(tree: Tree, scores: Tree, objective: str) -> Tree:
    """`settings` is the rest of what the scores depend on, which `zoo verify` applies."""
    settings = {key: tree[key] for key in ("threads", "engine", "callbacks") if tree[key] not in ("auto", {})}
    return {
        "format": FORMAT,
        "metric": tree["eval"]["metric"],
        "objective": objective,
        "steps": int(float(tree["steps"])),
        **scores,
        "settings": settings | {"eval": tree["eval"]},
        "date": datetime.date.today().isoformat(),
        "versions": versions(),
    }


def preset_values(tree: Tree, defaults: Tree, previous: Tree) -> Tree:
    """What turns `defaults` into `tree`. Keys that don't bear on learning stay as the previous preset had them."""
    learned = {key: tree[key] for key in _LEARNING}
    values = difference(learned, {key: defaults[key] for key in _LEARNING})
    stack, usual = tree["env"]["wrappers"], defaults["env"]["wrappers"]
    if [name for name in usual if name in stack] != list(stack)[: len(usual.keys() & stack.keys())]:
        # A merge keeps the default order, so a reordered stack goes in under new names.
        renamed = {f"{name}_": ({} if "_target_" in entry else {"type": name}) | entry for name, entry in stack.items()}
        values.setdefault("env", {})["wrappers"] = dict.fromkeys(usual) | renamed
    for key in _MACHINE_KEYS:
        discard(values, key)
    kept = {key: value for key, value in previous.items() if key not in (*_LEARNING, "evidence")}
    return merge(kept, {key: value for key, value in values.items() if value != {}}, "preset")


def preset_text(values: Tree, evidence: Tree) -> str:
    return f"# @package _global_\n{to_yaml(values) if values else ''}\n{to_yaml({'evidence': evidence})}"


def with_evidence(path: Path, evidence: Tree) -> str:
    """A preset's text with new evidence. Its comments stay, unless its layout gives no clean cut."""
    values = {key: value for key, value in read_yaml(path).items() if key != "evidence"}
    kept = _EVIDENCE_BLOCK.sub("", "\n".join([*read_text(path).splitlines(), ""]))
    text = f"{kept.rstrip()}\n\n{to_yaml({'evidence': evidence})}"
    with contextlib.suppress(UsageError):
        if parse_yaml(text, path) == values | {"evidence": evidence}:
            return text
    return preset_text(values, evidence)


def publish(path: Path, text: str) -> Path | None:
    """Write a preset. Returns where the file that it replaced was kept, if there was one."""
    backup = None
    for old in (path, path.with_suffix(".yml")):
        if old.is_file() and old.read_bytes() != text.encode():
            backup = Path(shutil.copy2(old, old.with_name(f"{old.name}.{time.time_ns() // 10**6}.bak")))
    write_atomically(path, text)
    trust.vouch_for(read_file(path, "zoo").values)
    path.with_suffix(".yml").unlink(missing_ok=True)
    return backup
