"""Defaults lists and config groups, which Hydra composes. It is imported only when there is something to compose."""

import copy
import functools
import os
import re
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from ..errors import InputError, suggestion
from . import reading
from .interpolation import CHOICES, escaped, unescaped, with_setups
from .overrides import refuse_hydra
from .reading import SUFFIXES, Document

SHIPPED = "hdsim.conf"
_turn = threading.Lock()


def options(folders: Sequence[Path], group: str) -> dict[str, Path]:
    """The files of a config group, by name. The first folder wins."""
    places = [folder / group for folder in reversed(folders) if os.path.isdir(folder / group)]
    files = (path for place in places for path in sorted(place.glob("[!.]*"), reverse=True))
    return dict(sorted({path.stem: path for path in files if path.suffix.lower() in SUFFIXES}.items()))


@contextmanager
def _own_hydra() -> Iterator[None]:
    """Hydra's state is global. We work on a copy, and an application that calls us gets its very objects back."""
    from hydra.core.config_store import ConfigStore
    from hydra.core.global_hydra import GlobalHydra
    from hydra.core.plugins import Plugins
    from hydra.core.singleton import Singleton

    with _turn:
        plugins, state = Plugins.instance(), Singleton.get_state()
        theirs = {kind: kind() for kind in (*state["instances"], Plugins)}
        Singleton.set_state({**state, "instances": {**state["instances"], Plugins: copy.deepcopy(plugins)}})
        try:
            GlobalHydra.instance().clear()
            # Hydra would check our files against the application's schemas of the same names.
            stored = ConfigStore.instance().repo
            for name in [name for name in stored if name != "hydra" and not name.startswith("_")]:
                del stored[name]
            yield
        finally:
            Singleton.set_state({**state, "instances": theirs})


def _composed(name: str, choices: Sequence[str], plugins: Sequence[type]) -> tuple[Document, Document]:
    """A config, and the choice that was made in each of its groups."""
    from hydra import compose, initialize_config_module
    from hydra.core.plugins import Plugins
    from omegaconf import OmegaConf

    with _own_hydra():
        for plugin in plugins:
            Plugins.instance().register(plugin)
        initialize_config_module(SHIPPED, version_base="1.3")
        config = compose(name, list(choices), return_hydra_config=True)
    content: Any = OmegaConf.to_container(config)
    return content, content.pop("hydra")["runtime"]["choices"]


@functools.cache
def settings(backend: str) -> Document:
    """conf/config.yaml with one of the shipped backends, as Hydra would compose it."""
    folder = reading.package_folder(SHIPPED)
    content = {key: value for key, value in reading.read(folder / "config.yaml").items() if key != "defaults"}
    return {"backend": reading.read(options([folder], "backend")[backend]), **content}


class _Files:
    """What Hydra may read: the spec, the files in its folders, and the shipped backends and experiments.

    They pass through our reader, since Hydra's own takes `no` for false and 2:30:00 for 9000.
    """

    def __init__(self, name: str, content: Document, folders: Sequence[Path]) -> None:
        self.name, self.content, self.folders = name, content, folders
        self.shipped = reading.package_folder(SHIPPED)
        self.included: dict[Path, Any] = {}

    def options(self, group: str) -> dict[str, Path]:
        shipped = [self.shipped] if group in ("backend", "experiment") else []
        return {} if group.partition("/")[0] == "hydra" else options([*self.folders, *shipped], group)

    def find(self, name: str) -> Path | None:
        group, _, file = name.rpartition("/")
        return self.options(group).get(re.sub(r"\.ya?ml$", "", file))

    def load(self, name: str) -> tuple[Any, str | None]:
        """A file's content, and the package that its header names."""
        group, package = name.rpartition("/")[0], None
        if name == self.name or not (path := self.find(name)):
            listed = self.content.get("defaults")
            is_whole = not isinstance(listed, list) or "_self_" in listed
            content = self.content if is_whole else {**self.content, "defaults": [*(listed or ()), "_self_"]}
        else:
            content, package = reading.read_part(path, name + path.suffix * (not name.endswith(SUFFIXES)))
            self.included[path] = content
            if path.parent == self.shipped / "experiment":
                package = "_global_"
            elif group == "backend" and path.stem in options([self.shipped], group) and not package:
                # A spec knows a shipped backend by its name, also if the user has a file of keys for it.
                content = {
                    "name": path.stem,
                    **({} if path.parent == self.shipped / group else dict(content)),
                }
        if isinstance(content, dict):
            if "hydra" in content and (package == "_global_" or not group):
                refuse_hydra(f"hydra: {content['hydra']}")
            if entry := re.search(r"\bhydra/\w+", str(content.get("defaults"))):
                refuse_hydra(entry[0])
        return with_setups(content, escaped), package


def _plugins(files: _Files) -> tuple[type, type]:
    """The two plugins by which Hydra reads `files`."""
    from hydra.core.object_type import ObjectType
    from hydra.plugins.config_source import ConfigResult, ConfigSource
    from hydra.plugins.search_path_plugin import SearchPathPlugin
    from omegaconf import OmegaConf

    class SpecFolders(ConfigSource):
        @staticmethod
        def scheme() -> str:
            return "hdsim"

        def available(self) -> bool:
            return True

        def is_group(self, config_path: str) -> bool:
            return bool(files.options(config_path))

        def is_config(self, config_path: str) -> bool:
            return config_path == files.name or files.find(config_path) is not None

        def load_config(self, config_path: str) -> ConfigResult:
            content, package = files.load(config_path)
            config = OmegaConf.create(content)
            return ConfigResult(self.provider, self.full_path(), config, {"package": package})

        def list(self, config_path: str, results_filter: ObjectType | None) -> list[str]:
            return [*files.options(config_path)]

    class SpecFoldersFirst(SearchPathPlugin):
        def manipulate_search_path(self, search_path: Any) -> None:
            search_path.get_path()[:] = [one for one in search_path.get_path() if one.provider != "main"]
            search_path.prepend("hdsim", "hdsim://")

    return SpecFolders, SpecFoldersFirst


def compose(
    name: str, content: Document, folders: Sequence[Path], choices: Sequence[str] = ()
) -> tuple[Document, dict[Path, Any]]:
    """A spec merged with its defaults list under choices such as `model=high`, and each file that this brought in."""
    if "defaults" not in content and not choices:
        return content, {}
    from hydra.errors import HydraException, MissingConfigException
    from omegaconf.errors import OmegaConfBaseException

    files = _Files(name, content, folders)
    try:
        composed, chosen = _composed(name, choices, _plugins(files))
    except InputError:
        raise
    except MissingConfigException as error:
        group, _, option = str(error.missing_cfg_file).rpartition("/")
        known = [one for one in files.options(group) if one != Path(name).stem or group]
        advice = f"; {suggestion(option, known)}" if known else ""
        raise InputError(
            f"{group or 'defaults'}: there is no {error.missing_cfg_file}.yaml beside the spec{advice}"
        ) from error
    except RecursionError:
        raise InputError(f"defaults: a file that {name} lists includes itself") from None
    except (HydraException, OmegaConfBaseException, ValueError) as error:
        cause = re.split(r"\n\s+full_key|\nSee http", str(error) or str(error.__cause__))[0]
        raise InputError(f"defaults: {' '.join(cause.split())}") from error
    return with_setups(composed, unescaped) | {CHOICES: chosen}, files.included
