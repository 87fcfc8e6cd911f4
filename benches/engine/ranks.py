"""Messages between ranks against bare queue calls, and the overlay's strategies against one another."""

import base64
import contextlib
import hashlib
import os
import secrets
import statistics
import subprocess
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from unittest import mock

from gis import overlay
from measure import MIB, ROOT, Bench, Command, Figure, Run, ratios, require, seconds, timed

STRATEGIES = ("dynamic", "static", "centralized", "mpi")
WORKERS = 2
# A bare queue cannot carry the larger ones.
QUEUE_SIZES = (16, 4096, 40_000)
BLOB_SIZES = (MIB, 16 * MIB)


@contextlib.contextmanager
def azurite() -> Iterator[None]:
    """Starts the emulator with an account of its own, and points the commands that run meanwhile at it."""
    services, key = ("blob", "queue", "table"), base64.b64encode(secrets.token_bytes(64)).decode()
    command = ["node", "start.js", "--disableTelemetry", "--inMemoryPersistence", "--silent"]
    for service in services:
        command += [f"--{service}Host", "127.0.0.1", f"--{service}Port", "0"]
    home, pipe, environment = ROOT / "tests/azurite", subprocess.PIPE, os.environ | {"AZURITE_ACCOUNTS": f"bench:{key}"}
    # It stops when its input closes.
    with subprocess.Popen(command, cwd=home, env=environment, stdin=pipe, stdout=pipe, text=True) as server:
        assert server.stdout
        addresses = (line.split()[-1] for line in server.stdout if "listening at" in line)
        endpoints = ";".join(f"{service.title()}Endpoint={next(addresses)}/bench" for service in services)
        connection = f"AccountName=bench;AccountKey={key};{endpoints}"
        with mock.patch.dict(os.environ, AZURE_STORAGE_CONNECTION_STRING=connection, TASKBAG_AZURE_AUTH=""):
            yield


def round_trips(bench: Bench, label: str, store: str | Path, at_most: float | None) -> Iterator[Figure]:
    messaging = bench.guest("messaging")
    plugin: Command = [messaging, "--scenario", "ping-pong"]
    ping: Command = [bench.taskbag, "run", "--json", "--store", store, "--workers", "2", *plugin]
    for size in QUEUE_SIZES + BLOB_SIZES:
        trips = str((200 if size in QUEUE_SIZES else 20) // (10 if bench.is_quick else 1))
        sides = {"ranks": partial(timed, [*ping, "--bytes", str(size), "--trips", trips])}
        if size in QUEUE_SIZES:
            sides["bare"] = partial(timed, [bench.taskbag.parent / "examples/ping_pong", store, str(size), trips])
        runs, name = bench.in_turn(dict(sides)), f"{size:,} bytes on {label}"
        own = [statistics.median(run.json()["result"]) for run in runs["ranks"]]
        yield Figure(f"{name}: round trip", [1000 * trip for trip in own], "ms")
        yield Figure(f"{name}: bandwidth", [2 * size / MIB / trip for trip in own], "MiB/s")
        if "bare" in runs:
            bare = [statistics.median(run.json()) for run in runs["bare"]]
            yield Figure(f"{name}: time against bare queue calls", ratios(own, bare), at_most=at_most)


def messages(bench: Bench) -> Iterator[Figure]:
    """Both ends are in one process, on either side."""
    with bench.scratch() as store:
        yield from round_trips(bench, "the local store", store, None)
    with azurite():
        yield from round_trips(bench, "Azurite", "azure://messages", 1.1)


def on_workers(bench: Bench, files: list[Path], strategy: str, idle: list[list[float]], digests: set[str]) -> Run:
    """Runs on workers of one slot each. Adds their seconds off the processor to `idle`, the least first."""
    with bench.scratch() as scratch:
        taskbag: Command = [bench.taskbag, "--store", scratch / "store"]
        options: Command = ["--base", files[0], "--overlay", files[1], "--out", scratch / "out.gml"]
        started = time.perf_counter()
        workers = [subprocess.Popen([*taskbag, "worker", "--slots", "1"]) for _ in range(WORKERS)]
        try:
            run = timed([*taskbag, "run", "--json", "--workers", "0", "overlay", *options, "--strategy", strategy])
        finally:
            alive = time.perf_counter() - started
            for worker in workers:
                worker.terminate()
            usages = [os.wait4(worker.pid, 0)[2] for worker in workers]
        idle.append(sorted(max(0, alive - usage.ru_utime - usage.ru_stime) for usage in usages))
        with (scratch / "out.gml").open("rb") as out:
            digests.add(hashlib.file_digest(out, "sha256").hexdigest())
    return run


def strategies(bench: Bench) -> Iterator[Figure]:
    overlay.warm_up(bench)
    for workload in overlay.WORKLOADS:
        files = overlay.layers(bench, workload, 0.1 if bench.is_quick else 1)
        idle: dict[str, list[list[float]]] = {name: [] for name in STRATEGIES}
        digests: set[str] = set()
        runs = bench.in_turn({name: partial(on_workers, bench, files, name, idle[name], digests) for name in idle})
        require(len(digests) == 1, "the strategies wrote different files")
        for name, side in runs.items():
            yield Figure(f"{workload}, {name}", seconds(side), "s")
            phases = [{phase["name"]: phase["wall_seconds"] for phase in run.json()["phases"]} for run in side]
            for phase in phases[0]:
                yield Figure(f"{workload}, {name}: {phase}", [times[phase] for times in phases], "s")
            for number, times in enumerate(zip(*idle[name], strict=True), 1):
                yield Figure(f"{workload}, {name}: worker {number} idle", times, "s")
        against = ratios(seconds(runs["mpi"]), seconds(runs["dynamic"]))
        yield Figure(f"{workload}: time of mpi against dynamic", against, at_most=1.1)
