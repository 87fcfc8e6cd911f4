"""Describing a job, and turning that into a request, with its local inputs uploaded."""

import secrets
from collections.abc import Callable
from contextlib import ExitStack
from datetime import datetime, timedelta
from pathlib import Path
from typing import Self

from ._files.folders import files_below, folder_form
from ._files.inputs import companion_extensions, companions_beside, multipart
from ._http import Transport, path_segment
from ._types import Json, Settings

# An input that starts with one of these is in the store already, or will be.
_SCHEMES = ("data:", "job:", "step:")


class Step:
    """A job to predict, or that a pipeline or a schedule will start. It takes the arguments of `Client.submit`."""

    def __init__(self, plugin: str, settings: Settings | None = None, /, **options: object) -> None:
        self.plugin = plugin
        self.settings: Settings = settings or {}
        self.options = {name.replace("_", "-"): value for name, value in options.items()}


class Requests:
    """Makes requests. Their uploads lose their names when this closes, since a job keeps the inputs that it has."""

    def __init__(self, transport: Transport) -> None:
        self._transport = transport
        self._uploads = ExitStack()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._uploads.close()

    def new_job(self, step: Step) -> dict[str, Json]:
        specs = option_specs(self._transport, step.plugin)
        options = {name: self._option(specs.get(name, {}), value) for name, value in step.options.items()}
        settings = encode_settings(step.settings)
        if (items := settings.get("items")) is not None and not _is_stored(items):
            settings["items"] = self._upload_temporarily(lambda name: upload(self._transport, name, [Path(items)]))
        return {"plugin": step.plugin, **settings, "options": options}

    def file(self, file_name: str, content: bytes) -> str:
        """Returns the value of an input option that gives the plugin `content`."""

        def put(name: str) -> str:
            resource = f"data/{name}?file={path_segment(file_name)}"
            stored = self._transport.send("PUT", resource, content, {"Content-Type": "application/octet-stream"})
            return str(stored["name"])

        return self._upload_temporarily(put)

    def _option(self, spec: Json, value: object) -> object:
        if is_local_input(spec, value):
            paths = with_companions(spec, Path(str(value)))
            return self._upload_temporarily(lambda name: upload(self._transport, name, paths))
        if value is not None and spec.get("type") == "output":
            return Path(str(value)).name
        if value is not None and spec.get("type") == "output-folder":
            return Path(str(value)).resolve().name
        return value

    def _upload_temporarily(self, put: Callable[[str], str]) -> str:
        name = put(f"upload-{secrets.token_hex(8)}")
        self._uploads.callback(self._transport.discard, f"data/{path_segment(name)}")
        return f"data:{name}"


def upload(transport: Transport, name: str, paths: list[Path]) -> str:
    """Stores a folder, or a file and its companions. Returns the data set's full name, which may have its owner's."""
    boundary, resource = secrets.token_hex(16), f"data/{path_segment(name)}"
    with ExitStack() as stack:
        if (folder := paths[0]).is_dir():
            resource += f"?folder={path_segment(folder.resolve().name)}"
            body = folder_form(folder, list(files_below(folder)), boundary)
        else:
            body = multipart({path: stack.enter_context(path.open("rb")) for path in paths}, boundary)
        stored = transport.send("PUT", resource, body, {"Content-Type": f"multipart/form-data; boundary={boundary}"})
    return str(stored["name"])


def option_specs(transport: Transport, plugin: str) -> dict[str, Json]:
    manifest = transport.call("GET", f"plugins/{path_segment(plugin)}")["manifest"] or {"options": []}
    return {spec["name"]: spec for spec in manifest["options"]}


def encode_settings(settings: Settings) -> dict[str, Json]:
    encoded: dict[str, Json] = dict(settings)
    if isinstance(settings.get("after"), str):
        raise TypeError("`after` takes a list of jobs")
    match settings.get("not_before"):
        case datetime() as time:
            # A time without a zone is this machine's, as everywhere in Python.
            encoded["not_before"] = time.astimezone().isoformat()
        case timedelta() as delay:
            encoded["not_before"] = f"{max(delay // timedelta(milliseconds=1), 0)}ms"
    return encoded


def is_local_input(spec: Json, value: object) -> bool:
    return spec.get("type") in ("input", "input-folder") and value is not None and not _is_stored(value)


def with_companions(spec: Json, path: Path) -> list[Path]:
    if path.is_dir():
        return [path]
    return [path, *companions_beside(path, companion_extensions(spec, path))]


def _is_stored(value: object) -> bool:
    return isinstance(value, str) and value.startswith(_SCHEMES)
