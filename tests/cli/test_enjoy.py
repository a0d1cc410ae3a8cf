"""`rlcli enjoy` with and without something to show."""

import os
from pathlib import Path

from helpers import cli, train, write


def test_enjoy_says_when_an_env_cant_draw():
    write("blank.py", "import gymnasium, toys\nclass Blank(toys.Toy):\n    render = gymnasium.Env.render\n")
    folder = train("env=blank:Blank")["folder"]
    assert "The env's render() gave no picture" in cli("enjoy", f"run={folder}", code=1)


def test_enjoy_opens_a_window_where_there_is_a_display():
    folder = train("env=toys:Toy")["folder"]
    assert "return 3" in cli("enjoy", f"run={folder}", env=os.environ | {"DISPLAY": ":0"})
    assert not Path("runs/videos").exists()
