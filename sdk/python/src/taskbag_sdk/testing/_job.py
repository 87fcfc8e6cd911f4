"""Setting up a job, and running its tree of tasks by the rules of the WIT."""

import hashlib
import json
import random
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Self

from .._host import running_on
from .._messages import Request, Response
from .._plugin import LoadedPlugin, Plugin, RetryableError
from ._host import JobState, MemoryHost, TaskState, file_key

_ATTEMPTS = 3


@dataclass
class Outcome:
    rows: list[Any] = field(default_factory=list)
    """Every result that reached the user, in order. In an open bag, an item that failed gives its exception."""
    outputs: dict[str, bytes] = field(default_factory=dict)
    """By option, such as "out". A companion is "out.xsd", and a file in a folder "out/a/b.txt"."""
    attachments: dict[str, bytes] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)
    logs: list[str] = field(default_factory=list)
    phases: Counter[str] = field(default_factory=Counter)
    """How many tasks finished in each phase. The first task's phase is ""."""

    @property
    def tasks(self) -> int:
        return self.phases.total()

    @property
    def result(self) -> Any:
        """The job's result, which is the last row."""
        return self.rows[-1] if self.rows else None


class Job:
    """A job being set up. Options go by the names of the plugin's fields, and an output's value is its file name."""

    def __init__(self, plugin: type[Plugin[Any]], /, **options: object) -> None:
        self._plugin = LoadedPlugin(plugin)
        self._state = JobState()
        self._seed = 0
        for attribute, value in options.items():
            self._set_option(attribute, value)

    def input(self, option: str, file_name: str, content: bytes, companions: Mapping[str, bytes] | None = None) -> Self:
        """Gives an input option a file, and its companions by extension."""
        spec = self._set_option(option, file_name)
        self._state.inputs[spec["name"]] = content
        for extension, companion in (companions or {}).items():
            if extension in spec.get("companions", ()):
                self._state.inputs[file_key(spec["name"], extension)] = companion
        return self

    def input_folder(self, option: str, folder_name: str, files: Mapping[str, bytes]) -> Self:
        """Gives an input option a folder, with its files by path."""
        name = self._set_option(option, folder_name)["name"]
        self._state.input_folders.add(name)
        self._state.inputs |= {f"{name}/{path}": content for path, content in files.items()}
        return self

    def secret(self, name: str, value: bytes) -> Self:
        self._state.secrets[name] = value
        return self

    def http(self, answer: Callable[[Request], Response]) -> Self:
        """Has `answer` stand in for the network. Without it every request is denied."""
        self._state.answer = answer
        return self

    def seed(self, seed: int) -> Self:
        """Sets `--seed`. The numbers that follow from it differ from the real host's."""
        self._seed = seed
        return self

    def checkpoint_always(self) -> Self:
        """Makes `Task.should_checkpoint` always true."""
        self._state.wants_checkpoints = True
        return self

    def run(self) -> Outcome:
        """Runs the job as `taskbag run` would, and raises the exception of the first task to fail."""
        run = _Run(self._plugin, self._state)
        run.add_rows(TaskState(_child_id(str(self._seed), 0), "start", b"", results_are_final=True))
        return run.outcome

    def run_bag(self, items: Iterable[object]) -> Outcome:
        """Runs the job as an open bag that is given `items` and closed."""
        run = _Run(self._plugin, self._state)
        for index, item in enumerate(items):
            payload = json.dumps(item).encode()
            try:
                run.add_rows(TaskState(_child_id(str(self._seed), index), "item", payload, results_are_final=True))
            except Exception as error:  # noqa: BLE001
                run.outcome.rows.append(error)
        return run.outcome

    def _set_option(self, attribute: str, value: object) -> dict[str, Any]:
        specs = {option.attribute: option.spec for option in self._plugin.options}
        if attribute not in specs:
            raise ValueError(f"the plugin has no option `{attribute}`: it has {', '.join(specs) or 'none'}")
        spec, name = specs[attribute], specs[attribute]["name"]
        self._state.options[name] = value
        if spec["type"] == "output":
            self._state.output_keys |= {file_key(name, it) for it in [None, *spec.get("companions", ())]}
        elif spec["type"] == "output-folder":
            self._state.output_folders.add(name)
        return spec


class _Run:
    def __init__(self, plugin: LoadedPlugin, state: JobState) -> None:
        # Wrong options fail the job before any task runs.
        plugin.with_options(state.options)
        self.outcome = Outcome()
        self._plugin = plugin
        self._state = replace(state, blobs=[], logs=self.outcome.logs)

    def add_rows(self, root: TaskState) -> None:
        self.outcome.rows += map(json.loads, self._run_tree(root))

    def _run_tree(self, task: TaskState) -> list[bytes]:
        """Joins and checkpoints are a loop, so that a long iteration needs no stack."""
        results: list[bytes] = []
        while True:
            host = self._run_with_retries(task)
            effects = host.effects
            self._commit(host)
            results += effects.results
            if effects.checkpoint is not None:
                task = replace(task, origin="step", payload=effects.checkpoint, joined=task.joined[host.results_read :])
                continue
            self.outcome.phases[task.phase] += 1
            are_final, below = task.results_are_final and effects.join is None, []
            for index, (payload, phase) in enumerate(effects.children):
                below += self._run_tree(TaskState(_child_id(task.id, index), "step", payload, are_final, phase))
            if effects.join is None:
                return results + below
            join_id = _child_id(task.id, len(effects.children))
            task = TaskState(join_id, "step", effects.join.payload, task.results_are_final, effects.join.phase, below)

    def _run_with_retries(self, task: TaskState) -> MemoryHost:
        for attempt in range(1, _ATTEMPTS):
            try:
                return self._attempt(task, attempt)
            except RetryableError as error:
                self.outcome.logs.append(f"attempt {attempt} failed: {error}")
        return self._attempt(task, _ATTEMPTS)

    def _attempt(self, task: TaskState, attempt: int) -> MemoryHost:
        host, random_state = MemoryHost(self._state, task, attempt), random.getstate()
        random.seed(task.id)
        try:
            with running_on(host):
                self._plugin.run()
        finally:
            random.setstate(random_state)
        return host

    def _commit(self, host: MemoryHost) -> None:
        effects = host.effects
        if effects.checkpoint is not None and (effects.children or effects.join is not None):
            raise ValueError("a run that checkpoints may not spawn or join")
        if repeated := sorted(effects.outputs.keys() & self.outcome.outputs.keys()):
            raise ValueError(f"two tasks set the output {repeated[0]}")
        self.outcome.outputs |= effects.outputs
        self.outcome.attachments |= effects.attachments
        self.outcome.warnings += effects.warnings


def _child_id(parent: str, index: int) -> str:
    return hashlib.sha256(f"{parent}/{index}".encode()).hexdigest()[:32]
