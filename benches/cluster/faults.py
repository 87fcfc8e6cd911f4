"""Overlays on three workers in network namespaces, through kills, a cut link and crashes of the database."""

import contextlib
import filecmp
import os
import random
import subprocess
import threading
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

from cluster import servers
from gis import overlay
from measure import Bench, Command, Figure, require

WORKERS = 3
KILLS = 30
# These follow the kill with the same number.
CUT_AFTER, RESTARTS_AFTER = 10, (5, 20)
# Long enough for both ends to give up on their connections.
CUT_SECONDS = 25
SUBNET = "10.0.0"
DATABASE_ADDRESS = f"{SUBNET}.100"
JOB_SECONDS = 300


def ip(namespace: str, words: str) -> None:
    subprocess.run(["ip", "-netns", namespace, *words.split()], check=True)


def inside(namespace: str) -> list[str]:
    return ["ip", "netns", "exec", namespace]


@contextlib.contextmanager
def network() -> Iterator[tuple[str, list[str]]]:
    """A namespace with a bridge, and one for each worker that is linked to it. None reaches this machine's network."""
    hub, *machines = names = [f"taskbag-{os.getpid()}-{number}" for number in range(WORKERS + 1)]
    with contextlib.ExitStack() as made:
        for name in names:
            subprocess.run(["ip", "netns", "add", name], check=True)
            made.callback(subprocess.run, ["ip", "netns", "delete", name], check=True)
        for words in (
            "link set lo up",
            "link add name switch up type bridge",
            f"address add {DATABASE_ADDRESS}/24 dev switch",
        ):
            ip(hub, words)
        for number, machine in enumerate(machines):
            ip(hub, f"link add name port{number} up master switch type veth peer name eth0 netns {machine}")
            ip(machine, f"address add {SUBNET}.{number + 1}/24 dev eth0")
            ip(machine, "link set eth0 up")
        yield hub, machines


class Workers(contextlib.ExitStack):
    """One worker on each machine."""

    def __init__(self, command: Command, machines: list[str]) -> None:
        super().__init__()
        self.commands: list[Command] = [[*inside(machine), *command] for machine in machines]
        self.processes = [self.start(number) for number in range(len(machines))]

    def start(self, number: int) -> subprocess.Popen[bytes]:
        process = self.enter_context(subprocess.Popen(self.commands[number], stderr=subprocess.DEVNULL))
        self.callback(process.kill)
        return process

    def kill_and_replace(self, number: int) -> None:
        require(self.processes[number].poll() is None, "a worker exited by itself")
        self.processes[number].kill()
        self.processes[number] = self.start(number)


def cause_faults(hub: str, server: servers.Postgres, workers: Workers) -> None:
    """Worker 0 has its link cut, and is not killed from then on."""
    chance, link_returns = random.Random(1), 0.0
    for kill in range(1, KILLS + 1):
        time.sleep(chance.uniform(0.2, 1.5))
        workers.kill_and_replace(chance.randrange(0 if kill < CUT_AFTER - 2 else 1, WORKERS))
        if kill in RESTARTS_AFTER:
            server.control("restart", "--mode", "immediate")
        if kill == CUT_AFTER:
            ip(hub, "link set port0 down")
            link_returns = time.monotonic() + CUT_SECONDS
    time.sleep(max(0, link_returns - time.monotonic()))
    ip(hub, "link set port0 up")


def survival(bench: Bench) -> Iterator[Figure]:
    """A client runs one overlay after another while the faults strike. The cut-off worker runs the last alone."""
    if os.geteuid() != 0:
        print("| skipped: faults in network namespaces, which need root | | | |")
        return
    base, other = files = overlay.layers(bench, "uniform", 0.1)
    with (
        bench.scratch() as scratch,
        network() as (hub, machines),
        servers.postgres(DATABASE_ADDRESS, inside(hub)) as server,
    ):
        expected, out = scratch / "local/out.gml", scratch / "out.gml"
        expected.parent.mkdir()
        overlay.ours(bench, files, expected)
        taskbag: Command = [bench.taskbag, "--store", server.url]
        faults_ended = threading.Event()

        def gives_same_bytes() -> bool:
            # Kills are so frequent that a healthy task could otherwise be blamed for them.
            run: Command = [*inside(hub), *taskbag, "run", "--json", "--workers", "0", "--attempts", "1000", "overlay"]
            out.unlink(missing_ok=True)
            subprocess.check_output([*run, "--base", base, "--overlay", other, "--out", out], timeout=JOB_SECONDS)
            return filecmp.cmp(expected, out, shallow=False)

        def run_overlays() -> list[bool]:
            return [gives_same_bytes() for _ in iter(faults_ended.is_set, True)]

        with (
            Workers([*taskbag, "worker", "--slots", "1", "--lease", "2"], machines) as workers,
            ThreadPoolExecutor() as client,
        ):
            overlays = client.submit(run_overlays)
            try:
                cause_faults(hub, server, workers)
            finally:
                faults_ended.set()
            same = overlays.result()
            for process in workers.processes[1:]:
                process.kill()
            same.append(gives_same_bytes())
    name = f"{len(same)} overlays through {KILLS} kills, a cut link and two crashes of the database: same bytes"
    yield Figure(name, [100 * sum(same) / len(same)], "%", at_least=100)
