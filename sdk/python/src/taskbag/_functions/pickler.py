"""Pickling a function for another version of Python, with source in place of bytecode.

What an imported module defines is pickled by name, as usual, and the module is sent whole. What a script, a notebook
or another function defines is pickled by value, with just the variables that it uses.
"""

import contextlib
import functools
import importlib
import io
import pickle
import random
import sys
import types
import typing
from collections import deque
from collections.abc import Callable, Collection, Iterable, Iterator
from typing import Any, NamedTuple

from taskbag_runner import rebuild
from taskbag_runner.rebuild import Assignment
from taskbag_sdk.values import Codec

from .._errors import CannotSend
from . import classes
from .constants import SCALARS, is_large_and_flat
from .imports import Needs
from .origins import Origin, origin_of
from .source import SourceFinder, global_names, nested_code

_PROTOCOL = 5
_CACHED_FUNCTION = type(functools.cache(len))
_CODE = (type, types.FunctionType, types.ModuleType, _CACHED_FUNCTION)
_DESCRIPTORS = (property, staticmethod, classmethod, functools.cached_property)
# Such as the type of functions, which has no name in `builtins`.
_NAMES_IN_TYPES = {kind: name for name, kind in vars(types).items() if isinstance(kind, type)}
_RANDOM_GENERATOR = vars(random)["random"].__self__


class _Call:
    """Unpickles as the result of a call."""

    def __init__(self, function: Callable[..., object], *arguments: object) -> None:
        self._call = function, arguments

    def __reduce__(self) -> tuple[Any, ...]:
        return self._call


class Pickled(NamedTuple):
    """The runner's `bundle` module describes the first two."""

    pickles: bytes
    constants: bytes
    needs: Needs


def dumps(function: object, codec: Codec, by_value: Collection[str]) -> Pickled:
    """Pickles `function` and the classes of `codec`, and adds to `codec` every class that goes by value.

    `by_value` names the modules that are not to be sent whole.
    """
    content = io.BytesIO()
    pickler = _Pickler(content, codec, by_value)
    pickler.dump_described(function, "the function")
    pickler.deferred += map(_include, codec.classes.values())
    while pickler.deferred:
        assignment = pickler.deferred.popleft()
        pickler.dump_described(assignment, pickler.describe(assignment))
    pickler.dump(None)
    pickler.dump(codec.classes)
    return Pickled(content.getvalue(), pickle.dumps(pickler.constants, _PROTOCOL), pickler.needs)


class _Pickler(pickle.Pickler):
    def __init__(self, file: io.BytesIO, codec: Codec, by_value: Collection[str]) -> None:
        super().__init__(file, _PROTOCOL)
        self.needs = Needs()
        self.deferred: deque[Assignment] = deque()
        self.constants: list[object] = []
        self._codec, self._by_value = codec, by_value
        self._sources = SourceFinder()
        self._origin_of = functools.cache(origin_of)
        # These are by the id of an object. The first two keep the object too, so that its id is not used again.
        self._homes: dict[int, tuple[object, _Call]] = {}
        self._persistent_ids: dict[int, tuple[object, object]] = {}
        self._cell_names: dict[int, str] = {}
        self._sent_globals: set[tuple[int, str]] = set()

    def dump_described(self, value: object, description: str) -> None:
        try:
            self.dump(value)
        except (pickle.PicklingError, TypeError, AttributeError, RecursionError) as error:
            raise CannotSend(f"cannot send {description}: {error}. Create it inside the function instead") from error

    def describe(self, assignment: Assignment) -> str:
        target, name, _ = assignment
        if isinstance(target, type):
            return f"`{target.__qualname__}.{name}`"
        return f"`{self._cell_names.get(id(target), name)}`"

    def persistent_id(self, obj: Any) -> object:
        """Sets large constants apart, and sorts a set's elements, whose order here follows this process's hash seed."""
        if id(obj) not in self._persistent_ids:
            is_set = type(obj) is set or type(obj) is frozenset
            sent = _Call(type(obj), sorted(obj, key=_sort_key)) if is_set else obj
            if is_large_and_flat(obj):
                self._persistent_ids[id(obj)] = obj, len(self.constants)
                self.constants.append(sent)
            elif is_set:
                self._persistent_ids[id(obj)] = obj, sent
            else:
                return None
        return self._persistent_ids[id(obj)][1]

    def reducer_override(self, obj: Any) -> Any:
        if isinstance(obj, types.ModuleType):
            return self._reduce_module(obj)
        if isinstance(obj, type | types.FunctionType | types.BuiltinFunctionType | _CACHED_FUNCTION):
            return self._reduce_named(obj)
        return _reduce_standard(obj)

    def _reduce_module(self, module: types.ModuleType) -> Any:
        if module.__name__ == "__main__":
            raise CannotSend("cannot send the module `__main__` whole: use its variables by name")
        self.needs.required.add(module.__name__)
        return importlib.import_module, (module.__name__,)

    def _reduce_named(self, obj: Any) -> Any:
        if isinstance(obj, type) and obj in _NAMES_IN_TYPES:
            return getattr, (types, _NAMES_IN_TYPES[obj])
        if self._goes_by_name(obj):
            self.needs.required.add(obj.__module__)
            self.needs.names.update(obj.__qualname__.split("."))
            return NotImplemented
        if isinstance(obj, types.FunctionType):
            return self._reduce_function(obj)
        if isinstance(obj, _CACHED_FUNCTION):
            return rebuild.cached, (obj.__wrapped__, obj.cache_parameters())
        if isinstance(obj, type) and self._origin_of(obj.__module__) is not Origin.SANDBOX:
            self._codec.add_class(obj)
            return self._with_assignments(*classes.outline(obj), classes.assignments(obj))
        return NotImplemented

    def _goes_by_name(self, obj: Any) -> bool:
        module = getattr(obj, "__module__", None)
        if not module or not self._is_sent_whole(module):
            return False
        found: object = sys.modules.get(module)
        for part in obj.__qualname__.split("."):
            found = getattr(found, part, None)
        return found is obj

    def _is_sent_whole(self, module: str) -> bool:
        return module not in self._by_value and self._origin_of(module) is not Origin.UNKNOWN

    def _reduce_function(self, function: Any) -> Any:
        module = function.__globals__.get("__name__") or "__main__"
        if module == "contextlib" and function.__code__.co_qualname.startswith("contextmanager."):
            return contextlib.contextmanager, (function.__wrapped__,)
        if module == "functools" and function.__code__.co_qualname.startswith("singledispatch."):
            registry = dict(function.registry)
            return functools.singledispatch, (registry[object],), registry, None, None, rebuild.register
        if self._origin_of(module) is Origin.SANDBOX:
            raise pickle.PicklingError(
                f"`{function.__code__.co_qualname}` of `{module}` is not the same in the sandbox"
            )

        definition = self._sources.definition_of(function)
        code = definition.compile()
        names = {name for inner in nested_code(code) for name in inner.co_names}
        self.needs.names |= names
        self.needs.add_imports(definition.parse(), function.__globals__.get("__package__"))
        cells = dict(zip(definition.free_names, function.__closure__ or (), strict=True))
        variables = list(self._cell_assignments(cells))
        home: object = sys.modules.get(module)
        if not self._is_sent_whole(module) or getattr(home, "__dict__", None) is not function.__globals__:
            home = self._home_for(module, function.__globals__)
            variables += self._global_assignments(home, function.__globals__, global_names(code))
        used = [*(function.__globals__.get(name) for name in global_names(code)), *(value for _, _, value in variables)]
        variables += map(_include, _used_submodules(used, names))

        attributes = ["__module__", "__name__", "__qualname__", "__doc__", "__defaults__", "__kwdefaults__"]
        own = [(function, name, getattr(function, name)) for name in [*attributes, *vars(function)]]
        return self._with_assignments(rebuild.function, (definition, home, cells), own + variables)

    def _home_for(self, module: str, variables: dict[str, Any]) -> _Call:
        home = _Call(rebuild.empty_module, module, variables.get("__package__"))
        return self._homes.setdefault(id(variables), (variables, home))[1]

    def _cell_assignments(self, cells: dict[str, types.CellType]) -> Iterator[Assignment]:
        for name, cell in cells.items():
            if id(cell) not in self._cell_names:
                self._cell_names[id(cell)] = name
                # A variable that has no value yet stays so.
                with contextlib.suppress(ValueError):
                    yield cell, "cell_contents", cell.cell_contents

    def _global_assignments(self, home: object, variables: dict[str, Any], names: list[str]) -> Iterator[Assignment]:
        for name in names:
            if name in variables and (id(variables), name) not in self._sent_globals:
                self._sent_globals.add((id(variables), name))
                yield home, name, variables[name]

    def _with_assignments(self, make: object, arguments: object, assignments: Iterable[Assignment]) -> Any:
        """Data waits for a later pickle. It may hold instances, whose classes must first be complete to hash them."""
        now = []
        for assignment in assignments:
            _, name, value = assignment
            if isinstance(value, _CODE + _DESCRIPTORS + SCALARS) or name in ("__defaults__", "__kwdefaults__"):
                now.append(assignment)
            else:
                self.deferred.append(assignment)
        return make, arguments, now, None, None, rebuild.assign


def _include(named: type | types.ModuleType) -> Assignment:
    """Has the sandbox load something that no variable holds."""
    return _Call(types.SimpleNamespace), named.__name__, named


def _reduce_standard(obj: Any) -> Any:
    """Covers the standard objects that `pickle` refuses, or would copy where the sandbox has its own."""
    if obj is _RANDOM_GENERATOR:
        return getattr, (random, "_inst")
    if obj is sys.stdout or obj is sys.stderr:
        return getattr, (sys, "stdout" if obj is sys.stdout else "stderr")
    match obj:
        case types.CellType():
            return rebuild.empty_cell, ()
        case types.MappingProxyType():
            return types.MappingProxyType, (dict(obj),)
        case staticmethod() | classmethod():
            return type(obj), (obj.__func__,)
        case property():
            return type(obj), (obj.fget, obj.fset, obj.fdel)
        case functools.cached_property():
            return rebuild.cached_property, (obj.func, obj.attrname)
        case typing.TypeVar() | typing.ParamSpec() | typing.TypeVarTuple():
            return type(obj), (obj.__name__,)
        case typing.NewType():
            return typing.NewType, (vars(obj)["__name__"], obj.__supertype__)
    return NotImplemented


def _used_submodules(values: Iterable[object], names: set[str]) -> Iterator[types.ModuleType]:
    """After `import xml.dom.minidom`, the function has only `xml`, which does not import the rest."""
    for value in values:
        if isinstance(value, types.ModuleType):
            inner = [sys.modules.get(f"{value.__name__}.{name}") for name in sorted(names)]
            found = [it for it in inner if it is not None and it.__name__.startswith(f"{value.__name__}.")]
            yield from found
            yield from _used_submodules(found, names)


def _sort_key(value: object) -> str:
    if isinstance(value, frozenset):
        return repr(sorted(map(_sort_key, value)))
    return repr([_sort_key(part) for part in value]) if type(value) is tuple else repr(value)
