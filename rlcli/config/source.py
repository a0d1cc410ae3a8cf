"""The library as a source for Hydra, which follows defaults lists and so decides which files apply.

Hydra is shown none of their values. Those merge in `compose`, which knows the file that each came from.
"""

import json
from typing import Any

from hydra import version
from hydra._internal.sources_registry import SourcesRegistry
from hydra._internal.utils import create_config_search_path
from hydra.core.config_search_path import ConfigSearchPath, SearchPathQuery
from hydra.core.object_type import ObjectType
from hydra.core.utils import setup_globals
from hydra.plugins.config_source import ConfigResult, ConfigSource
from omegaconf import OmegaConf

from rlcli.config.library import Library, read_file

# Options of these groups need no file: any env id, and any preset name, which `compose` looks up itself.
_OPEN_GROUPS = "env/", "zoo/"


class LibrarySource(ConfigSource):
    def __init__(self, provider: str, path: str) -> None:
        super().__init__(provider, path)
        self.library = Library(json.loads(self.path))

    @staticmethod
    def scheme() -> str:
        return "rlcli"

    def load_config(self, config_path: str) -> ConfigResult:
        path = None if config_path.startswith("zoo/") else self.library.find(config_path)
        group = config_path.partition("/")[0]
        if group == "hydra" and path:
            file = read_file(path, "")
            content, package = file.values | file.for_hydra, None
        else:
            content, package = read_file(path, group).for_hydra if path else {}, "_global_"
        return ConfigResult(self.provider, self.full_path(), OmegaConf.create(content), {"package": package})

    def is_group(self, config_path: str) -> bool:
        return self.library.has_group(config_path)

    def is_config(self, config_path: str) -> bool:
        return config_path.startswith(_OPEN_GROUPS) or self.library.find(config_path) is not None

    def available(self) -> bool:
        return True

    def list(self, config_path: str, results_filter: ObjectType | None) -> Any:
        names = set()
        if results_filter != ObjectType.GROUP and config_path:
            names |= set(self.library.options(config_path))
        if results_filter != ObjectType.CONFIG and not config_path:
            names |= {path.name for path in self.library.roots[-1].iterdir() if path.name != "rlcli"} | {"zoo"}
        return sorted(names)


def search_path(config_dirs: list[str]) -> ConfigSearchPath:
    version.setbase("1.3")
    setup_globals()
    path = create_config_search_path(None)
    SourcesRegistry.instance().register(LibrarySource)
    path.append("main", f"rlcli://{json.dumps(config_dirs)}", anchor=SearchPathQuery(provider="hydra"))
    return path
