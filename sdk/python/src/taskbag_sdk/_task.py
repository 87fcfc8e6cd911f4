"""The running task: what it makes, and what its children made."""

import dataclasses
import enum
import json
import re
from collections.abc import Iterable, Iterator
from typing import Any, Generic, TypeVar

from ._host import host
from .values import Codec

Step = TypeVar("Step")

# The host's limit on the name of a phase.
_MAX_PHASE_BYTES = 100


def _as_json(value: object) -> object:
    if isinstance(value, enum.Enum):
        return value.value
    if dataclasses.is_dataclass(value):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    raise TypeError(f"a result that goes to the user must be JSON, and `{type(value).__qualname__}` is not")


_FINAL_RESULTS = json.JSONEncoder(allow_nan=False, separators=(",", ":"), default=_as_json)


def _default_phase(step: object) -> str | None:
    if isinstance(step, enum.Enum):
        name = step.name
    elif dataclasses.is_dataclass(step) and type(step).__module__.partition(".")[0] != __package__:
        name = type(step).__name__
    else:
        return None
    phase = re.sub("_+|(?<=[a-z0-9])(?=[A-Z])", "-", (name or "").strip("_")).lower()
    return phase if 0 < len(phase.encode()) <= _MAX_PHASE_BYTES else None


class Task(Generic[Step]):
    """A task's results are those that it emits, followed by those of its join, or else by those of its children.

    The last result of a job's first task is the job's result.
    """

    def __init__(self, codec: Codec) -> None:
        self._codec = codec
        self._results_are_final = host().results_are_final()

    @property
    def id(self) -> str:
        """Identifies the task within its job. It is the same on every attempt."""
        return host().task_id()

    @property
    def attempt(self) -> int:
        """Counts from 1."""
        return host().attempt()

    def emit(self, result: object) -> None:
        """Adds a result. It goes to the nearest join above this task, or else to the user as JSON."""
        if self._results_are_final:
            host().emit(_FINAL_RESULTS.encode(result).encode())
        else:
            host().emit(self._codec.dumps(result))

    def spawn(self, step: Step, *, phase: str | None = None, cost: float | None = None) -> None:
        """Starts a child once this task has finished.

        A phase groups tasks in progress and timings. By default, a step of your dataclass `ReadTile` is in the phase
        `read-tile`, as is a member `READ_TILE` of an enum, and any other step is in its parent's phase. The cost is
        relative to the child's siblings, and costly tasks start first.
        """
        host().spawn(self._codec.dumps(step), phase or _default_phase(step), cost)

    def join(self, step: Step, *, phase: str | None = None) -> None:
        """Names the step that runs once every child has finished. To iterate, let it spawn and join again."""
        host().join(self._codec.dumps(step), phase or _default_phase(step))

    def fork(self, children: Iterable[Step], join: Step) -> None:
        """Spawns each of `children`, and joins them with `join`."""
        for child in children:
            self.spawn(child)
        self.join(join)

    def results(self) -> Iterator[Any]:
        """In a join, the children's results in spawn order. They are fetched as they are needed, and only once."""
        return map(self._codec.loads, host().results())

    def should_checkpoint(self) -> bool:
        """Whether the host would like a checkpoint now."""
        return host().should_checkpoint()

    def checkpoint(self, step: Step) -> None:
        """Saves what this task has done when it returns, and goes on from `step`. Such a run may not spawn or join."""
        host().checkpoint(self._codec.dumps(step))
