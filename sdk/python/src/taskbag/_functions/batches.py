"""Dividing items into batches, each of which is one task, and matching rows with items."""

import hashlib
import itertools
import json
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from .._types import Json, Row

# A task costs as much as many short calls. These keep enough tasks for a large pool, whatever the pool's size.
_WANTED_TASKS = 128
_MAX_DEFAULT_SIZE = 128
_MAX_BATCH_BYTES = 1 << 20
_MAX_REQUEST_BYTES = 16 << 20
_KEY_BYTES = 16

ID_FIELD = "id"


@dataclass
class Batch:
    first_index: int
    items: list[tuple[str, Json]] = field(default_factory=list)
    """Each with its key."""
    size_bytes: int = 0


def cut(items: list[Json], size: int | None) -> list[Batch]:
    """An item's key follows from its value and the number of equal ones before it, so moving it does not change it."""
    size = size or min(max(len(items) // _WANTED_TASKS, 1), _MAX_DEFAULT_SIZE)
    batches: list[Batch] = []
    repeats: Counter[str] = Counter()
    for index, item in enumerate(items):
        text = json.dumps(item)
        if not batches or len(batches[-1].items) == size or batches[-1].size_bytes + len(text) > _MAX_BATCH_BYTES:
            batches.append(Batch(index))
        digest = _digest(text)
        repeats[digest] += 1
        batches[-1].items.append((_digest(f"{digest} {repeats[digest]}"), item))
        batches[-1].size_bytes += len(text) + 2 * _KEY_BYTES
    return batches


def requests(batches: list[Batch]) -> Iterator[list[Json]]:
    """The bag's items, in groups that fit a request. A batch's id is the key of its first item."""
    group: list[Json] = []
    size_bytes = 0
    for batch in batches:
        if group and size_bytes + batch.size_bytes > _MAX_REQUEST_BYTES:
            yield group
            group, size_bytes = [], 0
        group.append({ID_FIELD: batch.items[0][0], "items": batch.items})
        size_bytes += batch.size_bytes
    yield group


def row_for_each_item(batches: list[Batch], rows: Iterable[Row]) -> Iterator[Row]:
    """A batch has a row for each item, unless the host stopped a task. Then that error stands for them all."""
    for batch, (_, grouped) in zip(batches, itertools.groupby(rows, key=lambda row: row["id"]), strict=True):
        found = list(itertools.islice(grouped, len(batch.items)))
        yield from found if len(found) == len(batch.items) else [_shared_failure(batch, found)] * len(batch.items)


def _shared_failure(batch: Batch, rows: list[Row]) -> Row:
    failed = next(row for row in reversed(rows) if row["error"] is not None)
    note = (
        f"Items {batch.first_index} to {batch.first_index + len(batch.items) - 1} ran in one task, and any of them may "
        "be the cause. With `batch_size=1`, only that one fails."
    )
    return {**failed, "error": f"{failed['error']}\n{note}"}


def _digest(text: str) -> str:
    return hashlib.blake2b(text.encode(), digest_size=_KEY_BYTES).hexdigest()
