"""Writes the manual's tables that come from the zoo, the config, the schemas and speed.json. A test checks them.

usage: python docs/generate.py
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from statistics import median

from rlcli.algos.recipe import classes_in
from rlcli.base.files import read_json, shipped
from rlcli.cli import list as listing
from rlcli.cli import zoo
from rlcli.config.catalogue import algorithms
from rlcli.config.compose import Composer
from rlcli.config.overrides import parse
from rlcli.config.reading import read_yaml
from rlcli.run.refs import shipped_agents

ROOT = Path(__file__).parents[1]
_KEY = re.compile(r"( *)(\w+):( .*?)?(?: +# (.*))?")


def table(header: Sequence[object], rows: Iterable[Sequence[object]]) -> str:
    lines = [header, ["---"] * len(header), *([f"`{first}`", *rest] for first, *rest in rows)]
    return "\n".join("| " + " | ".join(str(cell).replace("|", "\\|") for cell in line) + " |" for line in lines)


def described_keys(path: Path) -> Iterator[tuple[str, str, str]]:
    """Each key of a config file that has a comment, with its value and that comment."""
    section = ""
    for found in filter(None, map(_KEY.fullmatch, path.read_text("utf-8").splitlines())):
        indent, key, value, meaning = found.groups()
        section = section if indent else key
        if meaning:
            yield f"{section}.{key}" if indent else key, f"`{value.strip()}`", meaning


def algorithm_keys(composer: Composer) -> Iterator[tuple[str, str, str]]:
    """The schemas say which algorithms take a key. One that the files describe in several ways gets a row for each."""
    takers: dict[tuple[str, str], list[str]] = {}
    for name, (algorithm, _) in algorithms(composer.library).items():
        paths = [file.path for group, file in composer.files([parse(f"algo={name}")])[0] if group in ("rlcli", "algo")]
        meanings = {key: meaning for path in paths for key, _, meaning in described_keys(path)}
        _, reward_model = classes_in(composer([f"algo={name}", "zoo=none"])["algo"])
        keys = set(algorithm.Config.model_fields)
        if reward_model:
            keys |= set(reward_model.Config.model_fields)
        for key in sorted(keys - {"name", "target"}):
            takers.setdefault((key, meanings.get(f"algo.{key}", "")), []).append(name)
    return ((key, meaning, ", ".join(names)) for (key, meaning), names in sorted(takers.items()))


def gallery() -> str:
    cells = []
    for agent in shipped_agents():
        algo, env, evidence = agent.parent.name, agent.name, read_yaml(agent.with_suffix(".yaml"))["evidence"]
        picture = f"![{algo} on {env}](docs/gallery/{algo}-{env}.gif)"
        score = f"{evidence['mean']:,.1f} within {evidence['steps']:,} steps"
        cells.append(f"{picture}<br>`algo={algo} env={env}`<br>{score}")
    rows = [[""] * 3, [":-:"] * 3, *(cells[start : start + 3] for start in range(0, len(cells), 3))]
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def speed() -> Iterator[tuple[str, ...]]:
    def spread(values: list[float]) -> str:
        middle = f"{median(values):,.0f}"
        return middle if len(values) == 1 else f"{middle} ({min(values):,.0f} to {max(values):,.0f})"

    for name, row in read_json(ROOT / "docs/speed.json").items():
        sides = row["sides"]
        cold, baseline = sides.pop("cold")["seconds"][0], median(sides[row["peer"]]["rate"])
        for side, runs in sides.items():
            seconds = f"{median(runs['seconds']):.0f}"
            if side == "rlcli":
                seconds += f"; {cold:.0f} cold"
            ratio, memory = f"{median(runs['rate']) / baseline:.2f}", f"{median(runs['memory']):.2f}"
            runner = f"rlcli `{side}`" if "=" in side else side
            yield name, runner, spread(runs["rate"]), ratio, seconds, memory, spread(runs["return"])


def speed_limits() -> Iterator[tuple[str, ...]]:
    for name, row in read_json(ROOT / "docs/speed.json").items():
        if row["peer"] != "RL Zoo":
            continue
        both = 1 / (1 / row["env_alone"] + 1 / row["arithmetic_alone"])
        rates = (f"{rate:,.0f}" for rate in (row["steps"], row["env_alone"], row["arithmetic_alone"], both))
        ceiling, reached = both / median(row["sides"]["RL Zoo"]["rate"]), median(row["sides"]["rlcli"]["rate"]) / both
        yield name, *rates, f"{ceiling:.1f}", f"{reached:.0%}"


def tables() -> dict[str, str]:
    composer = Composer("train")
    composer.library.zoo_roots, composer.library.roots = [shipped("zoo")], [shipped("conf")]
    made = {"zoo": table(zoo.HEADER[:-1], (row[:-1] for row in zoo.rows(composer.library))), "gallery": gallery()}
    for subject in ("algos", "envs", "wrappers", "callbacks"):
        header, *rows = listing.table(subject, composer)
        made[subject] = table(header, rows)
    for command in ("train", "tune"):
        made[command] = table(("key", "default", "meaning"), described_keys(shipped("conf") / f"rlcli/{command}.yaml"))
    made["speed"] = table(("row", "run by", "steps/s", "times the peer", "wall s", "peak GB", "return"), speed())
    header = "row", "steps", "env alone", "arithmetic alone", "both", "times RL Zoo", "rlcli reaches"
    made["limits"] = table(header, speed_limits())
    return made | {"algo": table(("algo.", "meaning", "taken by"), algorithm_keys(composer))}


def pages() -> dict[Path, str]:
    """Each page as it should be: what stands between `<!-- NAME -->` and `<!-- end -->` is that table."""
    made, marked = tables(), re.compile(r"<!-- (\w+) -->\n.*?<!-- end -->", re.DOTALL)
    return {
        path: marked.sub(lambda found: f"<!-- {found[1]} -->\n{made[found[1]]}\n<!-- end -->", path.read_text("utf-8"))
        for path in [ROOT / "README.md", *ROOT.glob("docs/*.md")]
    }


if __name__ == "__main__":
    for path, text in pages().items():
        path.write_text(text, "utf-8")
