"""Following a bag through a stand-in for a proxy that ends broken streams cleanly."""

import json
import threading
import unittest
from http.server import BaseHTTPRequestHandler, HTTPServer

from taskbag import Client, Job, Refused, Unreachable

END = 'event: end\ndata: {"state": "done"}\n\n'


def rows(*results: int, has_id: bool) -> str:
    data = json.dumps([{"id": "same item", "result": it, "error": None, "key": f"key-{it}"} for it in results])
    return f"event: rows\ndata: {data}\n" + (f"id: key-{results[-1]}\n\n" if has_id else "\n")


class StreamTest(unittest.TestCase):
    def job(self, *bodies: str, patience_seconds: float = 60) -> Job:
        """A job whose server answers with each of `bodies` in turn."""
        remaining = list(bodies)
        self.resumed_after = resumed_after = list[str | None]()

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self) -> None:
                resumed_after.append(self.headers["Last-Event-ID"])
                self.wfile.write(
                    f"HTTP/1.0 200 OK\r\nContent-Type: text/event-stream\r\n\r\n{remaining.pop(0)}".encode()
                )

        server = self.enterContext(HTTPServer(("127.0.0.1", 0), Handler))
        threading.Thread(target=server.serve_forever).start()
        self.addCleanup(server.shutdown)
        client = Client(f"http://127.0.0.1:{server.server_port}", "token", patience_seconds=patience_seconds)
        return client.job("0" * 16)

    def test_a_stream_without_its_end_is_resumed_and_no_row_repeats(self) -> None:
        first = rows(0, 1, has_id=True) + ":\n\n" + rows(3, has_id=False) + rows(2, has_id=True)[:-1]
        second = rows(2, 3, 4, has_id=True) + END
        self.assertEqual([it["result"] for it in self.job(first, second).results(follow=False)], [0, 1, 3, 2, 4])
        self.assertEqual(self.resumed_after, [None, "key-1"])

    def test_a_stream_that_stays_broken_is_an_error(self) -> None:
        with self.assertRaises(Unreachable):
            list(self.job(rows(1, has_id=True), patience_seconds=0).results(follow=False))

    def test_an_error_event_is_raised(self) -> None:
        with self.assertRaisesRegex(Refused, "has no job"):
            list(self.job('event: error\ndata: {"error": "this store has no job", "status": 404}\n\n').results())
