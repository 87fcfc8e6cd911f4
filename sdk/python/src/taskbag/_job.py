import json
import os
import secrets
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import cast
from urllib.parse import urlencode

from ._errors import JobFailed, TaskbagError, Unreachable
from ._http import Transport, segment
from ._types import Json, Row, Status


class Job:
    """A job in the server's store. Following it and downloading from it outlast a restart of the server."""

    def __init__(self, transport: Transport, id: str) -> None:
        self.id = id
        self._transport = transport
        self._resource = f"jobs/{segment(id)}"

    def __repr__(self) -> str:
        return f"<Job {self.id}>"

    def status(self) -> Status:
        return cast(Status, self._transport.call("GET", self._resource))

    def progress(self) -> Iterator[Status]:
        """Gives the status again and again, until the job ends."""

        def attempt() -> Iterator[Status]:
            for line in self._transport.lines(f"{self._resource}/events"):
                if line.startswith(b"data:") and "state" in (status := json.loads(line.removeprefix(b"data:"))):
                    yield status
                    if status["state"] != "running":
                        return
            raise Unreachable(f"the server stopped reporting on job {self.id}")

        return self._transport.outwait(attempt)

    def wait(self) -> Status:
        """Gives the last status, or raises `JobFailed`."""
        status = next(status for status in self.progress() if status["state"] != "running")
        if status["state"] != "done":
            raise JobFailed(status)
        return status

    def download(self, folder: str | os.PathLike[str] = ".") -> list[Path]:
        """Waits for the job, and saves its output files by name in `folder`."""
        names = [file["name"] for file in self.wait()["outputs"] if file["media_type"] is None]
        # Others can write to the store, so a name from it must not choose a place on this machine.
        if strange := [name for name in names if Path(name).name != name or name.startswith(".")]:
            raise TaskbagError(f"{strange[0]!r} is no plain file name: choose a path with `save`")
        return [self.save(name, Path(folder, name)) for name in names]

    def save(self, name: str, path: str | os.PathLike[str]) -> Path:
        """Saves one output file. It appears whole or not at all."""
        target, resource = Path(path), f"{self._resource}/files/{segment(name)}"
        partial = target.with_name(f".taskbag-{secrets.token_hex(8)}")
        try:
            with partial.open("xb") as file:
                file.writelines(self._transport.outwait(lambda: self._transport.blocks(resource, file.tell())))
            return partial.replace(target)
        finally:
            partial.unlink(missing_ok=True)

    def add(self, items: Iterable[Json], id_field: str | None = None) -> int:
        """Adds a task to an open bag for each item whose id is new to it, and gives their number."""
        lines = b"".join(json.dumps(item, allow_nan=False).encode() + b"\n" for item in items)
        query = urlencode({"format": "jsonl"} | ({"id": id_field} if id_field else {}))
        return int(self._transport.send("POST", f"{self._resource}/items?{query}", lines, {})["added"])

    def results(self, *, follow: bool = True, ordered: bool = False) -> Iterator[Row]:
        """Gives each row of an open bag once: with `follow` until the bag is closed and finished."""
        query = urlencode({"follow": json.dumps(follow), "ordered": json.dumps(ordered)})
        seen: set[str] = set()
        for line in self._transport.outwait(lambda: self._transport.lines(f"{self._resource}/results?{query}")):
            row: Row = json.loads(line)
            if (identity := json.dumps(row["id"])) not in seen:
                seen.add(identity)
                yield row
        if follow:
            self.wait()

    def close(self) -> Status:
        """Says that no more items will come."""
        return self._order("close")

    def swap(self, plugin: str, import_name: str | None = None) -> Status:
        """Changes the job's plugin, or what fills one of its imports, for the tasks not yet started."""
        return self._order("swap", {"plugin": plugin, "import": import_name})

    def cancel(self) -> Status:
        return self._order("cancel")

    def retry(self) -> Status:
        return self._order("retry")

    def remove(self) -> None:
        self._transport.call("DELETE", self._resource)

    def _order(self, verb: str, body: Json = None) -> Status:
        return cast(Status, self._transport.call("POST", f"{self._resource}/{verb}", body))
