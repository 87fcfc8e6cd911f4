"""Importing modules from a zip archive of sources, since the sandbox has no file system."""

import marshal
import sys
import zipfile
from collections.abc import Callable, Iterator, Sequence
from importlib.machinery import ModuleSpec, PathFinder
from importlib.util import decode_source
from types import CodeType, ModuleType
from typing import Any


class CodeCache:
    """Bytecode by key. One task can record what it compiles in `entries`, so that later tasks need not compile it."""

    def __init__(self) -> None:
        self.entries: dict[str, bytes] = {}
        self.is_recording = False
        self._loaded: dict[str, CodeType] = {}

    def get(self, key: str, compile_code: Callable[[], CodeType]) -> CodeType:
        if key not in self._loaded:
            self._loaded[key] = marshal.loads(self.entries[key]) if key in self.entries else compile_code()
            if self.is_recording:
                self.entries[key] = marshal.dumps(self._loaded[key])
        return self._loaded[key]


code_cache = CodeCache()


class ArchiveImporter:
    """A finder and loader. `folders` gives the folder that each top-level module came from, for tracebacks."""

    def __init__(self, archive: zipfile.ZipFile, folders: dict[str, str] | None = None) -> None:
        self._archive = archive
        self._folders = folders or {}
        self._files = set(archive.namelist())
        self._packages = {name[:end] for name in self._files for end in _slashes(name)}

    def install(self) -> None:
        """Puts this before every other archive, and behind the interpreter's built-in modules."""
        others = (place for place, it in enumerate(sys.meta_path) if it is PathFinder or isinstance(it, type(self)))
        sys.meta_path.insert(next(others), self)

    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        file = self._file_of(name)
        if file is None and name.replace(".", "/") not in self._packages:
            return None
        is_package = file is None or file.endswith("/__init__.py")
        origin = self._origin(name, file or name.replace(".", "/") + "/__init__.py")
        spec = ModuleSpec(name, self, origin=origin, is_package=is_package)  # type: ignore[arg-type]
        spec.has_location = True
        if is_package:
            spec.submodule_search_locations = [origin.removesuffix("/__init__.py")]
        return spec

    def create_module(self, spec: ModuleSpec) -> None:
        """Leaves it to Python to make the module."""

    def exec_module(self, module: ModuleType) -> None:
        file = self._file_of(module.__name__)
        if file is not None:
            origin = self._origin(module.__name__, file)
            code = code_cache.get(origin, lambda: compile(self._archive.read(file), origin, "exec", dont_inherit=True))
            exec(code, vars(module))  # noqa: S102

    def get_source(self, name: str) -> str | None:
        file = self._file_of(name)
        return None if file is None else decode_source(self._archive.read(file))

    def get_data(self, path: str) -> bytes:
        """Serves `pkgutil.get_data`."""
        for folder in ["", *self._folders.values()]:
            if (file := path.removeprefix(f"{folder}/")) in self._files:
                return self._archive.read(file)
        raise FileNotFoundError(path)

    def get_resource_reader(self, name: str) -> "_Resources":
        """Serves `importlib.resources`."""
        file = self._file_of(name)
        folder = name.replace(".", "/") if file is None else file.rpartition("/")[0]
        return _Resources(zipfile.Path(self._archive, f"{folder}/" if folder else ""))

    def find_distributions(self, context: Any) -> Iterator[Any]:
        """Serves `importlib.metadata`, from which many packages read their own version."""
        from importlib.metadata import PathDistribution

        for folder in sorted(it for it in self._packages if it.endswith(".dist-info")):
            if context.name is None or _normalised(context.name) == _normalised(folder.partition("-")[0]):
                yield PathDistribution(zipfile.Path(self._archive, f"{folder}/"))

    def _file_of(self, name: str) -> str | None:
        stem = name.replace(".", "/")
        return next((file for file in (f"{stem}/__init__.py", f"{stem}.py") if file in self._files), None)

    def _origin(self, name: str, file: str) -> str:
        folder = self._folders.get(name.partition(".")[0])
        return f"{folder}/{file}" if folder else file


class _Resources:
    def __init__(self, folder: zipfile.Path) -> None:
        self._folder = folder

    def files(self) -> zipfile.Path:
        return self._folder


def _slashes(path: str) -> Iterator[int]:
    place = path.find("/")
    while place >= 0:
        yield place
        place = path.find("/", place + 1)


def _normalised(distribution: str) -> str:
    return distribution.lower().replace("-", "_").replace(".", "_")
