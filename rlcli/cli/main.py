"""The entry point: finds the command, composes its config, and turns errors into messages and exit codes."""

import argparse
import io
import os
import signal
import sys
from types import FrameType
from typing import NoReturn

import rlcli
from rlcli.base import trust
from rlcli.base.console import note
from rlcli.base.errors import RlcliError, Stopped, UsageError, explain, suggest

# The summaries are here, and not with the commands, so that `rlcli --help` imports none of them.
COMMANDS = {
    "train": "train, evaluate, checkpoint and log to MLflow",
    "resume": "continue a stopped run, exactly",
    "diagnose": "say why a run learns badly, and what to try",
    "eval": "score an agent",
    "enjoy": "watch an agent in a window, or film it",
    "tune": "search for better hyperparameters, prove them, and publish a preset",
    "compare": "curves and statistics across runs",
    "export": "write a policy as a C, ONNX or .pt2 file",
    "record": "write an agent's episodes as a Minari dataset",
    "import": "bring in an agent that Stable-Baselines3 trained",
    "zoo": "list the presets with their evidence, verify one, or import RL Zoo's",
    "list": "show the algos, envs, wrappers, callbacks or runs",
    "check": "test an env: its API, its spaces and whether a seed repeats",
    "clean": "remove failed runs, old replays and old builds",
    "ui": "serve MLflow's pages on this machine",
}
_FLAGS = """\
flags:
  -m, --multirun          run every combination of values such as seed=0,1,2
  -c, --cfg job           print the config instead of running
  -cd, --config-dir DIR   search DIR for config files first
  -cn, --config-name config   with --config-dir RUN, repeat that run's config.yaml
  --trust                 let a run or preset that someone else made run the code that it names
  --traceback             show the whole traceback of an error
  -h, --help, --version

shell completion:  eval "$(rlcli -sc install=bash)"   (or zsh, fish)"""


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise UsageError(f"{message}. See: rlcli --help")


def _parse(argv: list[str]) -> argparse.Namespace:
    parser = _Parser(prog="rlcli", add_help=False, allow_abbrev=False)
    parser.add_argument("words", nargs="*")
    parser.add_argument("-h", "--help", action="store_true")
    parser.add_argument("-m", "--multirun", action="store_true")
    parser.add_argument("-sc", "--shell-completion", action="store_true")
    parser.add_argument("--version", action="store_true")
    parser.add_argument("--traceback", action="store_true")
    parser.add_argument("--trust", action="store_true")
    # Hydra's users may type this. It changes nothing, as a config is always resolved.
    parser.add_argument("--resolve", action="store_true")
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
        print(f"rlcli {rlcli.__version__}")
    elif arguments.shell_completion:
        from rlcli.cli.completion import answer_shell

        answer_shell(arguments.words, COMMANDS)
    elif not arguments.words or arguments.words == ["help"]:
        print(_overview())
    else:
        name, *words = arguments.words
        if name not in COMMANDS:
            raise UsageError(f"Unknown command {name}.{suggest(name, COMMANDS)}")
        from rlcli.cli.execute import execute

        with trust.granted(arguments.trust):
            execute(name, words, arguments)


def _raise_stopped(signal_number: int, frame: FrameType | None) -> None:
    raise Stopped("Stopped.", signal_number)


def _exit_with(error: Exception | Stopped) -> NoReturn:
    # This reads `sys.argv` itself, since the error may have come from parsing it.
    if "--traceback" in sys.argv or os.environ.get("HYDRA_FULL_ERROR") == "1":
        import traceback

        note(traceback.format_exc())
    note(str(error) if isinstance(error, Stopped) else f"Error: {explain(error)}")
    sys.exit(error.exit_code if isinstance(error, RlcliError | Stopped) else 1)


def main() -> None:
    signal.signal(signal.SIGTERM, _raise_stopped)
    for stream in (sys.stdout, sys.stderr):
        # A character that the terminal's encoding lacks must not end a run.
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace")
    try:
        _dispatch(_parse(sys.argv[1:]))
        sys.stdout.flush()
    except KeyboardInterrupt:
        sys.exit(128 + signal.SIGINT)
    except BrokenPipeError:
        # The reader has gone, as with `| head`. Python flushes stdout again at exit, and that must not fail too.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except (Exception, Stopped) as error:
        _exit_with(error)
