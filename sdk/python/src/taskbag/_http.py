"""Requests to one server. No redirect is followed and no proxy used, so the token goes nowhere else."""

import json
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from http.client import HTTPConnection, HTTPException, HTTPResponse, HTTPSConnection
from typing import TypeVar
from urllib.parse import quote, urlsplit

from ._errors import Refused, Unreachable
from ._types import Json

_T = TypeVar("_T")

_CONNECT_SECONDS = 30
_RETRY_SECONDS = 0.5
_PASSING_CODES = (502, 503, 504)
_BLOCK_BYTES = 1 << 20


def segment(text: str) -> str:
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

    def send(
        self, method: str, resource: str, body: bytes | Iterable[bytes] | None, headers: Mapping[str, str]
    ) -> Json:
        with self._open(method, resource, body, headers) as response:
            return json.loads(response.read() or "null")

    def lines(self, resource: str) -> Iterator[bytes]:
        unfinished = bytearray()
        for block in self.blocks(resource):
            *ends, rest = block.split(b"\n")
            for end in ends:
                yield bytes(unfinished) + end
                unfinished.clear()
            unfinished += rest

    def blocks(self, resource: str, offset: int = 0) -> Iterator[bytes]:
        with self._open("GET", resource, None, {"Range": f"bytes={offset}-"} if offset else {}) as response:
            while block := response.read1(_BLOCK_BYTES):
                yield block
            if response.length:
                raise Unreachable(f"{self._url.netloc} broke off its answer")

    def outwait(self, attempt: Callable[[], Iterator[_T]]) -> Iterator[_T]:
        """Starts `attempt` again after an outage, until the server has been away for too long."""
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
        self, method: str, resource: str, body: bytes | Iterable[bytes] | None, headers: Mapping[str, str]
    ) -> Iterator[HTTPResponse]:
        connect = HTTPSConnection if self._url.scheme == "https" else HTTPConnection
        target = f"{self._url.path.rstrip('/')}/api/v1/{resource}"
        try:
            with closing(connect(self._url.netloc, timeout=_CONNECT_SECONDS)) as connection:
                connection.connect()
                # The next result may be hours away.
                connection.sock.settimeout(None)
                # A server that refuses an upload stops reading it, and its answer says why.
                with suppress(BrokenPipeError, ConnectionResetError):
                    connection.request(method, target, body, {"Authorization": f"Bearer {self._token}", **headers})
                with connection.getresponse() as response:
                    if response.status >= 300:
                        raise _failure(response)
                    yield response
        except (OSError, HTTPException) as error:
            raise Unreachable(f"{self._url.netloc} does not answer: {error!r}") from error


def _failure(response: HTTPResponse) -> Exception:
    try:
        message = json.loads(response.read())["error"]
    except (ValueError, LookupError, TypeError):
        message = f"the server answered {response.status} {response.reason}"
    return Unreachable(message) if response.status in _PASSING_CODES else Refused(response.status, message)
