"""List the presets with their evidence, run one again against it, or import RL Zoo's."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from rlcli.base.console import note, print_table
from rlcli.base.errors import UsageError
from rlcli.base.files import safe_name, shipped
from rlcli.base.trees import Tree
from rlcli.config.compose import Composer
from rlcli.config.library import Library
from rlcli.config.reading import read_yaml

USAGE = "rlcli zoo list | verify algo=ALGO env=ENV [seeds=N] [record=true] | import file=FILE algo=ALGO [out=DIR]"
SUBJECTS = "list", "verify", "import"
NEEDS_COMPOSER = True
HEADER = "preset", "steps", "score", "95% interval", "seeds", "baseline", "from"


def run(tree: Tree, subject: str, composer: Composer, words: Any) -> None:
    if subject == "list":
        return print_table(HEADER, rows(composer.library, tree["algo"], tree["env"]))
    if subject == "import":
        return _import(tree)
    for key in ("seeds", "episodes"):
        if not isinstance(tree[key], int) or tree[key] < 1:
            raise UsageError(f"{key}={tree[key]!r}: should be a whole number, at least 1.")
    from rlcli.zoo.verify import record, verify

    preset = Composer("train", composer.config_dirs), tree["algo"], tree["env"], tree["seeds"]
    return print(record(*preset, tree["episodes"]) if tree["record"] is True else verify(*preset))


def _import(tree: Tree) -> None:
    if tree["file"] is None:
        raise UsageError("Name the file: rlcli zoo import file=hyperparams/ppo.yml algo=ppo")
    from rlcli.zoo.rl_zoo.importer import import_file

    file, out = (Path(str(tree[key])).expanduser() for key in ("file", "out"))
    envs = tree["envs"] if isinstance(tree["envs"], list) else [tree["envs"]]
    report = list(import_file(file, str(tree["algo"] or file.stem).lower(), out, envs, tree["overwrite"] is True))
    print_table(["entry", "outcome", "notes"], report)
    counts = Counter(outcome for _, outcome, _ in report)
    print(f"\n{', '.join(f'{count} {outcome}' for outcome, count in counts.items())}. The presets are under {out}.")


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
