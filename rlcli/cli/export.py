"""Write a policy as one ONNX or .pt2 file that runs without rlcli."""

from pathlib import Path

import rlcli
from rlcli.base.errors import UsageError
from rlcli.base.files import to_yaml, write_atomically
from rlcli.base.trees import Tree

USAGE = "rlcli export run=REF out=FILE.onnx|FILE.pt2 [agent=NAME]"


def run(tree: Tree) -> None:
    out = Path(str(tree["out"])).expanduser()
    if out.suffix.lower() not in (".onnx", ".pt2") or out.is_dir():
        raise UsageError(f"out={tree['out']} should name a .onnx or .pt2 file.")
    from rlcli.envs.wrappers.stack import layers_of
    from rlcli.nets.export import export
    from rlcli.run import refs
    from rlcli.run.agent import StoredAgent

    agent = StoredAgent.load(refs.checkpoint_in(refs.choose(tree["run"], tree["algo"], tree["env"])))
    env = agent.run_config.evaluation_env()
    stack = [{"type": layer.kind, **layer.arguments} for layer in layers_of(env.wrappers, training=False)]
    about = {"rlcli": rlcli.__version__, "algo": agent.config["algo"]["name"], "env": env.id, "wrappers": stack}
    content, metadata = export(agent.policy_for(tree["agent"]), out.suffix.lower(), about)
    write_atomically(out, content)
    print(f"Wrote {out}, which acts as the policy does. It expects observations from these wrappers:\n")
    print(to_yaml({key: metadata[key] for key in ("env", "wrappers", "inputs", "outputs")}), end="")
