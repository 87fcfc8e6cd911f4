"""Building a new plugin project, up to the slow part, which `make test-python-plugin` runs."""

import os
import subprocess
import sys

from support import TASKBAG, FolderTest

# Has componentize-py read the project's WIT as a build does, but only write bindings for it.
BUILD_BINDINGS = """
import pathlib, subprocess, zipfile
from taskbag_sdk.build.project import Project

def write_bindings(command, run=subprocess.run, **options):
    app, output = command[command.index("--python-path") + 1], command[-1]
    print(*zipfile.ZipFile(app / "sources.zip").namelist())
    output.touch()
    return run([*command[: command.index("componentize")], "bindings", "bindings"], **options)

subprocess.run = write_bindings
print(Project.read(pathlib.Path.cwd()).build().name)
"""


class ProjectTest(FolderTest):
    def test_a_new_project_has_all_that_its_build_reads(self):
        project = self.folder / "words"
        subprocess.run([TASKBAG, "plugin", "new", project, "--lang", "python"], check=True, capture_output=True)
        environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
        printed = subprocess.check_output([sys.executable, "-c", BUILD_BINDINGS], cwd=project, env=environment)
        self.assertEqual(printed.split(), [b"plugin.py", b"test_plugin.py", b"words.wasm"])
        self.assertTrue((project / "bindings/wit_world/imports/folders.py").exists())
