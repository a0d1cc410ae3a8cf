"""Write a policy as one ONNX or .pt2 file that runs without rlcli."""

from pathlib import Path

import rlcli
from rlcli import api
from rlcli.base.errors import UsageError
from rlcli.base.files import to_yaml, write_atomically
from rlcli.base.settings import validate
from rlcli.base.trees import Tree
from rlcli.cli.command import Command
from rlcli.config.commands import ExportConfig


def run(tree: Tree) -> None:
    config = validate(ExportConfig, tree)
    out = Path(config.out or "").expanduser()
    suffix = out.suffix.lower()
    if suffix not in (".onnx", ".pt2") or out.is_dir():
        raise UsageError(f"out={config.out} should name a .onnx or .pt2 file.")
    from rlcli.envs.wrappers.stack import layers_of
    from rlcli.nets.export import export

    agent = api.agent_for(config)
    env = agent.run_config.evaluation_env()
    wrappers = [{"type": layer.kind, **layer.arguments} for layer in layers_of(env.wrappers, training=False)]
    about = {"rlcli": rlcli.__version__, "algo": agent.config["algo"]["name"], "env": env.id, "wrappers": wrappers}
    content, metadata = export(agent.policy_for(config.agent), suffix, about)
    write_atomically(out, content)
    print(f"Wrote {out}, which acts as the policy does. It expects observations from these wrappers:\n")
    print(to_yaml({key: metadata[key] for key in ("env", "wrappers", "inputs", "outputs")}), end="")


COMMAND = Command(
    usage="rlcli export run=REF out=FILE.onnx|FILE.pt2 [agent=NAME]",
    description=__doc__,
    run=lambda invocation: run(invocation.tree),
    output_key="out",
)
