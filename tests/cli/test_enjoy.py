"""`rlcli enjoy` with and without something to show."""

import os
from pathlib import Path

from helpers import cli, compose, train, write

from rlcli.cli import enjoy


def test_enjoy_plots_an_env_that_cant_draw(capsys):
    write("blank.py", "import gymnasium, toys\nclass Blank(toys.Toy):\n    render = gymnasium.Env.render\n")
    folder = train("env=blank:Blank")["folder"]
    enjoy.run(compose(f"run={folder}", "video=clip.mp4", command="enjoy"))
    assert "gives no picture for render_mode='rgb_array'. So an episode is plotted" in capsys.readouterr().err
    assert [path.name for path in Path().glob("*clip*")] == ["clip.png"]


def test_enjoy_opens_a_window_where_there_is_a_display():
    folder = train("env=toys:Toy")["folder"]
    assert "return 3" in cli("enjoy", f"run={folder}", env=os.environ | {"DISPLAY": ":0"})
    assert not Path("runs/videos").exists()
