"""The library as a source for Hydra, which follows defaults lists and so decides which files apply.

Hydra is shown none of their values. Those merge in `layers`, which knows the file that each came from.
"""

import json
from collections.abc import Sequence

from hydra.core.object_type import ObjectType
from hydra.plugins.config_source import ConfigResult, ConfigSource
from omegaconf import OmegaConf

from rlcli.base.trees import Tree
from rlcli.config.library import Library, read_file

# Options of these groups need no file: any env id, and any preset name, which `layers` looks up itself.
_GROUPS_WITH_ANY_OPTION = "env/", "zoo/"


class LibrarySource(ConfigSource):
    def __init__(self, provider: str, path: str) -> None:
        super().__init__(provider, path)
        self.library = Library(json.loads(self.path))

    @staticmethod
    def scheme() -> str:
        return "rlcli"

    @classmethod
    def url(cls, config_dirs: Sequence[str]) -> str:
        """Hydra makes each source from a URL, so the folders travel in it as JSON."""
        return f"{cls.scheme()}://{json.dumps(list(config_dirs))}"

    def load_config(self, config_path: str) -> ConfigResult:
        group = config_path.partition("/")[0]
        path = None if config_path.startswith("zoo/") else self.library.find(config_path)
        if path is None:
            return self._result({}, package="_global_")
        if group == "hydra":
            # Hydra's own settings, such as a launcher's, are the only values that it sees.
            file = read_file(path, "")
            return self._result(file.values | file.for_hydra, package=None)
        return self._result(read_file(path, group).for_hydra, package="_global_")

    def _result(self, content: Tree, package: str | None) -> ConfigResult:
        return ConfigResult(self.provider, self.full_path(), OmegaConf.create(content), {"package": package})

    def is_group(self, config_path: str) -> bool:
        return self.library.has_group(config_path)

    def is_config(self, config_path: str) -> bool:
        return config_path.startswith(_GROUPS_WITH_ANY_OPTION) or self.library.find(config_path) is not None

    def available(self) -> bool:
        return True

    def list(self, config_path: str, results_filter: ObjectType | None) -> list[str]:
        """The groups are at the top, and the options are inside a group."""
        if not config_path and results_filter != ObjectType.CONFIG:
            shipped_groups = {folder.name for folder in self.library.roots[-1].iterdir() if folder.name != "rlcli"}
            return sorted(shipped_groups | {"zoo"})
        if config_path and results_filter != ObjectType.GROUP:
            return sorted(self.library.options(config_path))
        return []
