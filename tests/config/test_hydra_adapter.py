"""Only the adapter depends on Hydra's private parts."""

import ast
from pathlib import Path

import pytest

import rlcli

PACKAGE = Path(rlcli.__file__).parent


def is_private(name):
    return name.startswith("_") and not name.endswith("__")


def imported_names(nodes):
    for node in nodes:
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def uses_private_hydra(source):
    """In a file that imports Hydra, a private attribute of anything but `self` is taken to be Hydra's."""
    nodes = list(ast.walk(ast.parse(source)))
    from_hydra = [name.split(".") for name in imported_names(nodes) if name.split(".")[0] in ("hydra", "omegaconf")]
    if not from_hydra:
        return False
    attributes = [node.attr for node in nodes if isinstance(node, ast.Attribute) and ast.unparse(node.value) != "self"]
    return any(map(is_private, attributes)) or any(is_private(part) for name in from_hydra for part in name)


@pytest.mark.parametrize(
    ("source", "is_flagged"),
    [
        ("from hydra._internal.hydra import Hydra", True),
        ("def lazily():\n    from hydra import _internal", True),
        ("import hydra._internal.utils", True),
        ("from hydra.core.override_parser.types import Override\nOverride._convert_value(1)", True),
        ("from hydra.errors import HydraException\nself._own = HydraException.__name__", False),
    ],
)
def test_the_check_tells_private_from_public(source, is_flagged):
    assert uses_private_hydra(source) == is_flagged


def test_one_file_uses_hydras_private_parts():
    users = [path for path in PACKAGE.rglob("*.py") if uses_private_hydra(path.read_text("utf-8"))]
    assert users == [PACKAGE / "config" / "hydra_adapter.py"]
