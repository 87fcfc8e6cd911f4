"""Python functions in the sandbox: the wait after an edit, the rate, the speed, and a killed worker."""

import os
import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from subprocess import DEVNULL, PIPE, Popen

import taskbag

from engine.peer_tasks import echo
from measure import Bench, Figure, ratios, require, script

FIVE_LINES = """
import taskbag
def work(n):
    return n * n + {edit}
with taskbag.local() as client:
    for result in client.map(work, range(1000)): print(result, flush=True)
"""


def local(bench: Bench, workers: int, store: Path | None = None) -> taskbag.Client:
    os.environ["TASKBAG_BIN"] = str(bench.taskbag)
    return taskbag.local(workers, store=store)


def warm_up(client: taskbag.Client) -> None:
    require(list(client.map(echo, [1], progress=False)) == [1], "another item")


def after_edit(bench: Bench) -> Iterator[Figure]:
    """From starting Python, which starts a server on a new store, to the first line that it prints."""
    with local(bench, 2) as client:
        warm_up(client)
    times = []
    with bench.scratch() as folder:
        for edit in range(bench.rounds):
            (folder / "script.py").write_text(FIVE_LINES.format(edit=edit))
            started = time.perf_counter()
            with Popen([sys.executable, folder / "script.py"], stdout=PIPE, stderr=DEVNULL) as python:
                assert python.stdout
                first = python.stdout.readline()
                times.append(time.perf_counter() - started)
                results = [int(line) for line in [first, *python.stdout]]
            require(results == [n * n + edit for n in range(1000)], "other squares")
    yield Figure("Python, after an edit: first result", times, "s", at_most=2)


def rate(bench: Bench) -> Iterator[Figure]:
    """As for the peers, starting the workers is left out."""
    items = range(2_000 if bench.is_quick else 20_000)
    own: list[float] = []
    peers: dict[str, list[float]] = {name: [] for name in ("celery", "dask") if name in bench.peers}
    for _ in range(bench.rounds):
        with bench.scratch() as store, local(bench, 2, store) as client:
            warm_up(client)
            started = time.perf_counter()
            require(list(client.map(echo, items, progress=False)) == list(items), "other items")
            own.append(len(items) / (time.perf_counter() - started))
        for name, rates in peers.items():
            rates.append(float(script("engine.peer_tasks", name, "--tasks", str(len(items))).stdout))
    yield Figure(f"{len(items):,} Python items: Taskbag", own, "/s")
    for name, rates in peers.items():
        yield Figure(f"{len(items):,} Python items: {name.title()}", rates, "/s")
        yield Figure(f"Python items: against {name.title()}", ratios(own, rates), at_least=5)


def count_primes(size: int) -> int:
    return sum(all(n % divisor for divisor in range(2, int(n**0.5) + 1)) for n in range(2, size))


def count_words(size: int) -> int:
    counts: dict[str, int] = {}
    for number in range(size * 10):
        word = f"word{number * 7919 % 5003}"
        counts[word] = counts.get(word, 0) + 1
    return max(counts.values())


def speed(bench: Bench) -> Iterator[Figure]:
    """Each side times the call alone."""

    def timed_call(work: Callable[[int], int]) -> Callable[[int], tuple[int, float]]:
        def call(size: int) -> tuple[int, float]:
            started = time.perf_counter()
            return work(size), time.perf_counter() - started

        return call

    size, version = 30_000 if bench.is_quick else 300_000, sys.version.split()[0]
    with local(bench, 1) as client:
        for work in (count_primes, count_words):
            slowdowns = []
            for _ in range(bench.rounds):
                ((answer, sandboxed),) = client.map(timed_call(work), [size], progress=False)
                wanted, native = timed_call(work)(size)
                require(answer == wanted, f"{answer} from {work.__name__}")
                slowdowns.append(sandboxed / native)
            yield Figure(f"{work.__name__}: time against CPython {version}", slowdowns)


def killed_worker(bench: Bench) -> Iterator[Figure]:
    """The only worker is killed when the first result comes, and another takes its place."""
    items = range(2_000 if bench.is_quick else 20_000)
    with bench.scratch() as store, local(bench, 0, store) as client:
        command = [str(bench.taskbag), "worker", "--store", str(store), "--slots", "1", "--lease", "2"]
        results = client.map(lambda n: (n, count_primes(50)), items, progress=False)
        with Popen(command, stderr=DEVNULL) as worker:
            try:
                found = [next(results)]
            finally:
                worker.kill()
        tasks = client.job("last").status()["tasks"]
        require(tasks["done"] < tasks["total"], "the job ended before its worker was killed")
        with bench.worker(store, "--slots", "2"):
            found += results
    require(found == [(n, 15) for n in items], "items were lost or doubled")
    yield Figure("Python, with a worker killed: results, each once", [len(found)], "items")
