import json
import os
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import BinaryIO, cast
from urllib.parse import urlencode

from ._errors import JobFailed, TaskbagError
from ._events import Event
from ._files.folders import unpack
from ._files.outputs import staged
from ._http import Transport, path_segment
from ._inspection import Comparison, LogLine, Task, TaskState
from ._types import Json, LeasedRow, Row, Status

_MAX_KEYS_PER_REQUEST = 10_000
_MAX_TASKS_PER_REQUEST = 10_000


class Job:
    """A job in the server's store. Following it and downloading from it outlast a restart of the server."""

    def __init__(self, transport: Transport, id: str) -> None:
        self.id = id
        self._transport = transport
        self._resource = f"jobs/{path_segment(id)}"

    def __repr__(self) -> str:
        return f"<Job {self.id}>"

    def output(self, option: str) -> str:
        """Names what this job writes for `option`, as an input of another job. That one waits until this is done."""
        return f"job:{self.id}/{option.replace('_', '-')}"

    def status(self) -> Status:
        return cast(Status, self._transport.call("GET", self._resource))

    def progress(self) -> Iterator[Status]:
        """Yields the status again and again, until the job ends."""
        for event in self._transport.retrying(lambda: self._transport.events("GET", f"{self._resource}/events")):
            if event.name == "status":
                yield event.data
                if event.data["state"] != "running":
                    return

    def wait(self) -> Status:
        """Returns the last status, or raises `JobFailed`."""
        status = next(status for status in self.progress() if status["state"] != "running")
        if status["state"] != "done":
            raise JobFailed(status)
        return status

    def logs(self, task: str | int | None = None, *, limit: int = 1000) -> list[LogLine]:
        """Returns the latest `limit` lines of the log. `task` is the id of a task or of an item, to get only its lines."""
        query: dict[str, Json] = {"limit": limit} | ({} if task is None else {"task": task})
        return cast(list[LogLine], self._transport.call("GET", f"{self._resource}/logs?{urlencode(query)}")["lines"])

    def tasks(self, state: TaskState | None = None, *, item: str | int | None = None) -> Iterator[Task]:
        """Yields the job's tasks, each before its children: all of them, or those of one state or one item."""
        query: dict[str, Json] = {"state": state, "item": item, "limit": _MAX_TASKS_PER_REQUEST, "offset": 0}
        query = {name: value for name, value in query.items() if value is not None}
        while query["offset"] is not None:
            page = self._transport.call("GET", f"{self._resource}/tasks?{urlencode(query)}")
            yield from page["tasks"]
            query["offset"] = page["next_offset"]

    def compare(self, plugin: str, import_name: str | None = None, *, sample: int = 32, limit: int = 20) -> Comparison:
        """Shows what `swap` would change, on `sample` tasks, with up to `limit` findings. The job does not change."""
        body = {"plugin": plugin, "import": import_name, "sample": sample, "limit": limit}
        return cast(Comparison, self._transport.call("POST", f"{self._resource}/compare", body))

    def download(self, folder: str | os.PathLike[str] = ".") -> list[Path]:
        """Waits for the job, and saves its output files and folders by name in `folder`. It replaces no other file."""
        status = self.wait()
        names = [file["name"] for file in status["outputs"] if file["media_type"] is None]
        # Others can write to the store, so a name from it must not choose a place on this machine.
        if unsafe := [name for name in names + status["folders"] if Path(name).name != name or name.startswith(".")]:
            raise TaskbagError(f"{unsafe[0]!r} is not a plain file name: choose a path with `save`")
        files = self._save_all({name: Path(folder, name) for name in names}, may_replace=False)
        return files + [self._save_folder(name, Path(folder, name), may_replace=False) for name in status["folders"]]

    def save(self, name: str, path: str | os.PathLike[str]) -> Path:
        """Saves one output file. It appears whole or not at all."""
        return self._save_all({name: Path(path)}, may_replace=True)[0]

    def save_folder(self, name: str, path: str | os.PathLike[str]) -> Path:
        """Saves the files of one output folder into `path`. Each appears whole or not at all."""
        return self._save_folder(name, Path(path), may_replace=True)

    def add(self, items: Iterable[Json], id_field: str | None = None) -> int:
        """Adds a task to an open bag for each item whose id is new to it, and returns their number."""
        encode = json.JSONEncoder(allow_nan=False).encode
        lines = "".join(encode(item) + "\n" for item in items).encode()
        query = urlencode({"format": "jsonl"} | ({"id": id_field} if id_field else {}))
        return int(self._transport.send("POST", f"{self._resource}/items?{query}", lines, {})["added"])

    def results(self, *, follow: bool = True, ordered: bool = False) -> Iterator[Row]:
        """Yields each row of an open bag once: with `follow`, until the bag is closed and finished."""
        query = urlencode({"follow": json.dumps(follow), "ordered": json.dumps(ordered), "batched": "true"})
        last_event_id = None
        # Rows that overtake an earlier one have no event id, so the server may send them again after a break.
        may_repeat: set[str] = set()

        def attempt() -> Iterator[Event]:
            return self._transport.events("GET", f"{self._resource}/results?{query}", last_event_id)

        for event in self._transport.retrying(attempt):
            if event.name == "end":
                break
            if event.name == "rows":
                last_event_id = event.id or last_event_id
                for row in event.data:
                    if (key := row.pop("key")) not in may_repeat:
                        if event.id is None:
                            may_repeat.add(key)
                        yield row
        if follow:
            self.wait()

    def take(self, limit: int = 100, *, lease_seconds: float = 300, wait: bool = True) -> list[LeasedRow]:
        """Leases up to `limit` rows that no other taker has. They are offered again unless acknowledged in time.

        With `wait`, the list is empty only when the bag is finished and no lease is open.
        """
        rows = self._take({"limit": limit, "lease_seconds": lease_seconds})
        if wait and not rows:
            rows = self._take({"limit": min(limit, 1), "lease_seconds": lease_seconds, "follow": "true"})
            if limit and not rows:
                self.wait()
        return rows

    def acknowledge(self, rows: Iterable[LeasedRow]) -> None:
        """Confirms that rows from `take` have been dealt with, so that nobody gets them again."""
        keys = [row["key"] for row in rows]
        for first in range(0, len(keys), _MAX_KEYS_PER_REQUEST):
            body = {"keys": keys[first : first + _MAX_KEYS_PER_REQUEST]}
            self._transport.call_retrying("POST", f"{self._resource}/ack", body)

    def close(self) -> Status:
        """Says that no more items will come."""
        return self._command("close")

    def swap(self, plugin: str, import_name: str | None = None) -> Status:
        """Changes the job's plugin, or what fills one of its imports, for the tasks not yet started."""
        return self._command("swap", {"plugin": plugin, "import": import_name})

    def cancel(self) -> Status:
        return self._command("cancel")

    def pause(self) -> Status:
        """Keeps workers from starting the job's tasks. Its state stays "running"."""
        return self._command("pause")

    def resume(self) -> Status:
        return self._command("resume")

    def retry(
        self,
        *,
        keep_results: bool = False,
        timeout_seconds: float | None = None,
        memory_bytes: int | None = None,
        written_bytes: int | None = None,
        attempts: int | None = None,
    ) -> Status:
        """Runs the failed tasks again, under any new limits.

        After a swap it also redoes the work of the version that failed, unless `keep_results` is set.
        """
        limits = {"timeout_seconds": timeout_seconds, "memory_bytes": memory_bytes, "written_bytes": written_bytes}
        return self._command("retry", {"keep_results": keep_results, "attempts": attempts, **limits})

    def redo(self, plugin: str) -> Status:
        """Runs again the tasks of `NAME@VERSION`, which a swap has replaced, and those that depend on them."""
        return self._command("redo", {"plugin": plugin})

    def remove(self) -> None:
        self._transport.call("DELETE", self._resource)

    def _take(self, query: dict[str, Json]) -> list[LeasedRow]:
        rows: dict[str, LeasedRow] = {}

        def attempt() -> Iterator[Event]:
            remaining = query | {"limit": query["limit"] - len(rows)}
            return self._transport.events("POST", f"{self._resource}/take?{urlencode(remaining)}")

        for event in self._transport.retrying(attempt):
            if event.name == "end":
                break
            if event.name == "row":
                rows[event.data["key"]] = event.data
        return list(rows.values())

    def _save_all(self, paths: dict[str, Path], *, may_replace: bool) -> list[Path]:
        """No file appears until all have been downloaded. The first one appears last."""
        with ExitStack() as files:
            for name, path in paths.items():
                self._download_into(files.enter_context(staged(path, may_replace=may_replace)), name)
        return list(paths.values())

    def _save_folder(self, name: str, path: Path, *, may_replace: bool, protected: Iterable[Path] = ()) -> Path:
        received = 0

        def attempt() -> Iterator[bytes]:
            nonlocal received
            for block in self._transport.download(f"{self._resource}/folders/{path_segment(name)}", received):
                received += len(block)
                yield block

        unpack(self._transport.retrying(attempt), path, may_replace=may_replace, protected=protected)
        return path

    def _download_into(self, file: BinaryIO, name: str) -> None:
        resource = f"{self._resource}/files/{path_segment(name)}"
        file.writelines(self._transport.retrying(lambda: self._transport.download(resource, file.tell())))

    def _command(self, verb: str, body: Json = None) -> Status:
        return cast(Status, self._transport.call("POST", f"{self._resource}/{verb}", body))
