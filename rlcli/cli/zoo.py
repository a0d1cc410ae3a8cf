"""List the presets with their evidence, or run one again against it."""

from collections.abc import Iterator
from typing import Any

from rlcli.base.console import note, print_table
from rlcli.base.errors import UsageError
from rlcli.base.files import safe_name, shipped
from rlcli.base.trees import Tree
from rlcli.config.compose import Composer
from rlcli.config.library import Library
from rlcli.config.reading import read_yaml

USAGE = "rlcli zoo list | verify algo=ALGO env=ENV [seeds=N] [record=true]"
SUBJECTS = "list", "verify"
NEEDS_COMPOSER = True
HEADER = "preset", "steps", "score", "95% interval", "seeds", "baseline", "from"


def run(tree: Tree, subject: str, composer: Composer, words: Any) -> None:
    if subject == "list":
        return print_table(HEADER, rows(composer.library, tree["algo"], tree["env"]))
    if not isinstance(tree["seeds"], int) or tree["seeds"] < 1:
        raise UsageError(f"seeds={tree['seeds']!r}: should be a whole number, at least 1.")
    from rlcli.zoo.verify import record, verify

    check = record if tree["record"] is True else verify
    return print(check(Composer("train", composer.config_dirs), tree["algo"], tree["env"], tree["seeds"]))


def rows(library: Library, algo: object = None, env: object = None) -> Iterator[tuple[object, ...]]:
    for name, path in library.options("zoo").items():
        wanted = zip((algo, env), name.split("/"), strict=False)
        if all(word is None or safe_name(str(word)).lower() == part.lower() for word, part in wanted):
            try:
                yield (
                    name,
                    *_evidence(read_yaml(path).get("evidence")),
                    "shipped" if shipped("zoo") in path.parents else path,
                )
            except (UsageError, KeyError, TypeError, ValueError) as error:
                note(f"Skipped {path}, which can't be read: {error}")


def _evidence(evidence: Any) -> tuple[object, ...]:
    if not evidence:
        return "", "unverified", "", "", ""
    label = "" if evidence["metric"] == "return" else f" {evidence['metric']}"
    score = f"{evidence['mean']:.4g}{label}" + " (auc)" * (evidence["objective"] == "auc")
    interval = "{:.4g} to {:.4g}".format(*evidence["interval"]) if evidence["interval"] else ""
    baseline = f"{evidence['baseline']['mean']:.4g}" if "baseline" in evidence else ""
    return f"{evidence['steps']:,}", score, interval, len(evidence["seeds"]), baseline
