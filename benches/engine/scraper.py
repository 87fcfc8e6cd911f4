"""The scraper on a slow site of the benchmark's own, on loopback."""

import contextlib
import json
import threading
import time
from collections.abc import Iterator
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from measure import Bench, Figure, Run, require, seconds

PAGES = 1400
FAN_OUT = 12
DEPTH = 3
DELAY_SECONDS = 0.1


def links_of(page: int) -> list[str]:
    """Its children in a tree, and then a page that some other page links to as well."""
    children = range(FAN_OUT * page + 1, min(FAN_OUT * page + FAN_OUT + 1, PAGES))
    return [f"/page/{number}" for number in [*children, page // 2]]


class Pages(BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        time.sleep(DELAY_SECONDS)
        if not self.path.startswith("/page/"):
            return self.send_error(404)
        links = "".join(f'<li><a href="{link}">more</a>' for link in links_of(int(self.path.removeprefix("/page/"))))
        body = f"<!doctype html><title>{self.path}</title><ul>{links}</ul>".encode()
        self.send_response(200)
        self.send_header("Content-Type", "text/html")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, format: str, *arguments: object) -> None:
        pass


class Site(ThreadingHTTPServer):
    request_queue_size = 256


@contextlib.contextmanager
def site() -> Iterator[str]:
    with Site(("127.0.0.1", 0), Pages) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


def crawl(bench: Bench) -> Iterator[Figure]:
    with site() as address, bench.scratch() as scratch:
        root, urls, out = f"http://{address}", scratch / "urls.txt", scratch / "pages.jsonl"
        urls.write_text(f"{root}/page/0\n")

        def to_depth(depth: int) -> Run:
            grant = ["--allow-net", address, "--net-rate", "0"]
            return bench.job(*grant, "scraper", "--urls", urls, "--out", out, "--depth", str(depth))

        to_depth(0)
        runs = bench.in_turn({"crawl": lambda: to_depth(DEPTH)})["crawl"]
        found = sorted((row["url"], row["links"]) for row in map(json.loads, out.read_text().splitlines()))
    held = sorted((f"{root}/page/{page}", [root + link for link in links_of(page)]) for page in range(PAGES))
    require(found == held, "the links found are not those that the site holds")
    yield Figure(f"crawl of {PAGES:,} pages that each take 100 ms", seconds(runs), "s", at_most=10)
