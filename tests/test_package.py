import graphlib
import os
import subprocess
import sys
from pathlib import Path

import grimp
import pytest
from helpers import TINY, read

import rlcli

ROOT = Path(__file__).parents[1]


def test_the_public_names_exist():
    assert all(getattr(rlcli, name) for name in rlcli.__all__)


def test_no_files_import_each_other_in_a_circle():
    """Imports inside functions, and those for types alone, count too."""
    graph = grimp.build_graph("rlcli", cache_dir=None)
    imports = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}
    assert len(list(graphlib.TopologicalSorter(imports).static_order())) == len(graph.modules) > 100


def test_no_file_is_too_long_to_read_at_once():
    lengths = {path: len(path.read_text("utf-8").splitlines()) for path in ROOT.glob("rlcli/**/*.py")}
    assert {name: length for name, length in lengths.items() if length > 350} == {}


@pytest.mark.parametrize("source", ["wheel", pytest.param("git", marks=pytest.mark.slow)])
def test_it_trains_when_installed_outside_the_checkout(source):
    pip = [sys.executable, "-m", "pip", "-q"]
    options = ["--no-deps", "--no-build-isolation", "--no-index"]
    if source == "wheel":
        subprocess.run([*pip, "wheel", *options, "-w", "dist", str(ROOT)], check=True)
    package = str(next(Path("dist").glob("*.whl"))) if source == "wheel" else f"git+{ROOT.as_uri()}"
    subprocess.run([*pip, "install", *options, "--target", "site", package], check=True)
    environment = os.environ | {"PYTHONPATH": str(Path("site").absolute())}
    program = "import rlcli.cli.main as main; assert 'site' in main.__file__.split('rlcli')[-2]; main.main()"
    subprocess.run(
        [sys.executable, "-c", program, "train", *TINY, "zoo=ppo/cartpole", "out=run"], env=environment, check=True
    )
    assert read("run/result.json")["steps"] == 128
    assert Path("site/rlcli/shipped/zoo/ppo/cartpole.yaml").is_file()


def test_a_missing_extra_names_its_install_command(monkeypatch):
    for name in [name for name in sys.modules if name.startswith("gymnasium.envs.box2d")]:
        monkeypatch.delitem(sys.modules, name)
    monkeypatch.setitem(sys.modules, "Box2D", None)
    with pytest.raises(rlcli.UsageError, match=r'pip install "\.\[box2d\]"'):
        rlcli.train("env=lunar_lander")
