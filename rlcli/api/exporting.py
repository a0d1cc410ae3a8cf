"""Writing a policy as one file that runs without rlcli."""

import re
from pathlib import Path

import rlcli
from rlcli.api.composing import composed
from rlcli.api.playing import agent_for
from rlcli.base.errors import UsageError
from rlcli.base.files import write_atomically
from rlcli.base.settings import validate
from rlcli.base.trees import Tree
from rlcli.base.trust import granted
from rlcli.config.commands import ExportConfig

_DEFAULT_PREFIX = "policy"
# Macros take it in upper case, so two prefixes must differ by more than their case. C++ reserves `__`.
_PREFIX = re.compile(r"[a-z][a-z0-9]*(_[a-z0-9]+)*")


def export(
    run: str | Path | Tree,
    out: str | Path,
    *,
    agent: int | str | None = None,
    prefix: str = _DEFAULT_PREFIX,
    trust: bool = False,
) -> Tree:
    """As `rlcli export`. Returns what the file expects and gives, and whether it was `checked` against the policy."""
    with granted(trust):
        tree = composed("export", (), {"run": run, "out": out, "agent": agent, "prefix": prefix})
        return export_with(validate(ExportConfig, tree))


def export_with(config: ExportConfig) -> Tree:
    out = Path(config.out or "").expanduser()
    suffix = out.suffix.lower()
    if suffix not in (".c", ".onnx", ".pt2") or out.is_dir():
        raise UsageError(f"out={config.out} should name a .c, .onnx or .pt2 file.")
    if suffix != ".c" and config.prefix != _DEFAULT_PREFIX:
        raise UsageError(f"prefix={config.prefix} is only for a .c file.")
    if not _PREFIX.fullmatch(config.prefix):
        raise UsageError(f"prefix={config.prefix} should be a C name in lower case, such as left_arm.")
    agent = agent_for(config)
    from rlcli.envs.wrappers.stack import layers_of
    from rlcli.nets import c_export
    from rlcli.nets import export as torch_export

    env = agent.run_config.evaluation_env()
    wrappers = [{"type": layer.kind, **layer.arguments} for layer in layers_of(env.wrappers, training=False)]
    about = {"rlcli": rlcli.__version__, "algo": agent.config["algo"]["name"], "env": env.id, "wrappers": wrappers}
    policy = agent.policy_for(config.agent)
    if suffix == ".c":
        content, metadata = c_export.export(policy, config.prefix, about)
    else:
        content, metadata = torch_export.export(policy, suffix, about)
    try:
        write_atomically(out, content)
    except OSError as error:
        raise UsageError(f"Can't write out={out}: {error.strerror}.") from None
    # The other formats are always checked.
    return {"out": str(out), "checked": True} | metadata
