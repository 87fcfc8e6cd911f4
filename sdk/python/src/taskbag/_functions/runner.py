"""Getting the runner into a pool. It is built once for each machine, and pushed once to each store."""

import functools
import hashlib
import os
import sys
from http import HTTPStatus
from pathlib import Path

import taskbag_runner
from taskbag_sdk.build.component import COMPONENTIZE_PY_VERSION, SDK, BuildError, build
from taskbag_sdk.build.interfaces import wit_folders
from taskbag_sdk.build.project import has_componentize_py
from taskbag_sdk.build.sources import files_below

from .._errors import Refused, TaskbagError
from .._http import Transport

_RUNNER = Path(taskbag_runner.__file__).parent


@functools.cache
def runner_name() -> str:
    """It follows from the runner's sources, so that clients of different versions can share a pool."""
    code = [file for folder in (SDK, _RUNNER) for file in files_below(folder) if file.suffix == ".py"]
    interfaces = [file for folder in wit_folders() for file in files_below(folder)]
    digest = hashlib.sha256(b"".join(file.read_bytes() for file in code + interfaces))
    return f"python-runner-{digest.hexdigest()[:12]}"


def ensure_pushed(transport: Transport) -> str:
    """Returns the runner as `NAME@VERSION`. If a user has pushed it, the name has that user's before it."""
    try:
        runner = transport.call("GET", f"plugins/{runner_name()}")
    except Refused as refusal:
        if refusal.code != HTTPStatus.NOT_FOUND:
            raise
        runner = transport.send("POST", "plugins", _component().read_bytes(), {"Content-Type": "application/wasm"})
    return str(runner["plugin"])


def _component() -> Path:
    file = _cache_folder() / f"{runner_name()}.wasm"
    if file.exists():
        return file
    if not has_componentize_py():
        raise TaskbagError(f"running a function needs a tool: `pip install componentize-py=={COMPONENTIZE_PY_VERSION}`")
    print("Building and compiling Python for the sandbox. This takes a minute or two, once.", file=sys.stderr)
    file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    sources = {f"{_RUNNER.name}/{source.name}": source.read_bytes() for source in _RUNNER.glob("*.py")}
    try:
        build(Path(sys.executable), runner_name(), f"{_RUNNER.name}.plugin:Runner", sources, file)
    except BuildError as error:
        raise TaskbagError(f"cannot build the runner: {error}") from None
    return file


def _cache_folder() -> Path:
    """The one in which `taskbag` keeps compiled code."""
    if folder := os.environ.get("TASKBAG_CACHE"):
        return Path(folder)
    if sys.platform == "win32":
        return Path(os.environ["LOCALAPPDATA"]) / "taskbag/cache"
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "taskbag"
