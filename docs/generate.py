"""Writes the manual's tables that come from the zoo's files and the config's. A test checks that they are current.

usage: python docs/generate.py
"""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from rlcli.base.files import shipped
from rlcli.cli import list as listing
from rlcli.cli import zoo
from rlcli.config.compose import Composer

DOCS = Path(__file__).parent


def table(header: Sequence[object], rows: Iterable[Sequence[object]]) -> str:
    lines = [header, ["---"] * len(header), *([f"`{first}`", *rest] for first, *rest in rows)]
    return "\n".join("| " + " | ".join(str(cell).replace("|", "\\|") for cell in line) + " |" for line in lines)


def tables() -> dict[str, str]:
    composer = Composer("train")
    composer.library.zoo_roots, composer.library.roots = [shipped("zoo")], [shipped("conf")]
    made = {"zoo": table(zoo.HEADER[:-2], (row[:-2] for row in zoo.rows(composer.library)))}
    for subject in ("envs", "wrappers", "callbacks"):
        header, *rows = listing.table(subject, composer)
        made[subject] = table(header, rows)
    return made


def pages() -> dict[Path, str]:
    """Each page as it should be: what stands between `<!-- NAME -->` and `<!-- end -->` is that table."""
    made, marked = tables(), re.compile(r"<!-- (\w+) -->\n.*?<!-- end -->", re.DOTALL)
    return {
        path: marked.sub(lambda found: f"<!-- {found[1]} -->\n{made[found[1]]}\n<!-- end -->", path.read_text("utf-8"))
        for path in DOCS.glob("*.md")
    }


if __name__ == "__main__":
    for path, text in pages().items():
        path.write_text(text, "utf-8")
