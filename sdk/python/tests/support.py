"""What the tests of functions and plugins share: one cache, and so one build of the runner, and one server."""

import functools
import os
import subprocess
import sys
import tempfile
import textwrap
import time
import unittest
from pathlib import Path

import taskbag

REPOSITORY = Path(__file__).resolve().parents[3]
TARGET = REPOSITORY / os.environ.get("CARGO_TARGET_DIR", "target")
TASKBAG = os.environ.setdefault("TASKBAG_BIN", str(TARGET / "debug/taskbag"))
COPIER = TARGET / "guests/wasm32-wasip2/release/copier.wasm"
os.environ["TASKBAG_CACHE"] = str(TARGET / "tmp/cache")
os.environ["PYTHONPATH"] = str(REPOSITORY / "sdk/python/src")


@functools.cache
def shared_client():
    """It is closed when the process ends."""
    return taskbag.local(2)


def wait_until(condition):
    deadline = time.monotonic() + 600
    while not condition():
        if time.monotonic() > deadline:
            raise TimeoutError("the condition never held")
        time.sleep(0.05)


class FolderTest(unittest.TestCase):
    """Has an empty folder, from which modules can be imported."""

    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.addCleanup(self.restore_modules, list(sys.path), set(sys.modules))
        sys.path[:0] = [str(self.folder), str(self.folder / "site-packages")]
        (self.folder / "site-packages").mkdir()

    def restore_modules(self, path, modules):
        sys.path[:] = path
        for name in set(sys.modules) - modules:
            if str(self.folder) in (getattr(sys.modules[name], "__file__", None) or ""):
                del sys.modules[name]

    def write(self, name, text):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(textwrap.dedent(text).lstrip("\n"))
        sys.path_importer_cache.clear()
        return path

    def python(self, text, **variables):
        """Runs a script, and returns what it printed."""
        command = [sys.executable, self.write("script.py", text)]
        run = subprocess.run(command, env=os.environ | variables, capture_output=True, text=True, check=False)
        self.assertEqual(run.returncode, 0, run.stderr)
        return run.stdout
