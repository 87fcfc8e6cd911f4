"""Loading a plugin while its component is built, and the two functions that the component exports."""

import gc
import importlib
import io
import sys
import zipfile
from pathlib import Path

from componentize_py_types import Err
from wit_world.exports.plugin import Failure_Permanent, Failure_Transient

from .._host import running_on
from .._plugin import LoadedPlugin, RetryableError
from . import standard_library
from .errors import describe
from .host import WasmHost
from .importer import ArchiveImporter


def load(name: str, plugin: str, sources: Path) -> type:
    """Imports `plugin`, which is `MODULE:CLASS`, from an archive. Returns the class that componentize-py exports."""
    standard_library.install()
    ArchiveImporter(zipfile.ZipFile(io.BytesIO(sources.read_bytes()))).install()
    module, _, class_name = plugin.partition(":")
    loaded = LoadedPlugin(getattr(importlib.import_module(module), class_name))
    manifest = loaded.manifest(name)

    class Exports:
        def manifest(self) -> str:
            return manifest

        def run(self) -> None:
            try:
                with running_on(WasmHost()):
                    loaded.run()
            except BaseException as error:  # noqa: BLE001
                failure = Failure_Transient if isinstance(error, RetryableError) else Failure_Permanent
                raise Err(failure(describe(error))) from None

    # No task has these folders.
    sys.path.clear()
    # Otherwise a collection in a task would write to all the saved objects, and so copy their pages.
    gc.collect()
    gc.freeze()
    return Exports
