"""A pool that a team shares: one user's job beside another's flood, and the overlay through a server."""

import contextlib
import filecmp
import json
import os
import subprocess
import urllib.request
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from gis import overlay
from measure import Bench, Command, Figure, Run, ratios, require, seconds, timed

MAX_SECONDS_BESIDE_FLOOD = 5
MAX_SLOWDOWN_THROUGH_SERVER = 2


@dataclass(frozen=True)
class Server:
    taskbag: Path
    store: Path
    url: str

    def add_user(self, name: str) -> str:
        return str(timed([self.taskbag, "user", "add", name, "--json", "--store", self.store]).json()["token"])

    def run(self, token: str, *words: str | Path) -> Run:
        return timed([self.taskbag, "run", "--json", "--server", self.url, *words], {"TASKBAG_TOKEN": token})

    def submit(self, token: str, job: dict[str, object]) -> None:
        headers = {"Authorization": f"Bearer {token}", "Content-Type": "application/json"}
        request = urllib.request.Request(f"{self.url}/api/v1/jobs", json.dumps(job).encode(), headers)
        urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request).close()


@contextlib.contextmanager
def server(bench: Bench) -> Iterator[Server]:
    """A server with two slots, on a fresh store."""
    with bench.scratch() as store:
        command: Command = [bench.taskbag, "serve", "--json", "--store", store, "--listen=127.0.0.1:0", "--workers=2"]
        variables = os.environ | {"TASKBAG_TOKEN": os.urandom(16).hex()}
        with subprocess.Popen(command, env=variables, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
            try:
                assert process.stdout
                yield Server(bench.taskbag, store, json.loads(process.stdout.readline())["url"])
            finally:
                process.kill()


def flood(bench: Bench) -> Iterator[Figure]:
    """On average a job of the flood computes for a minute, at a high priority, and the other user's for a second."""
    count = 100 if bench.is_quick else 1000
    options = {"tasks": 6, "think-ms": 20_000, "spin": True}
    long_job: dict[str, object] = {"plugin": "simulator", "priority": 100, "options": options}
    short_job = ("simulator", "--tasks", "20", "--think-ms", "100", "--spin")
    with server(bench) as pool:
        flooder, other = pool.add_user("flooder"), pool.add_user("other")
        pool.run(other, *short_job)
        with ThreadPoolExecutor(4) as threads:
            list(threads.map(pool.submit, [flooder] * count, [long_job] * count))
        runs = [pool.run(other, *short_job) for _ in range(bench.rounds)]
    name = f"a job of one second beside another user's {count:,}"
    yield Figure(name, seconds(runs), unit="s", at_most=MAX_SECONDS_BESIDE_FLOOD)


def through_server(bench: Bench) -> Iterator[Figure]:
    overlay.warm_up(bench)
    base, other = files = overlay.layers(bench, "uniform", 0.1 if bench.is_quick else 1)
    with bench.scratch() as near, bench.scratch() as far:

        def remote() -> Run:
            with server(bench) as pool:
                words = ("overlay", "--base", base, "--overlay", other, "--out", far / "out.gml")
                return pool.run(pool.add_user("analyst"), *words)

        runs = bench.in_turn({"server": remote, "direct": lambda: overlay.ours(bench, files, near / "out.gml")})
        require(filecmp.cmp(near / "out.gml", far / "out.gml", shallow=False), "the outputs differ")
    slowdowns = ratios(seconds(runs["server"]), seconds(runs["direct"]))
    yield Figure(
        "uniform intersection through a server, against direct", slowdowns, at_most=MAX_SLOWDOWN_THROUGH_SERVER
    )
