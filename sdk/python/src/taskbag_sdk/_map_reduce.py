"""Map-reduce from three parts: a `Mapper` in each map task, `shuffle` in their join, and a `Partition` to reduce."""

import zlib
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from ._blobs import Blob
from ._task import Step, Task
from .values import Codec

Key = TypeVar("Key", bound=Hashable)
Value = TypeVar("Value")

# Keys are hashed into this many buckets. A partition is a range of them, chosen once their sizes are known.
_BUCKETS = 1024
_PARTITION_BYTES = 4 << 20
_MAX_VALUES_HELD = 250_000


@dataclass(frozen=True)
class _Run:
    """What a mapper wrote at one time: a line of JSON for each bucket that has keys."""

    groups: Blob
    offsets: list[int]
    """Where each bucket starts, and then where the last one ends."""


class Mapper(Generic[Key, Value]):
    """Collects the pairs that one map task makes. Its memory is bounded, however many there are.

    With `combine`, it merges each value into the one that it holds for the same key, so that less is shuffled. Keys
    that are equal must have the same type: `1` and `1.0` may reach different partitions.
    """

    def __init__(self, combine: Callable[[Value, Value], Value] | None = None) -> None:
        self._combine = combine
        self._groups: dict[Key, list[Value]] = {}
        self._values_held = 0
        self._runs: list[_Run] = []

    def add(self, key: Key, value: Value) -> None:
        values = self._groups.setdefault(key, [])
        if self._combine and values:
            values[0] = self._combine(values[0], value)
            return
        values.append(value)
        self._values_held += 1
        if self._values_held == _MAX_VALUES_HELD:
            self._write_run()

    def emit(self, task: Task[Any], pairs: Iterable[tuple[Key, Value]] = ()) -> None:
        """Adds `pairs`, and sends all to the join above `task`, which calls `shuffle`. The task must emit no more."""
        for key, value in pairs:
            self.add(key, value)
        if self._groups:
            self._write_run()
        while self._runs:
            task.emit(self._runs.pop(0))

    def _write_run(self) -> None:
        codec, buckets = Codec(), defaultdict(list)
        for key, values in self._groups.items():
            # Mappers of two versions may meet in one job after a swap, so this hash must never change.
            buckets[zlib.crc32(codec.dumps(key)) % _BUCKETS].append([key, values])
        content, offsets = bytearray(), [0]
        for bucket in range(_BUCKETS):
            if bucket in buckets:
                content += codec.dumps(buckets[bucket]) + b"\n"
            offsets.append(len(content))
        self._runs.append(_Run(Blob.of(bytes(content)), offsets))
        self._groups, self._values_held = {}, 0


@dataclass(frozen=True)
class Partition(Generic[Key, Value]):
    """Some of the keys that mappers made, with all of their values. It is a handle, and travels in a step."""

    pieces: list[tuple[Blob, int, int]]

    def groups(self) -> dict[Key, list[Value]]:
        """Each key's values, in the order in which the map tasks were spawned, and then in which they were added."""
        groups: dict[Key, list[Value]] = {}
        for key, value in self._pairs():
            groups.setdefault(key, []).append(value)
        return groups

    def reduce(self, combine: Callable[[Value, Value], Value]) -> dict[Key, Value]:
        """Merges each key's values, in the same order. It holds only one value for each key."""
        reduced: dict[Key, Value] = {}
        for key, value in self._pairs():
            reduced[key] = combine(reduced[key], value) if key in reduced else value
        return reduced

    def _pairs(self) -> Iterator[tuple[Key, Value]]:
        codec = Codec()
        for blob, start, end in self.pieces:
            stream = blob.open()
            stream.seek(start)
            for line in stream.read(end - start).splitlines():
                yield from ((key, value) for key, values in codec.loads(line) for value in values)


def shuffle(task: Task[Step], reduce: Callable[[Partition[Any, Any]], Step]) -> None:
    """In the join of map tasks, spawns the step that `reduce` makes of each partition of their pairs.

    There is one for about every 4 MiB, up to 1,024. Call `task.join` as well to go on after them.
    """
    runs = list(task.results())
    if not all(isinstance(run, _Run) for run in runs):
        raise TypeError("map tasks must emit with a `Mapper`, and emit nothing else")
    first = 0
    for end in range(1, _BUCKETS + 1):
        size = sum(run.offsets[end] - run.offsets[first] for run in runs)
        if size >= _PARTITION_BYTES or (size and end == _BUCKETS):
            pieces = [(run.groups, run.offsets[first], run.offsets[end]) for run in runs]
            task.spawn(reduce(Partition([piece for piece in pieces if piece[1] < piece[2]])), cost=size)
            first = end
