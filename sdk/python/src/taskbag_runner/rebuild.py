"""What a pickled function calls in the sandbox, to make its functions and classes again."""

import collections
import dataclasses
import functools
import sys
import types
import typing
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from taskbag_sdk._wasm.importer import code_cache

from .definition import Definition

Assignment: typing.TypeAlias = tuple[object, str, object]
"""The arguments of `setattr`."""


def assign(_owner: object, assignments: Iterable[Assignment]) -> None:
    for target, name, value in assignments:
        setattr(target, name, value)


def empty_module(name: str, package: str | None) -> types.ModuleType:
    """Stands for a script or a notebook. It gets only the variables that the functions use."""
    made = sys.modules[name] = types.ModuleType(name)
    made.__package__ = package
    return made


def function(definition: Definition, home: types.ModuleType, cells: Mapping[str, types.CellType]) -> types.FunctionType:
    code = _code_of(definition)
    return types.FunctionType(code, vars(home), closure=tuple(cells[name] for name in code.co_freevars))


@functools.cache
def _code_of(definition: Definition) -> types.CodeType:
    definition.show_in_tracebacks()
    return code_cache.get(repr(definition), definition.compile)


def empty_cell() -> types.CellType:
    return types.CellType()


def cached(wrapped: Callable[..., Any], parameters: Mapping[str, Any]) -> object:
    return functools.lru_cache(**parameters)(wrapped)


def cached_property(getter: Callable[[Any], Any], name: str) -> object:
    made = functools.cached_property(getter)
    made.attrname = name
    return made


def register(dispatcher: Any, implementations: Mapping[type, Callable[..., Any]]) -> None:
    for kind, implementation in implementations.items():
        dispatcher.register(kind, implementation)


def plain_class(name: str, bases: tuple[Any, ...], metaclass: type, body: Mapping[str, Any]) -> type:
    def fill(namespace: dict[str, Any]) -> None:
        # One by one, since an enum's namespace notes its members as they are set.
        for key, value in body.items():
            namespace[key] = value

    return types.new_class(name, bases, {"metaclass": metaclass}, fill)


def data_class(
    name: str,
    bases: tuple[Any, ...],
    metaclass: type,
    body: Mapping[str, Any],
    fields: Mapping[str, tuple[bool, Mapping[str, Any]]],
    options: Mapping[str, bool],
) -> type:
    """For each field, `fields` says whether it is an `InitVar`, and gives the arguments of `dataclasses.field`."""
    annotations = {key: dataclasses.InitVar if is_init_var else object for key, (is_init_var, _) in fields.items()}
    defaults = {key: dataclasses.field(**arguments) for key, (_, arguments) in fields.items()}
    made = plain_class(name, bases, metaclass, {**body, **defaults, "__annotations__": annotations})
    return dataclasses.dataclass(made, **options)


def field_of(kind: type[Any], name: str) -> object:
    return kind.__dataclass_fields__[name]


def named_tuple(name: str, fields: tuple[str, ...], defaults: tuple[Any, ...]) -> type:
    return collections.namedtuple(name, fields, defaults=defaults, rename=True)


def typed_dict(name: str, keys: Iterable[str], total: bool) -> type:
    create: Any = typing.TypedDict
    made: type = create(name, dict.fromkeys(keys, object), total=total)
    return made
