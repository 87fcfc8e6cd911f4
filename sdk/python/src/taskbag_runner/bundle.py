"""Loading a bundle: the zip archive that holds a pickled function and the modules that it uses."""

import copy
import decimal
import gc
import importlib
import io
import json
import pickle
import sys
import zipfile
from collections.abc import Callable, Collection, Iterable
from typing import Any, BinaryIO, NamedTuple

from taskbag_sdk._wasm.importer import ArchiveImporter
from taskbag_sdk.values import Codec

from . import rebuild

PICKLES = ".pickles"
"""Pickles that share one memo: the function, assignments that complete it, `None`, and the classes by name."""
CONSTANTS = ".constants"
"""A pickled list of large values that hold nothing mutable, so that a shallow copy of one is a full copy."""
CONTENTS = ".contents"
"""JSON. `folders` has the client's folder of each top-level module, `own` the top-level modules that are the user's,
and `required` the modules that must import."""


class Loaded(NamedTuple):
    function: Callable[[Any], Any]
    codec: Codec

    def call(self, item: Any) -> Any:
        """Takes and returns what `Codec.encode` gives."""
        return self.codec.encode(self.function(self.codec.decode(item)))


class Bundle:
    """Opening one makes its modules importable."""

    def __init__(self, file: BinaryIO) -> None:
        archive = zipfile.ZipFile(file)
        self._contents = json.loads(archive.read(CONTENTS))
        self._pickles = archive.read(PICKLES)
        # Only the job's owner writes these pickles, and they can do no more than the owner's function can.
        self._constants = pickle.loads(archive.read(CONSTANTS))
        # A user's module may have the name of a standard one that is already loaded.
        if shadowed := self._contents["folders"].keys() & sys.modules.keys():
            _forget_modules(list(sys.modules), shadowed)
        ArchiveImporter(archive, self._contents["folders"]).install()
        self._kept_modules = set(sys.modules)
        self._has_unloaded = False

    def load(self) -> Loaded:
        unpickler = _Unpickler(self._pickles, self._constants)
        function = unpickler.load()
        while assignment := unpickler.load():
            setattr(*assignment)
        codec = Codec()
        for name, kind in unpickler.load().items():
            codec.add_class(kind, name)
        return Loaded(function, codec)

    def unload(self) -> None:
        """Drops the user's modules and variables, so that the next `load` starts as the first did."""
        _forget_modules(sys.modules.keys() - self._kept_modules, self._contents["own"])
        rebuild.empty_module("__main__", None)
        decimal.setcontext(decimal.DefaultContext)
        # A function and its globals refer to each other, so copies of large values would pile up.
        gc.collect()
        if not self._has_unloaded:
            # What is left belongs to libraries, which later collections and searches can skip.
            gc.freeze()
            self._kept_modules = set(sys.modules)
            self._has_unloaded = True

    def import_required(self) -> None:
        for module in self._contents["required"]:
            importlib.import_module(module)


class _Unpickler(pickle.Unpickler):
    def __init__(self, pickles: bytes, constants: list[Any]) -> None:
        super().__init__(io.BytesIO(pickles))
        self._constants = constants
        self._copies: dict[int, Any] = {}

    def persistent_load(self, value: Any) -> Any:
        """A persistent id is the index of a constant, or else a set that the client has put in order."""
        if not isinstance(value, int):
            return value
        if value not in self._copies:
            self._copies[value] = copy.copy(self._constants[value])
        return self._copies[value]


def _forget_modules(names: Iterable[str], top_level_names: Collection[str]) -> None:
    for name in names:
        if name.partition(".")[0] in top_level_names:
            del sys.modules[name]
