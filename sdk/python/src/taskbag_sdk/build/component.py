"""Running componentize-py on a plugin's sources and the SDK."""

import os
import shutil
import subprocess
import tempfile
from collections.abc import Mapping
from pathlib import Path

from . import hash_seed
from .interfaces import WORLD, wit_folders
from .sources import write_archive

COMPONENTIZE_PY_VERSION = "0.25.1"
SDK = Path(__file__).parent.parent

_ENTRY_MODULE = """
from pathlib import Path
from taskbag_sdk._wasm.entry import load

Plugin = load({name!r}, {plugin!r}, Path(__file__).with_name("sources.zip"))
"""


class BuildError(Exception):
    """A plugin could not be built."""


def build(python: Path, name: str, plugin: str, sources: Mapping[str, bytes], output: Path) -> None:
    """`python` has componentize-py, and `plugin` is `MODULE:CLASS` in `sources`. The output appears whole."""
    output.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".build-", dir=output.parent) as scratch:
        folder = Path(scratch).absolute()
        app = folder / "app"
        shutil.copytree(SDK, app / SDK.name, ignore=shutil.ignore_patterns("__pycache__"))
        (app / "taskbag_entry.py").write_text(_ENTRY_MODULE.format(name=name, plugin=plugin))
        (app / hash_seed.FILE_NAME).write_bytes(hash_seed.library())
        with (app / "sources.zip").open("wb") as archive:
            write_archive(archive, sources)
        # componentize-py would otherwise take in whatever is installed beside it.
        (folder / "empty/site-packages").mkdir(parents=True)
        environment = os.environ | {"VIRTUAL_ENV": str(folder / "empty"), "RUST_BACKTRACE": "0"}
        command: list[str | Path] = [python, "-c", "import componentize_py; componentize_py.script()"]
        command += ["--quiet", *(f"--wit-path={wit}" for wit in wit_folders()), "--world", WORLD]
        command += ["componentize", "taskbag_entry", "--python-path", app, "--output", folder / "plugin.wasm"]
        run = subprocess.run(command, env=environment, capture_output=True, text=True, errors="replace", check=False)
        if run.returncode:
            raise BuildError(f"componentize-py failed:\n{run.stdout}{run.stderr}".rstrip())
        (folder / "plugin.wasm").replace(output)
