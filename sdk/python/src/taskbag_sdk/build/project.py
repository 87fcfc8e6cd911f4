"""Building a plugin's folder, which `pyproject.toml` describes."""

import importlib.metadata
import shutil
import subprocess
import sys
import tomllib
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from .component import COMPONENTIZE_PY_VERSION, SDK, BuildError, build
from .sources import files_below, is_native

_TARGET = "target"


@dataclass(frozen=True)
class Project:
    folder: Path
    name: str
    plugin: str
    dependencies: list[str]

    @classmethod
    def read(cls, folder: Path) -> Self:
        file = folder / "pyproject.toml"
        try:
            settings = tomllib.loads(file.read_text(encoding="utf-8-sig"))
            name, plugin = settings["project"]["name"], settings["tool"]["taskbag"]["plugin"]
        except (OSError, ValueError) as error:
            raise BuildError(f"cannot read {file}: {error}") from None
        except KeyError:
            advice = '`name` under [project], and `plugin = "MODULE:CLASS"` under [tool.taskbag]'
            raise BuildError(f"{file} needs {advice}") from None
        return cls(folder, name, plugin, settings["project"].get("dependencies", []))

    def build(self) -> Path:
        """Returns the path of the component."""
        python, output = self._python_with_tools(), self.folder / _TARGET / f"{self.name}.wasm"
        sources = self._dependency_sources(python) | self._own_sources()
        print(f"Building {self.name} with componentize-py.", file=sys.stderr)
        build(python, self.name, self.plugin, sources, output)
        return output

    def _own_sources(self) -> dict[str, bytes]:
        """Every module, and the other files of every package."""
        sources = {}
        for file in files_below(self.folder):
            name = file.relative_to(self.folder)
            is_in_package = (self.folder / name.parts[0] / "__init__.py").exists()
            is_wanted = file.suffix == ".py" or (is_in_package and not is_native(file))
            if is_wanted and name.parts[0] not in (_TARGET, SDK.name):
                sources[name.as_posix()] = file.read_bytes()
        return sources

    def _dependency_sources(self, python: Path) -> dict[str, bytes]:
        if not self.dependencies:
            return {}
        folder, wanted = self.folder / _TARGET / "packages", "\n".join(self.dependencies)
        installed = folder / ".installed"
        if not installed.exists() or installed.read_text() != wanted:
            shutil.rmtree(folder, ignore_errors=True)
            _pip_install(python, "--no-compile", "--target", str(folder), *self.dependencies)
            installed.write_text(wanted)
        files = list(files_below(folder))
        for package in sorted({file.relative_to(folder).parts[0] for file in files if is_native(file)}):
            print(
                f"warning: {package} has native modules, which are left out: the sandbox cannot run them",
                file=sys.stderr,
            )
        return {file.relative_to(folder).as_posix(): file.read_bytes() for file in files if not is_native(file)}

    def _python_with_tools(self) -> Path:
        """This Python if it has componentize-py, and otherwise that of an environment in the project."""
        if has_componentize_py():
            return Path(sys.executable)
        environment = self.folder / _TARGET / f"componentize-py-{COMPONENTIZE_PY_VERSION}"
        python = environment / ("Scripts/python.exe" if sys.platform == "win32" else "bin/python")
        if not (environment / ".installed").exists():
            print(f"Installing componentize-py in {environment}.", file=sys.stderr)
            if subprocess.call([sys.executable, "-m", "venv", "--clear", environment], stdout=sys.stderr):
                raise BuildError("cannot make a virtual environment: on Debian or Ubuntu, install python3-venv")
            _pip_install(python, f"componentize-py=={COMPONENTIZE_PY_VERSION}")
            (environment / ".installed").touch()
        return python


def has_componentize_py() -> bool:
    try:
        return importlib.metadata.version("componentize-py") == COMPONENTIZE_PY_VERSION
    except importlib.metadata.PackageNotFoundError:
        return False


def _pip_install(python: Path, *arguments: str) -> None:
    command = [str(python), "-m", "pip", "install", "--quiet", "--disable-pip-version-check", *arguments]
    if subprocess.call(command, stdout=sys.stderr):
        raise BuildError(f"`pip install {' '.join(arguments)}` failed: its errors are above")
