"""Requests to one server. No redirect is followed and no proxy used, so the token goes nowhere else."""

import http.client
import json
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from http import HTTPStatus
from http.client import HTTPException, HTTPResponse
from typing import TypeVar
from urllib.parse import quote, urlsplit

from ._errors import Refused, TaskbagError, Unreachable
from ._events import Event, parse_events
from ._types import Json

_T = TypeVar("_T")

_CONNECT_SECONDS = 30
# The server sends a heartbeat every 10 seconds.
_SILENCE_SECONDS = 60
_RETRY_SECONDS = 0.5
_TEMPORARY_STATUSES = (502, 503, 504)
_BLOCK_BYTES = 1 << 20


def path_segment(text: str) -> str:
    return quote(text, safe="")


class Transport:
    def __init__(self, url: str, token: str, patience_seconds: float) -> None:
        self._url = urlsplit(url)
        if self._url.scheme not in ("http", "https") or not self._url.netloc:
            raise ValueError("the server's address must start with http:// or https://")
        if not (token.isascii() and token.isprintable()):
            raise ValueError("a token has only printable ASCII characters")
        self._token = token
        self._patience_seconds = patience_seconds

    def call(self, method: str, resource: str, body: Json = None) -> Json:
        content = None if body is None else json.dumps(body, allow_nan=False).encode()
        return self.send(method, resource, content, {"Content-Type": "application/json"})

    def call_retrying(self, method: str, resource: str, body: Json = None) -> Json:
        """Like `call`, for a request that may be repeated after an outage."""
        return next(self.retrying(lambda: iter([self.call(method, resource, body)])))

    def discard(self, resource: str) -> None:
        """Deletes if it can. A failure to tidy up must not hide the caller's result or error."""
        with suppress(TaskbagError):
            self.call("DELETE", resource)

    def send(
        self, method: str, resource: str, body: bytes | Iterable[bytes] | None, headers: Mapping[str, str]
    ) -> Json:
        with self._open(method, resource, body, headers) as response:
            return json.loads(response.read() or "null")

    def events(self, method: str, resource: str, last_event_id: str | None = None) -> Iterator[Event]:
        """Raises at an `error` event, and when the stream ends, since the caller stops at the event that it awaits."""
        headers = {"Accept": "text/event-stream"} | ({"Last-Event-ID": last_event_id} if last_event_id else {})
        with self._open(method, resource, None, headers, _SILENCE_SECONDS) as response:
            if response.headers.get_content_type() != "text/event-stream":
                raise Refused(406, f"{self._url.netloc} does not stream events here: upgrade the server")
            for event in parse_events(iter(lambda: response.read1(_BLOCK_BYTES), b"")):
                if event.name == "error":
                    raise _failure(event.data["status"], event.data["error"])
                yield event
        raise Unreachable(f"{self._url.netloc} broke off its answer")

    def download(self, resource: str, offset: int) -> Iterator[bytes]:
        headers = {"Range": f"bytes={offset}-"} if offset else {}
        with self._open("GET", resource, None, headers, _SILENCE_SECONDS) as response:
            if offset and response.status != HTTPStatus.PARTIAL_CONTENT:
                raise Refused(response.status, f"cannot resume {resource}: a proxy drops the Range header")
            while block := response.read1(_BLOCK_BYTES):
                yield block
            if response.length:
                raise Unreachable(f"{self._url.netloc} broke off its answer")

    def retrying(self, attempt: Callable[[], Iterator[_T]]) -> Iterator[_T]:
        """Starts `attempt` again after an outage, until it has yielded nothing for `patience_seconds`."""
        deadline = None
        while True:
            try:
                for item in attempt():
                    deadline = None
                    yield item
                return
            except Unreachable:
                deadline = deadline or time.monotonic() + self._patience_seconds
                if time.monotonic() >= deadline:
                    raise
                time.sleep(_RETRY_SECONDS)

    @contextmanager
    def _open(
        self,
        method: str,
        resource: str,
        body: bytes | Iterable[bytes] | None,
        headers: Mapping[str, str],
        timeout_seconds: float | None = None,
    ) -> Iterator[HTTPResponse]:
        # Looked up only now: a module that is sent to the sandbox may import this package, and there is no TLS there.
        connect = http.client.HTTPSConnection if self._url.scheme == "https" else http.client.HTTPConnection
        target = f"{self._url.path.rstrip('/')}/api/v1/{resource}"
        try:
            with closing(connect(self._url.netloc, timeout=_CONNECT_SECONDS)) as connection:
                connection.connect()
                connection.sock.settimeout(timeout_seconds)
                # A server that refuses an upload stops reading it, and its answer says why.
                with suppress(BrokenPipeError, ConnectionResetError):
                    connection.request(method, target, body, {"Authorization": f"Bearer {self._token}", **headers})
                with connection.getresponse() as response:
                    if response.status >= 300:
                        raise _failure(response.status, _error_message(response))
                    yield response
        except (OSError, HTTPException) as error:
            raise Unreachable(f"{self._url.netloc} does not answer: {error!r}") from error


def _error_message(response: HTTPResponse) -> str:
    try:
        return str(json.loads(response.read())["error"])
    except (ValueError, LookupError, TypeError):
        return f"the server answered {response.status} {response.reason}"


def _failure(status: int, message: str) -> Exception:
    return Unreachable(message) if status in _TEMPORARY_STATUSES else Refused(status, message)
