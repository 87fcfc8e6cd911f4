"""What goes to the server and comes back. `/api/v1/openapi.json` describes every field."""

import os
from datetime import datetime, timedelta
from typing import Any, Literal, NotRequired, TypeAlias, TypedDict

Json: TypeAlias = Any

Settings = TypedDict(
    "Settings",
    {
        "name": str,
        "with": dict[str, str],
        "allow_net": list[str],
        "net_rate": float,
        "secrets": list[str],
        "group": str,
        "priority": int,
        "memory_bytes": int,
        "written_bytes": int,
        "timeout_seconds": float,
        "attempts": int,
        "seed": int,
        "keep": bool,
        "after": list[str],
        "items": str | os.PathLike[str],
        "items_from": str,
        "reuse": bool,
        "key": str,
        "notify": str,
        "not_before": datetime | timedelta | str,
    },
    total=False,
)
"""The host's options for a job, as `taskbag run` has them."""


class TaskCounts(TypedDict):
    total: int
    done: int
    failed: int


class File(TypedDict):
    name: str
    bytes: int
    media_type: str | None
    """Only for an attachment."""


class Notice(TypedDict):
    """How the post that `notify` asked for has gone."""

    state: Literal["pending", "delivered", "failed"]
    attempts: int
    error: str | None


class Status(TypedDict):
    """The main fields of a job's status."""

    job: str
    name: str | None
    state: Literal["running", "done", "failed", "cancelled"]
    paused: bool
    plugin: str
    seconds: float
    seconds_left: float | None
    tasks: TaskCounts
    result: Json
    warnings: list[str]
    error: str | None
    outputs: list[File]
    folders: list[str]
    """The names of the output folders, once the job is done."""
    workers: int
    reused: int
    """How many of the tasks that are done did not have to run."""
    waiting_for: list[str]
    """The ids of the unfinished jobs that it needs, and then its `not_before` time if that is still ahead."""
    schedule: str | None
    notice: Notice | None


class StepStatus(TypedDict):
    """One step of a pipeline."""

    name: str
    plugin: str
    needs: list[str]
    job: str | None
    state: Literal["waiting", "running", "done", "failed", "cancelled", "removed"]
    runs: bool
    """False if it keeps the job of the last run. `reason` says why."""
    reason: str
    tasks: TaskCounts
    reused: int
    error: str | None


class Schedule(TypedDict):
    name: str
    cron: str
    zone: str
    plugin: str
    options: dict[str, Json]
    created: str
    next: str | None
    last_time: str | None
    last_job: str | None


class Row(TypedDict):
    """One result of an item of an open bag, or its error."""

    id: Json
    result: Json
    error: str | None
    result_base64: NotRequired[str]
    """The exact bytes of a result that is not UTF-8."""


class LeasedRow(Row):
    """A row from `Job.take`."""

    key: str
