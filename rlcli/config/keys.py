"""Which keys a config may have. A key is known if the YAML that declares the defaults has it."""

from collections.abc import Mapping

from rlcli.base.errors import UsageError, suggest
from rlcli.base.settings import Mark
from rlcli.base.trees import STACKS, Tree, flatten, select
from rlcli.config.groups import GROUPS
from rlcli.config.tuning import TuneConfig
from rlcli.run.config import RunConfig

# Mappings whose keys are the user's to choose.
OPEN_KEYS = (*RunConfig.keys_marked(Mark.OPEN), *TuneConfig.keys_marked(Mark.OPEN))
# Arguments for users' own code or servers, which may hold credentials.
ARGUMENT_KEYS = (*RunConfig.keys_marked(Mark.ARGUMENTS), *TuneConfig.keys_marked(Mark.ARGUMENTS))

# Any file may hold a search space, even for a command that ignores it. `algo.name` is filled in by composition.
_ALWAYS_ALLOWED = "space", "algo.name"
# Sections that may be given a single value, such as null to empty them.
_CLEARABLE_SECTIONS = (*STACKS, "selfplay")


def check_keys(values: Mapping[str, object], known: Tree, section: str = "") -> None:
    """Refuse any key of `values` that `known` lacks. `section` is the dotted key at which `values` stands."""
    siblings = select(known, section) if section else known
    if _takes_any_key(section, known) or not isinstance(siblings, Mapping):
        return
    for name, value in values.items():
        key = f"{section}.{name}" if section else str(name)
        if key in _ALWAYS_ALLOWED:
            continue
        if name not in siblings and "." in str(name):
            first, _, rest = name.partition(".")
            raise UsageError(f"{name} is the command line's form of a key. In a file, put `{rest}:` under `{first}:`.")
        if name not in siblings:
            raise UsageError(f"Unknown key {key}.{_suggestion(name, section, known)}")
        if isinstance(value, Mapping):
            check_keys(value, known, key)
        elif isinstance(siblings[name], Mapping) and key not in _CLEARABLE_SECTIONS:
            hint = f" To choose that option, write `defaults: [override /{key}: {value}]`." if key in GROUPS else ""
            raise UsageError(f"{key} should hold keys of its own, not {value!r}.{hint}")


def _takes_any_key(section: str, known: Tree) -> bool:
    if section == "algo":
        # A user's algorithm may declare keys in its schema alone, which checks them later.
        return not str(select(known, "algo._target_")).startswith("rlcli.")
    return section in OPEN_KEYS


def _suggestion(name: str, section: str, known: Tree) -> str:
    """The same name in other sections, or else the nearest spellings."""
    every_key = [*flatten(known), *known]
    describes_a_run = "algo" in known and "net" in known
    if describes_a_run:
        every_key += GROUPS
    elsewhere = [key for key in dict.fromkeys(every_key) if key.rpartition(".")[2] == name]
    if elsewhere:
        return f" Did you mean {' or '.join(elsewhere)}?"
    if section:
        return suggest(name, select(known, section))
    return suggest(name, every_key)
