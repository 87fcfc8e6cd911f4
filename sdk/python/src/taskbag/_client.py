import os
import re
from collections.abc import Callable, Generator, Iterable, Mapping
from functools import partial
from pathlib import Path
from typing import Any, Literal, Self, TypeVar, cast, overload
from urllib.parse import urlencode

from ._errors import JobFailed, TaskFailed
from ._files.folders import check_outside, files_below
from ._files.inputs import companion_extensions
from ._files.outputs import check_outputs
from ._forecast import Forecast
from ._http import Transport, path_segment
from ._job import Job
from ._map import MapJob, check_map_settings
from ._pipeline import Pipeline
from ._requests import Requests, Step, is_local_input, option_specs, upload, with_companions
from ._types import Json, Schedule, Settings, Status

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")


class Client:
    """A client of one server.

    A plugin's options are keyword arguments, with underscores for hyphens. An input is `data:NAME`, another job's
    `output`, or the path of a file, which is uploaded with its companions, or of a folder.
    """

    def __init__(
        self, url: str = "http://127.0.0.1:8080", token: str | None = None, *, patience_seconds: float = 60
    ) -> None:
        """Without `token`, it takes the one in `url` if that is the start-up link, or else `TASKBAG_TOKEN`."""
        url, _, in_link = url.partition("#token=")
        token = token or in_link or os.environ.get("TASKBAG_TOKEN")
        if not token:
            raise ValueError("give a token or the link that `taskbag serve` printed, or set TASKBAG_TOKEN")
        self._transport = Transport(url, token.strip(), patience_seconds)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        """Stops the server of a client from `local`. Any other client holds nothing open."""

    def job(self, id: str) -> Job:
        """Takes an id, a unique prefix of one, a name, or `last`. The result stays with the job that this means now."""
        if not re.fullmatch("[0-9a-f]{16}", id):
            id = self._transport.call("GET", f"jobs/{path_segment(id)}")["job"]
        return Job(self._transport, id)

    def upload(self, name: str, path: str | os.PathLike[str], *companions: str | os.PathLike[str]) -> str:
        """Stores a file or a folder as a data set for any number of jobs, and returns `data:NAME`."""
        return f"data:{upload(self._transport, name, [Path(it) for it in (path, *companions)])}"

    def push_plugin(self, path: str | os.PathLike[str], name: str | None = None, *, force: bool = False) -> str:
        """Makes a `.wasm` file the next version of a plugin or a WASI command, and returns that as `NAME@VERSION`.

        The name is by default that of its manifest, or else of its file. With `force`, it may take the place of
        another kind of component.
        """
        query = {"name": name} if name else {"fallback_name": Path(path).stem.replace("_", "-")}
        resource = f"plugins?{urlencode(query | ({'force': 'true'} if force else {}))}"
        pushed = self._transport.send("POST", resource, Path(path).read_bytes(), {"Content-Type": "application/wasm"})
        return str(pushed["plugin"])

    def roll_back(self, name: str) -> str:
        """Points a plugin's name at the version that was in use before, and returns that as `NAME@VERSION`."""
        return str(self._transport.call("POST", f"plugins/{path_segment(name)}/rollback")["plugin"])

    def use_plugin(self, plugin: str) -> None:
        """Makes `NAME@VERSION` the current version of its name."""
        self._transport.call("POST", f"plugins/{path_segment(plugin)}/use")

    def remove_plugin(self, name: str) -> None:
        """Deletes a plugin's name with all its versions. Jobs that use them are not affected."""
        self._transport.call("DELETE", f"plugins/{path_segment(name)}")

    def run(self, plugin: str, settings: Settings | None = None, /, **options: object) -> Status:
        """Runs a job to its end, and saves its outputs at the paths that `options` give."""
        step, specs = Step(plugin, settings, **options), option_specs(self._transport, plugin)
        inputs: list[Path] = []
        outputs: list[Path] = []
        folders: list[Path] = []
        companions: dict[Path, list[Path]] = {}
        for name, value in step.options.items():
            spec = specs.get(name, {})
            if is_local_input(spec, value):
                inputs += with_companions(spec, Path(str(value)))
            elif value is not None and spec.get("type") == "output":
                path = Path(str(value))
                companions[path] = [path.with_suffix(f".{it}") for it in companion_extensions(spec, path)]
                outputs += [path, *companions[path]]
            elif value is not None and spec.get("type") == "output-folder":
                folders.append(Path(str(value)))
        inputs += [file for folder in inputs if folder.is_dir() for file in files_below(folder) if file.is_symlink()]
        check_outputs(outputs, inputs)
        for path in outputs + folders:
            check_outside(path, inputs)
        if len(paths := {path.name: path for path in outputs}) < len(outputs):
            raise ValueError("two outputs have the same file name: rename one")
        job = self._start(step)
        status = job.wait()
        written = {file["name"] for file in status["outputs"] if file["media_type"] is None}
        replaced = [path for path in companions if path.name in written and path.exists()]
        job._save_all({name: path for name, path in paths.items() if name in written}, may_replace=True)
        # A companion that the job did not write anew would describe the old file.
        for stale in (it for path in replaced for it in companions[path] if it.name not in written):
            stale.unlink(missing_ok=True)
        for folder in folders:
            job._save_folder(folder.resolve().name, folder, may_replace=True, protected=inputs + outputs)
        if status["tasks"]["failed"]:
            raise JobFailed(status)
        return status

    def submit(self, plugin: str, settings: Settings | None = None, /, **options: object) -> Job:
        """Starts a job, and returns at once."""
        return self._start(Step(plugin, settings, **options))

    def open_bag(self, plugin: str, settings: Settings | None = None, /, **options: object) -> Job:
        """Starts a job with no tasks, for `Job.add` and `Job.results`."""
        return self._start(Step(plugin, settings, **options), open_bag=True)

    def predict(
        self,
        step: Step,
        *,
        workers: Iterable[int] = (),
        deadline_seconds: float | None = None,
        sample_seconds: float | None = None,
    ) -> Forecast:
        """Runs a sample of a job's tasks, and says how long the job would take on each number of slots in `workers`."""
        counts = ",".join(map(str, workers)) or None
        query = {"workers": counts, "deadline_seconds": deadline_seconds, "sample_seconds": sample_seconds}
        resource = f"predict?{urlencode({name: value for name, value in query.items() if value is not None})}"
        with Requests(self._transport) as requests:
            return cast(Forecast, self._transport.call("POST", resource, requests.new_job(step)))

    def start_pipeline(self, name: str, steps: Mapping[str, Step], *, dry_run: bool = False) -> Pipeline:
        """Starts the steps that have changed since the last run of this name, and returns at once.

        An input of a step may be `step:STEP/OPTION`. With `dry_run`, nothing starts, and `steps` says what would.
        """
        with Requests(self._transport) as requests:
            body = {"name": name, "steps": [requests.new_job(step) | {"name": it} for it, step in steps.items()]}
            record = self._transport.call("POST", "pipelines?dry_run=true" if dry_run else "pipelines", body)
        return Pipeline(self._transport, record)

    def pipeline(self, name: str) -> Pipeline:
        """The latest run of a pipeline."""
        return Pipeline(self._transport, self._transport.call("GET", f"pipelines/{path_segment(name)}"))

    def pipelines(self) -> list[Pipeline]:
        """The latest run of each pipeline, newest first."""
        return [Pipeline(self._transport, record) for record in self._transport.call("GET", "pipelines")]

    def add_schedule(self, name: str, cron: str, step: Step, *, zone: str = "UTC") -> Schedule:
        """Has workers start `step` at the times of a cron expression, in a time zone such as "Europe/Paris"."""
        with Requests(self._transport) as requests:
            body = {"name": name, "cron": cron, "zone": zone, "job": requests.new_job(step)}
            return cast(Schedule, self._transport.call("POST", "schedules", body))

    def schedules(self) -> list[Schedule]:
        return cast(list[Schedule], self._transport.call("GET", "schedules"))

    def remove_schedule(self, name: str) -> None:
        """The jobs that it has started are not affected."""
        self._transport.call("DELETE", f"schedules/{path_segment(name)}")

    def notice_secret(self, *, renew: bool = False) -> str:
        """The key with which to check the signature of a `notify` post. With `renew`, a new one replaces it."""
        return str(self._transport.call("POST", "notices/secret", {"renew": renew})["secret"])

    @overload
    def map(
        self, plugin: str, items: Iterable[Json], settings: Settings | None = None, /, **options: object
    ) -> Generator[Json, None, None]: ...

    @overload
    def map(
        self,
        function: Callable[[_Item], _Result],
        items: Iterable[_Item],
        settings: Settings | None = None,
        /,
        *,
        batch_size: int | None = None,
        progress: bool | None = None,
        share_globals: bool = False,
        return_exceptions: Literal[False] = False,
    ) -> Generator[_Result, None, None]: ...

    @overload
    def map(
        self,
        function: Callable[[_Item], _Result],
        items: Iterable[_Item],
        settings: Settings | None = None,
        /,
        *,
        batch_size: int | None = None,
        progress: bool | None = None,
        share_globals: bool = False,
        return_exceptions: bool,
    ) -> Generator[_Result | TaskFailed, None, None]: ...

    def map(
        self,
        work: str | Callable[[Any], Any],
        items: Iterable[Any],
        settings: Settings | None = None,
        /,
        **options: Any,
    ) -> Generator[Any, None, None]:
        """Yields the result of a function, or of a plugin, for each item in order.

        The job starts when the first result is asked for. It is removed afterwards, or when this is closed, unless an
        item fails or `settings` has `keep`, `reuse` or `notify`.

        A function runs in the sandbox, on `batch_size` items in each task. `progress` turns the bar on or off. With
        `return_exceptions`, an item's `TaskFailed` is yielded in its place instead of raised. With `share_globals`, the
        items of a task share the function's variables and modules, which is faster if those are large.
        """
        settings = settings or {}
        check_map_settings(settings)
        track = partial(MapJob, settings=settings, keep_store=self._keep_store)
        if isinstance(work, str):
            return self._map_plugin(work, items, settings, options, track)
        # Sending functions takes much code, which other uses of the client need not load.
        from ._functions.function_map import FunctionMap

        return FunctionMap(self._transport, work, items, settings, **options).results(track)

    def _map_plugin(
        self,
        plugin: str,
        items: Iterable[Json],
        settings: Settings,
        options: dict[str, object],
        track: Callable[[Job], MapJob],
    ) -> Generator[Json, None, None]:
        with track(self.open_bag(plugin, settings, **options)) as tracked:
            tracked.job.add(items)
            tracked.job.close()
            for index, row in enumerate(tracked.job.results(ordered=True)):
                if row["error"] is not None:
                    raise tracked.failure(index, row)
                yield row["result"]

    def _keep_store(self) -> str:
        """Is told that a job must outlast this client. Returns the options with which a command finds that job."""
        return ""

    def _start(self, step: Step, **fields: Json) -> Job:
        with Requests(self._transport) as requests:
            request = requests.new_job(step) | fields
            # Only a key makes it safe to repeat a request whose reply was lost.
            call = self._transport.call_retrying if request.get("key") else self._transport.call
            return Job(self._transport, call("POST", "jobs", request)["job"])
