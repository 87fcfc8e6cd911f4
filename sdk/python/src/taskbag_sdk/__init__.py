"""Write Taskbag plugins in Python.

A plugin is a subclass of `Plugin`. `taskbag plugin build` makes a WebAssembly component of it, and
`taskbag_sdk.testing` runs it in memory.
"""

from . import http
from ._blobs import Blob, Writer
from ._files import Input, InputFileOrFolder, InputFolder, Output, OutputFolder, attach
from ._item import Item
from ._map_reduce import Mapper, Partition, shuffle
from ._options import option
from ._plugin import Plugin, RetryableError
from ._report import log, progress, secret, warn
from ._task import Task
from ._text import Split

__all__ = [
    "Blob",
    "Input",
    "InputFileOrFolder",
    "InputFolder",
    "Item",
    "Mapper",
    "Output",
    "OutputFolder",
    "Partition",
    "Plugin",
    "RetryableError",
    "Split",
    "Task",
    "Writer",
    "attach",
    "http",
    "log",
    "option",
    "progress",
    "secret",
    "shuffle",
    "warn",
]
