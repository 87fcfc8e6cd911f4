"""What becomes of a `map`'s job."""

from collections.abc import Callable
from contextlib import suppress
from typing import Self

from ._errors import TaskbagError, TaskFailed
from ._job import Job
from ._types import Row, Settings


def check_map_settings(settings: Settings) -> None:
    if "key" in settings:
        raise ValueError("`map` takes no `key`: give it `reuse`, to skip the items that an earlier call has run")
    if "items" in settings or "items_from" in settings:
        raise ValueError("`map` has its own items: use `submit` with `items` or `items_from`")


class MapJob:
    """Removes the job when the `map` ends, unless an item failed, or `settings` asks for what needs the job.

    `keep_store` is called for a job that the user will look at, and returns what a command needs to reach its store.
    """

    def __init__(self, job: Job, settings: Settings, keep_store: Callable[[], str]) -> None:
        self.job = job
        # A later job takes its results from this one, and a notice is delivered only while this one exists.
        self._is_kept = any(settings.get(name) for name in ("keep", "reuse", "notify"))
        self._keep_store = keep_store
        if settings.get("keep"):
            keep_store()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        if not self._is_kept:
            # A failure to tidy up must not hide the caller's result or error.
            with suppress(TaskbagError):
                self.job.remove()

    def failure(self, index: int, row: Row) -> TaskFailed:
        self._is_kept = True
        return TaskFailed(index, row, self.job.id, self._keep_store())
