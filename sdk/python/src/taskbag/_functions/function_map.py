"""The two jobs of a `map` over a function: one that checks and compiles it, and one that calls it."""

import base64
import re
import sys
from collections.abc import Callable, Generator, Iterable
from contextlib import ExitStack, suppress
from typing import Any

from .._errors import CannotSend, TaskbagError, TaskFailed
from .._http import Transport
from .._job import Job
from .._map import MapJob
from .._requests import Requests, encode_settings
from .._types import Json, Row, Settings
from . import batches
from .bundle import Bundle
from .progress import progress_bar
from .runner import ensure_pushed

# Text from the pool must not steer the terminal.
_CONTROL_CHARACTERS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f]")
# The worker logs each failure, which `TaskFailed` reports.
_FAILED_ATTEMPT = re.compile(r"attempt \d+ failed: ")
# The job that checks the function starts at once, and is private.
_ONLY_FOR_ITEMS = ("name", "after", "not_before", "notify", "reuse")


class FunctionMap:
    """Making one packs the function and its items, and `results` runs the jobs."""

    def __init__(
        self,
        transport: Transport,
        function: Callable[[Any], Any],
        items: Iterable[Any],
        settings: Settings,
        *,
        batch_size: int | None = None,
        progress: bool | None = None,
        return_exceptions: bool = False,
        share_globals: bool = False,
    ) -> None:
        if batch_size is not None and (not isinstance(batch_size, int) or batch_size < 1):
            raise ValueError("batch_size must be a whole number from 1")
        self._transport, self._settings = transport, encode_settings(settings)
        self._shows_progress, self._returns_exceptions = progress, return_exceptions
        self._shares_globals = share_globals
        self._bundle = Bundle(function, items)
        # A batch is reused whole or not at all.
        self._batches = batches.cut(self._bundle.items, batch_size or (1 if settings.get("reuse") else None))

    def results(self, track: Callable[[Job], MapJob]) -> Generator[Any, None, None]:
        if not self._batches:
            return
        with track(self._open_bag()) as tracked, ExitStack() as at_end:
            job = tracked.job
            at_end.callback(self._show_log, job)
            count = at_end.enter_context(progress_bar(len(self._bundle.items), self._shows_progress))
            for group in batches.requests(self._batches):
                job.add(group, id_field=batches.ID_FIELD)
            job.close()
            for index, row in enumerate(batches.row_for_each_item(self._batches, job.results(ordered=True))):
                result = self._decode(index, row, tracked)
                if isinstance(result, TaskFailed) and not self._returns_exceptions:
                    raise result
                count()
                yield result

    def _open_bag(self) -> Job:
        runner = ensure_pushed(self._transport)
        with Requests(self._transport) as requests:
            options: dict[str, Json] = {
                "function": requests.file("function.zip", self._bundle.archive),
                "random-seed": str(self._settings.get("seed", 0)),
                "share-globals": self._shares_globals,
            }
            bytecode = requests.file("bytecode", self._compile(runner, options))
            return self._submit(runner, self._settings, options | {"bytecode": bytecode})

    def _compile(self, runner: str, options: dict[str, Json]) -> bytes:
        settings = {name: value for name, value in self._settings.items() if name not in _ONLY_FOR_ITEMS}
        job = self._submit(runner, settings, options)
        try:
            job.add([None])
            job.close()
            row = next(job.results())
        finally:
            self._transport.discard(f"jobs/{job.id}")
        if row["error"] is not None:
            raise CannotSend(f"the function does not load in the sandbox:\n{self._bundle.explain(row['error'])}")
        return base64.b64decode(row["result"])

    def _submit(self, runner: str, settings: dict[str, Json], options: dict[str, Json]) -> Job:
        request = {**settings, "plugin": runner, "open_bag": True, "options": options}
        return Job(self._transport, self._transport.call("POST", "jobs", request)["job"])

    def _decode(self, index: int, row: Row, tracked: MapJob) -> Any:
        """Returns the item's result, or its `TaskFailed`."""
        if row["error"] is not None:
            return tracked.failure(index, {**row, "error": self._bundle.explain(row["error"])})
        try:
            return self._bundle.codec.decode(row["result"])
        except Exception as error:  # noqa: BLE001 (The pool may send anything.)
            return tracked.failure(index, {**row, "error": f"cannot read its result: {error}"})

    def _show_log(self, job: Job) -> None:
        """The job is about to be removed, and what the function printed would go with it."""
        with suppress(TaskbagError):
            log = self._transport.call("GET", f"jobs/{job.id}/logs")
            if log["total"] > len(log["lines"]):
                print(f"The last {len(log['lines']):,} of {log['total']:,} lines of the log:", file=sys.stderr)
            for line in log["lines"]:
                if not _FAILED_ATTEMPT.match(line["text"]):
                    print(_CONTROL_CHARACTERS.sub("\ufffd", line["text"]), file=sys.stderr)
