"""Write a policy as one C, ONNX or .pt2 file that runs without rlcli."""

from rlcli.api.exporting import export_with
from rlcli.base.files import to_yaml
from rlcli.base.settings import validate
from rlcli.base.trees import Tree
from rlcli.cli.command import Command
from rlcli.config.commands import ExportConfig

_SHOWN = "env", "wrappers", "entry", "inputs", "outputs", "constant_bytes", "stack_bytes"


def run(tree: Tree) -> None:
    result = export_with(validate(ExportConfig, tree))
    verdict = "acts as the policy does" if result["checked"] else "has not been checked against the policy"
    print(f"Wrote {result['out']}, which {verdict}. It expects observations from this env and its wrappers:\n")
    print(to_yaml({key: result[key] for key in _SHOWN if key in result}), end="")


COMMAND = Command(
    usage="rlcli export run=REF out=FILE.c|FILE.onnx|FILE.pt2 [agent=NAME] [prefix=NAME]",
    description=__doc__,
    run=lambda invocation: run(invocation.tree),
    output_keys=("out",),
)
