"""Counts primes with a segmented sieve, a task for each segment. It uses the WIT's bindings and no SDK."""

import json
import math
from collections.abc import Iterator
from typing import Any

from componentize_py_types import Err
from wit_world import exports
from wit_world.exports.plugin import Failure_Permanent
from wit_world.imports import blobs, task

SEGMENT = 10_000_000
RESULTS_PER_CALL = 256

MANIFEST = {
    "manifest": 1,
    "name": "primes",
    "about": "Counts the primes below a number.",
    "options": [
        {
            "name": "below",
            "help": "Where to stop.",
            "type": "integer",
            "default": 100_000_000,
            "minimum": 0,
            "maximum": 10**12,
        }
    ],
}


class Plugin(exports.Plugin):
    def manifest(self) -> str:
        return json.dumps(MANIFEST)

    def run(self) -> None:
        match task.get_origin():
            case task.Origin.START:
                start(json.loads(task.options())["below"])
            case task.Origin.STEP:
                step(decode(task.payload()))
            case task.Origin.ITEM:
                raise Err(Failure_Permanent("this plugin takes no items: start it with `taskbag run`"))


def start(below: int) -> None:
    for low in range(2, below, SEGMENT):
        task.spawn(encode({"count": [low, min(low + SEGMENT, below)]}), None)
    task.join(encode("sum"), None)


def step(payload: object) -> None:
    match payload:
        case {"count": [int(low), int(high)]}:
            task.emit(encode(sieve(low, high).count(1)))
        case "sum":
            task.emit(encode({"primes": sum(results())}))
        case _:
            raise Err(Failure_Permanent(f"this plugin has no step {payload!r}"))


def sieve(low: int, high: int) -> bytearray:
    """Gives a byte for each number from `low`, which is at least 2, up to `high`: 1 for a prime, otherwise 0."""
    marks = bytearray(b"\x01") * (high - low)
    root = math.isqrt(high - 1)
    for factor, is_prime in enumerate(sieve(2, root + 1) if root >= 2 else b"", start=2):
        if is_prime:
            first = max(factor * factor - low, -low % factor)
            marks[first::factor] = bytes(len(range(first, len(marks), factor)))
    return marks


def results() -> Iterator[Any]:
    while batch := task.next_results(RESULTS_PER_CALL):
        yield from map(decode, batch)


def encode(value: object) -> blobs.Data:
    return blobs.Data_Inline(json.dumps(value).encode())


def decode(data: blobs.Data) -> Any:
    if isinstance(data, blobs.Data_Inline):
        return json.loads(data.value)
    with blobs.Reader.open(data.value) as reader:
        return json.loads(reader.read(0, reader.size()))
