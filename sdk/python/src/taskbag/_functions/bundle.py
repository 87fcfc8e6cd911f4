"""Making a bundle of a function, and deciding which classes its results may have."""

import functools
import inspect
import io
import json
import sys
from collections.abc import Callable, Iterable
from typing import Any

from taskbag_runner.bundle import CONSTANTS, CONTENTS, PICKLES
from taskbag_sdk.build.sources import write_archive
from taskbag_sdk.values import Codec, UnsupportedValue, is_data_class, loaded_class

from .._errors import CannotSend
from .._types import Json
from . import pickler
from .modules import Modules
from .origins import Origin, origin_of, top_level


class Bundle:
    """A function and its items as they were when this was made, ready to send."""

    def __init__(self, function: Callable[[Any], Any], items: Iterable[Any]) -> None:
        if not callable(function):
            raise TypeError(f"`map` takes a function or a plugin's name, and not {type(function).__name__}")
        if inspect.iscoroutinefunction(function) or inspect.isgeneratorfunction(function):
            raise CannotSend("the function must return its result: it cannot be `async`, or use `yield`")
        self.codec = Codec(self._result_class)
        self.items = [self._encode(index, item) for index, item in enumerate(items)]

        # The function's module may import much that the function does not use, so it is sent whole only if it must be.
        home = _own_module_of(function)
        self._pack(function, {"__main__", home})
        if home in self._modules.own:
            self._pack(function, {"__main__"})

    def explain(self, error: str) -> str:
        """Adds the reason to an error about a file, or about a module that was left out."""
        if "FileNotFoundError: [Errno 44]" in error:
            error += "\nThe sandbox has no files: pass a file's content in an item or a variable."
        reasons = self._modules.left_out.items()
        return error + "".join(f"\n`{name}` {why}." for name, why in reasons if f"No module named '{name}'" in error)

    def _encode(self, index: int, item: object) -> Json:
        try:
            return self.codec.encode(item)
        except TypeError as error:
            raise CannotSend(f"item {index}: {error}") from None

    def _pack(self, function: object, by_value: set[str]) -> None:
        pickles, constants, needs = pickler.dumps(function, self.codec, by_value)
        needs.optional.update(kind.__module__ for kind in self.codec.standard_types)
        self._modules = Modules(needs)
        own = {top_level(it) for it in [*by_value, *self._modules.folders] if origin_of(it) is Origin.OWN}
        contents = {"folders": self._modules.folders, "own": sorted(own), "required": sorted(needs.required)}
        files = {PICKLES: pickles, CONSTANTS: constants, CONTENTS: json.dumps(contents).encode()}
        archive = io.BytesIO()
        write_archive(archive, self._modules.files | files)
        self.archive = archive.getvalue()

    def _result_class(self, name: str) -> type:
        """The pool chooses `name`. It may name the user's classes that were sent, and libraries' plain data classes."""
        kind = loaded_class(name)
        module = top_level(kind.__module__)
        if module in self._modules.folders and origin_of(module) is Origin.OWN:
            return kind
        if is_data_class(kind) and (module in self._modules.folders or module in sys.stdlib_module_names):
            return kind
        raise UnsupportedValue(f"a result may not have the class {name}: convert it to built-in types")


def _own_module_of(function: object) -> str:
    while isinstance(function, functools.partial):
        function = function.func
    module = getattr(function, "__module__", None) or "__main__"
    return module if origin_of(module) is Origin.OWN else "__main__"
