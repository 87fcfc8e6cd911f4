"""The task path: rate, latency, overlap of waiting tasks, growth, and sweeps."""

import contextlib
import json
import statistics
import subprocess
import time
from collections.abc import Iterator
from functools import partial
from itertools import chain, zip_longest
from pathlib import Path

from measure import Bench, Command, Figure, Run, ratios, require, script, seconds, timed
from user_code.python_functions import local

RATE_TASKS = 200_000
PEER_TASKS = 10_000
SKEWED_BAG = [10] * 24 + [30, 60, 20, 40]
THINK_MS = 400


def simulate(bench: Bench, tasks: int, *options: str, in_flight: int = 64) -> Run:
    run = bench.job("--workers", "2", "--in-flight", str(in_flight), "simulator", "--tasks", str(tasks), *options)
    require(run.json()["result"] == {"tasks": tasks}, run.stdout)
    return run


def rate(bench: Bench) -> Iterator[Figure]:
    """Tasks that a plugin spawns. The peers have nothing like it: `client_rate` is the comparison."""
    simulate(bench, 1)
    runs = bench.in_turn({"Taskbag": partial(simulate, bench, RATE_TASKS)})["Taskbag"]
    yield Figure(f"{RATE_TASKS:,} empty tasks, spawned by a plugin", [RATE_TASKS / run.seconds for run in runs], "/s")


def client_rate(bench: Bench) -> Iterator[Figure]:
    """Distinct items, a task each, from the Python client to their results. No side's start-up is timed."""
    items, peer_items = (count // 10 if bench.is_quick else count for count in (RATE_TASKS, PEER_TASKS))
    own: list[float] = []
    peers: dict[str, list[float]] = {name: [] for name in ("celery", "dask") if name in bench.peers}
    for _ in range(bench.rounds):
        with bench.scratch() as store, local(bench, 2, store) as client:
            require(list(client.map("simulator", [-1])) == [-1], "another item")
            started = time.perf_counter()
            require(list(client.map("simulator", range(items))) == list(range(items)), "other items")
            own.append(items / (time.perf_counter() - started))
        for name, rates in peers.items():
            rates.append(float(script("engine.peer_tasks", name, "--tasks", str(peer_items)).stdout))
    yield Figure(f"{items:,} items from Python: Taskbag", own, "/s")
    for name, rates in peers.items():
        yield Figure(f"{peer_items:,} items from Python: {name.title()}", rates, "/s")
        yield Figure(f"items from Python: against {name.title()}", ratios(own, rates), at_least=50)


def median_latency(bench: Bench, store: str | Path, tasks: int) -> float:
    """From starting `taskbag bag add` to reading the task's row from a follower, with a third process as worker."""
    with bench.worker(store):
        bag: Command = [bench.taskbag, "--store", store, "bag"]
        job = subprocess.check_output([*bag, "open", "simulator"], text=True, stderr=subprocess.DEVNULL).strip()
        with subprocess.Popen([*bag, "results", job, "--follow"], stdout=subprocess.PIPE, text=True) as follower:
            assert follower.stdout
            times = []
            for number in range(tasks + 1):
                started = time.perf_counter()
                with subprocess.Popen([*bag, "add", job], stdin=subprocess.PIPE, stdout=subprocess.DEVNULL) as add:
                    assert add.stdin
                    add.stdin.write(f"{number}\n".encode())
                    add.stdin.close()
                    require(json.loads(follower.stdout.readline())["result"] == number, "another task's row")
                    times.append(time.perf_counter() - started)
            subprocess.run([*bag, "close", job], check=True, stdout=subprocess.DEVNULL)
    # The first task waits for the worker to start.
    return statistics.median(times[1:])


def latency(bench: Bench) -> Iterator[Figure]:
    own, dask = [], []
    for _ in range(bench.rounds):
        with bench.scratch() as store:
            own.append(1000 * median_latency(bench, store, 100))
        dask.append(1000 * float(script("engine.peer_tasks", "dask", "--one-by-one", "--tasks", "100").stdout))
    yield Figure("one task on an idle pool: Taskbag", own, "ms")
    yield Figure("one task on an idle pool: Dask", dask, "ms")
    yield Figure("one task on an idle pool: against Dask", ratios(dask, own), at_least=1)


def overlap(bench: Bench) -> Iterator[Figure]:
    """1,000 tasks that sleep for a random time. Efficiency is the speed-up over one in flight, divided by the count."""
    simulate(bench, 1)
    think_ms, counts = THINK_MS // 10 if bench.is_quick else THINK_MS, (1, 16, 64)
    sides = {f"{n} in flight": partial(simulate, bench, 1000, "--think-ms", str(think_ms), in_flight=n) for n in counts}
    alone, *others = bench.in_turn(dict(sides)).values()
    for count, runs in zip(counts[1:], others, strict=True):
        efficiency = [100 * speed_up / count for speed_up in ratios(seconds(alone), seconds(runs))]
        yield Figure(f"1,000 tasks sleeping up to {think_ms} ms: {count} in flight", efficiency, "%", at_least=90)


def on_paced_workers(bench: Bench, milliseconds: list[int]) -> Run:
    """Each worker runs one task at a time, and takes its own time over each."""
    with bench.scratch() as scratch, contextlib.ExitStack() as workers:
        taskbag: Command = [bench.taskbag, "--store", scratch / "store"]
        for number, pace in enumerate(milliseconds):
            (scratch / str(number)).write_text(str(pace))
            options = ["--slots", "1", "--in-flight", "1", "--secret", f"pace={scratch / str(number)}"]
            workers.enter_context(bench.worker(scratch / "store", *options))
        deadline = time.monotonic() + 60
        while timed([*taskbag, "workers", "--json"]).stdout.count("\n") < len(milliseconds):
            require(time.monotonic() < deadline, "the workers never joined the pool")
            time.sleep(0.1)
        sleep: Command = [bench.guest("faulty"), "--do", "sleep-by-secret", "--target", "pace"]
        lengths = [f"--length={length}" for length in SKEWED_BAG]
        run = timed([*taskbag, "run", "--json", "--workers", "0", "--secret", "pace", *sleep, *lengths])
    require([row["child"] for row in run.json()["result"]] == list(range(len(SKEWED_BAG))), run.stdout)
    return run


def straggler(bench: Bench) -> Iterator[Figure]:
    on_paced_workers(bench, [1])
    pools = {"three workers": [100] * 3, "and a slow one": [100] * 3 + [2000]}
    healthy, slowed = bench.in_turn({name: partial(on_paced_workers, bench, pools[name]) for name in pools}).values()
    for run in healthy:
        starts = sorted(run.json()["result"], key=lambda row: row["started"])
        first = sorted(SKEWED_BAG[row["child"]] for row in starts[:3])
        require(first == sorted(SKEWED_BAG)[-3:], f"tasks of the lengths {first} started first")
    yield Figure("a fourth worker, slowed 20×: time", ratios(seconds(slowed), seconds(healthy)), at_most=1.5)


def growth(bench: Bench) -> Iterator[Figure]:
    simulate(bench, 1)
    tasks = 50_000 if bench.is_quick else 500_000
    few, many = bench.in_turn({f"{n:,} tasks": partial(simulate, bench, n) for n in (tasks, 10 * tasks)}).values()
    yield Figure(f"{tasks:,} to {10 * tasks:,} tasks: time", ratios(seconds(many), seconds(few)), at_most=12)
    yield Figure(f"{10 * tasks:,} tasks: peak memory", [run.peak_mib for run in many], "MiB", at_most=1024)


def sweep(bench: Bench) -> Iterator[Figure]:
    """`map` on two sizes of file, to show that its memory does not grow with the rows."""
    largest = 100_000 if bench.is_quick else 1_000_000
    for rows in (largest // 10, largest):
        runs = bench.in_turn({f"{rows:,} rows": partial(map_rows, bench, rows)})[f"{rows:,} rows"]
        yield Figure(f"a sweep of {rows:,} rows", seconds(runs), "s")
        yield Figure(f"a sweep of {rows:,} rows: peak memory", [run.peak_mib for run in runs], "MiB")


def map_rows(bench: Bench, rows: int) -> Run:
    with bench.scratch() as folder:
        items, results = folder / "items.csv", folder / "results.csv"
        with items.open("w") as file:
            file.write("n\n")
            file.writelines(f"{number}\n" for number in range(rows))
        files: Command = ["--items", items, "--results", results]
        run = timed([bench.taskbag, "map", "--store", folder / "store", "--workers", "2", *files, "simulator"])
        expected = chain(["n,n_result,error\n"], (f"{number},{number},\n" for number in range(rows)))
        with results.open() as file:
            require(all(line == wanted for line, wanted in zip_longest(file, expected)), "a row is out of place")
        return run
