"""A client with a server of its own, on this machine's cores."""

import atexit
import importlib.metadata
import json
import os
import secrets as tokens
import shlex
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from . import _supervisor
from ._client import Client
from ._errors import TaskbagError

_FOLDER_PREFIX = "taskbag-local-"
_KEEP_SECONDS = 24 * 60 * 60


def local(
    workers: int | None = None,
    *,
    store: str | os.PathLike[str] | None = None,
    secrets: Mapping[str, str | os.PathLike[str]] | None = None,
) -> Client:
    """Starts a server that ends when the client is closed, or with this process.

    It has a slot for each core, or `workers` slots. `secrets` gives the file of each secret that its jobs may name.
    Without `store`, its store is temporary, and stays for a day only if a `map` has kept a job in it.
    """
    options = [] if workers is None else ["--workers", str(workers)]
    options += [f"--secret={name}={os.fspath(file)}" for name, file in (secrets or {}).items()]
    return _LocalClient(options, None if store is None else os.fspath(store))


class _LocalClient(Client):
    def __init__(self, options: list[str], store: str | None) -> None:
        program, token = _find_program(), tokens.token_hex(32)
        _remove_old_stores()
        self._folder = Path(tempfile.mkdtemp(prefix=_FOLDER_PREFIX))
        self._is_temporary = store is None
        self._store = store or str(self._folder / "store")
        server = [program, "serve", "--json", "--listen", "127.0.0.1:0", "--store", self._store, *options]
        supervisor = subprocess.Popen(
            [sys.executable, "-I", "-S", _supervisor.__file__, self._folder, *server],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env={"TASKBAG_LOG": "warn", **os.environ, "TASKBAG_TOKEN": token},
            # Ctrl-C, and a notebook's stop button, are for Python alone.
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
        )
        assert supervisor.stdin and supervisor.stdout
        if sys.platform != "win32":
            # A forked process would hold the pipe open.
            os.register_at_fork(after_in_child=supervisor.stdin.close)
        # Dropping the client does not stop the server, since a `Job` may still be in use.
        atexit.register(self.close)
        self._supervisor = supervisor
        try:
            with supervisor.stdout:
                announced = json.loads(supervisor.stdout.readline() or "{}")
            if "url" not in announced:
                log = self._folder / _supervisor.LOG
                cause = announced.get("error") or log.read_text(errors="replace").strip()
                raise TaskbagError(f"{program} did not start: {cause}")
        except BaseException:
            self.close()
            raise
        # Nothing would start this server again, so there is no outage to wait out.
        super().__init__(announced["url"], token, patience_seconds=0)

    def close(self) -> None:
        atexit.unregister(self.close)
        assert self._supervisor.stdin
        self._supervisor.stdin.close()
        self._supervisor.wait()

    def _keep_store(self) -> str:
        if self._is_temporary:
            (self._folder / _supervisor.KEEP).touch()
        return f" --store {shlex.quote(self._store)}"


def _find_program() -> str:
    name = os.environ.get("TASKBAG_BIN") or _installed_program() or "taskbag"
    if program := shutil.which(name):
        return program
    raise TaskbagError(
        f"cannot find the program `{name}`: install Taskbag's wheel for this system, which has it, put it on the PATH, "
        "or set TASKBAG_BIN to its path"
    )


def _installed_program() -> str | None:
    """The one that came with this package. A notebook's environment is often not on the PATH."""
    with suppress(importlib.metadata.PackageNotFoundError):
        for file in importlib.metadata.files("taskbag") or []:
            if file.name in ("taskbag", "taskbag.exe"):
                return str(file.locate())
    return None


def _remove_old_stores() -> None:
    for marker in Path(tempfile.gettempdir()).glob(f"{_FOLDER_PREFIX}*/{_supervisor.KEPT}"):
        # Another process may be removing it too.
        with suppress(OSError):
            status = marker.stat()
            is_own = sys.platform == "win32" or status.st_uid == os.getuid()
            if is_own and time.time() - status.st_mtime > _KEEP_SECONDS:
                shutil.rmtree(marker.parent)
