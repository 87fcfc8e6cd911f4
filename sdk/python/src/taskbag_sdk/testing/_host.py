"""The host of one attempt at a task, which records what the task does."""

import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from .._host import BlobReader, BlobWriter, Origin
from .._messages import Request, Response, denied


@dataclass
class JobState:
    """What all the tasks of a job see. A file's key is `OPTION`, `OPTION.EXTENSION` or `OPTION/PATH`."""

    options: dict[str, Any] = field(default_factory=dict)
    inputs: dict[str, bytes] = field(default_factory=dict)
    input_folders: set[str] = field(default_factory=set)
    output_keys: set[str] = field(default_factory=set)
    output_folders: set[str] = field(default_factory=set)
    secrets: dict[str, bytes] = field(default_factory=dict)
    answer: Callable[[Request], Response] | None = None
    wants_checkpoints: bool = False
    blobs: list[bytes] = field(default_factory=list)
    logs: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class TaskState:
    id: str
    origin: Origin
    payload: bytes
    results_are_final: bool
    phase: str = ""
    joined: list[bytes] = field(default_factory=list)


class NewTask(NamedTuple):
    payload: bytes
    phase: str


@dataclass
class Effects:
    results: list[bytes] = field(default_factory=list)
    children: list[NewTask] = field(default_factory=list)
    join: NewTask | None = None
    checkpoint: bytes | None = None
    outputs: dict[str, bytes] = field(default_factory=dict)
    attachments: dict[str, bytes] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)


class MemoryHost:
    def __init__(self, job: JobState, task: TaskState, attempt: int) -> None:
        self.effects = Effects()
        self.results_read = 0
        self._job, self._task, self._attempt = job, task, attempt

    def origin(self) -> Origin:
        return self._task.origin

    def payload(self) -> bytes:
        return self._task.payload

    def options(self) -> str:
        return json.dumps(self._job.options)

    def task_id(self) -> str:
        return self._task.id

    def attempt(self) -> int:
        return self._attempt

    def results_are_final(self) -> bool:
        return self._task.results_are_final

    def emit(self, value: bytes) -> None:
        self.effects.results.append(value)

    def spawn(self, payload: bytes, phase: str | None, cost: float | None) -> None:
        self.effects.children.append(NewTask(payload, phase or self._task.phase))

    def join(self, payload: bytes, phase: str | None) -> None:
        if self.effects.join is not None:
            raise ValueError("a task may have one join")
        self.effects.join = NewTask(payload, phase or self._task.phase)

    def results(self) -> Iterator[bytes]:
        while self.results_read < len(self._task.joined):
            self.results_read += 1
            yield self._task.joined[self.results_read - 1]

    def checkpoint(self, state: bytes) -> None:
        self.effects.checkpoint = state

    def should_checkpoint(self) -> bool:
        return self._job.wants_checkpoints

    def open_blob(self, token: bytes) -> BlobReader:
        return _Reader(self._job.blobs[int(token)])

    def new_writer(self) -> BlobWriter:
        return _Writer(self._job.blobs)

    def open_input(self, option: str, companion: str | None) -> BlobReader | None:
        content = self._job.inputs.get(file_key(option, companion))
        return None if content is None else _Reader(content)

    def list_files(self, option: str) -> list[str] | None:
        if option not in self._job.input_folders:
            return None
        return sorted(key.removeprefix(f"{option}/") for key in self._job.inputs if key.startswith(f"{option}/"))

    def set_output(self, option: str, companion: str | None, token: bytes) -> None:
        key = file_key(option, companion)
        folder, *names = key.split("/")
        is_in_folder = folder in self._job.output_folders and names and not {"", ".", ".."} & set(names)
        if key not in self._job.output_keys and not is_in_folder:
            raise ValueError(f"{key} is not an output file of this job")
        self.effects.outputs[key] = self._job.blobs[int(token)]

    def attach(self, name: str, media_type: str, token: bytes) -> None:
        self.effects.attachments[name] = self._job.blobs[int(token)]

    def log(self, line: str) -> None:
        self._job.logs.append(line)

    def warn(self, message: str) -> None:
        self.effects.warnings.append(message)

    def progress(self, fraction: float) -> None:
        """Nobody watches a test's progress."""

    def secret(self, name: str) -> bytes | None:
        return self._job.secrets.get(name)

    def send(self, request: Request) -> Response:
        if self._job.answer is None:
            raise denied(request)
        return self._job.answer(request)


def file_key(option: str, companion: str | None) -> str:
    """In a folder, a companion is an ordinary file whose extension differs."""
    if companion is None:
        return option
    folder, separator, name = option.rpartition("/")
    return f"{folder}{separator}{name.rpartition('.')[0] or name}.{companion}"


@dataclass
class _Reader:
    content: bytes

    def size(self) -> int:
        return len(self.content)

    def read(self, offset: int, length: int) -> bytes:
        return self.content[offset : offset + length]


class _Writer:
    """A blob's token is its index among the job's blobs."""

    def __init__(self, blobs: list[bytes]) -> None:
        self._blobs, self._content = blobs, bytearray()

    def write(self, content: bytes) -> None:
        self._content += content

    def append(self, token: bytes) -> None:
        self._content += self._blobs[int(token)]

    def finish(self) -> bytes:
        self._blobs.append(bytes(self._content))
        return b"%d" % (len(self._blobs) - 1)
