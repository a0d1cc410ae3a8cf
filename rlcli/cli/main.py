"""The entry point: finds the command, composes its config, and turns errors into messages and exit codes."""

import argparse
import importlib
import os
import signal
import sys
from typing import Any, NoReturn

import rlcli
from rlcli.base import trust
from rlcli.base.console import note
from rlcli.base.errors import RlcliError, Stopped, UsageError, explain, suggest

COMMANDS = {
    "train": "train, evaluate, checkpoint and log to MLflow",
    "resume": "continue a stopped run, exactly",
    "eval": "score an agent",
    "enjoy": "watch an agent in a window, or film it",
    "tune": "search for better hyperparameters, prove them, and publish a preset",
    "compare": "curves and statistics across runs",
    "export": "write a policy as an ONNX or .pt2 file",
    "record": "write an agent's episodes as a Minari dataset",
    "zoo": "list the presets with their evidence, verify one, or import RL Zoo's",
    "list": "show the algos, envs, wrappers, callbacks or runs",
    "check": "test an env: its API, its spaces and whether a seed repeats",
    "ui": "serve MLflow's pages on this machine",
}
_FLAGS = """\
flags:
  -m, --multirun          run every combination of values such as seed=0,1,2
  -c, --cfg job           print the config instead of running
  -cd, --config-dir DIR   search DIR for config files first
  -cn, --config-name config   with --config-dir RUN, repeat that run's config.yaml
  --trust                 let a run or preset that someone else made import the code that it names
  --traceback             show the whole traceback of an error
  -h, --help, --version

shell completion:  eval "$(rlcli -sc install=bash)"   (or zsh, fish)"""


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise UsageError(f"{message}. See: rlcli --help")


def _parse(argv: list[str]) -> argparse.Namespace:
    parser = _Parser(prog="rlcli", add_help=False, allow_abbrev=False)
    parser.add_argument("words", nargs="*")
    for flags in (
        ("-h", "--help"),
        ("-m", "--multirun"),
        ("-sc", "--shell-completion"),
        ("--version",),
        ("--traceback",),
        ("--trust",),
        ("--resolve",),
    ):
        parser.add_argument(*flags, action="store_true")
    parser.add_argument("-c", "--cfg", choices=["job", "hydra", "all"])
    parser.add_argument("-p", "--package")
    parser.add_argument("-cd", "--config-dir", "-cp", "--config-path", action="append", default=[])
    parser.add_argument("-cn", "--config-name")
    return parser.parse_intermixed_args(argv)


def _overview() -> str:
    commands = "\n".join(f"  {name:9}{summary}" for name, summary in COMMANDS.items())
    return (
        f"usage: rlcli COMMAND [KEY=VALUE ...]\n\ncommands:\n{commands}\n\n{_FLAGS}\n\n"
        "Start with: rlcli train algo=ppo env=cartpole\nA command's keys: rlcli COMMAND --help"
    )


def _dispatch(arguments: argparse.Namespace) -> None:
    if arguments.version:
        return print(f"rlcli {rlcli.__version__}")
    if arguments.shell_completion:
        return importlib.import_module("rlcli.cli.completion").run(arguments.words, COMMANDS)
    if not arguments.words or arguments.words == ["help"]:
        return print(_overview())
    name, *words = arguments.words
    if name not in COMMANDS:
        raise UsageError(f"Unknown command {name}.{suggest(name, COMMANDS)}")
    from rlcli.cli.command import execute

    with trust.granted(arguments.trust):
        return execute(name, importlib.import_module(f"rlcli.cli.{name}"), words, arguments)


def _terminate(number: int, frame: Any) -> None:
    raise Stopped("Stopped.", number)


def main() -> None:
    signal.signal(signal.SIGTERM, _terminate)
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(errors="replace")  # type: ignore[union-attr]
    try:
        _dispatch(_parse(sys.argv[1:]))
        sys.stdout.flush()
    except KeyboardInterrupt:
        sys.exit(128 + signal.SIGINT)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except (Exception, Stopped) as error:
        if "--traceback" in sys.argv or os.environ.get("HYDRA_FULL_ERROR") == "1":
            import traceback

            note(traceback.format_exc())
        note(str(error) if isinstance(error, Stopped) else f"Error: {explain(error)}")
        sys.exit(error.exit_code if isinstance(error, RlcliError | Stopped) else 1)
