"""Push empty tasks through a peer on two workers and print tasks per second, submit to last result.

    python -m engine.peer_tasks {celery,dask} [--tasks 10000]
    python -m engine.peer_tasks dask --one-by-one --tasks 100     prints the median seconds of one task instead

Start-up is left out and nothing is written to disk, both in the peer's favour. Everything listens on
loopback. Needs dask[distributed], or celery[redis] with redis-server on the PATH.
"""

import argparse
import os
import socket
import statistics
import subprocess
import sys
import time
from typing import Any


def echo(number: int) -> int:
    return number


def celery_app() -> Any:
    from celery import Celery

    url = os.environ["PEER_REDIS_URL"]
    made = Celery("peer_tasks", broker=url, backend=url)
    made.conf.update(task_acks_late=True, worker_prefetch_multiplier=64)
    made.task(name="echo")(echo)
    return made


if "PEER_REDIS_URL" in os.environ:  # the Celery worker imports this file
    app = celery_app()


def with_celery(tasks: int) -> float:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    os.environ["PEER_REDIS_URL"] = f"redis://127.0.0.1:{port}"
    quiet: dict[str, Any] = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    redis = subprocess.Popen(["redis-server", "--bind", "127.0.0.1", "--port", str(port), "--save", ""], **quiet)
    celery = [sys.executable, "-B", "-m", "celery", "--app", "engine.peer_tasks"]
    worker = subprocess.Popen([*celery, "worker", "-c", "2", "--without-gossip", "--without-mingle"], **quiet)
    try:
        time.sleep(1)
        task = celery_app().tasks["echo"]
        task.delay(0).get(timeout=60)
        start = time.perf_counter()
        pending = [task.delay(number) for number in range(tasks)]
        assert [result.get(timeout=300, interval=0.01) for result in pending] == list(range(tasks))
        return time.perf_counter() - start
    finally:
        for process in (worker, redis):
            process.terminate()
            process.wait()


def with_dask(tasks: int) -> float:
    from distributed import Client

    with Client(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None) as client:
        client.submit(echo, -1).result()
        start = time.perf_counter()
        assert client.gather(client.map(echo, range(tasks))) == list(range(tasks))
        return time.perf_counter() - start


def dask_latency(tasks: int) -> float:
    from distributed import Client

    with Client(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None) as client:
        client.submit(echo, -1).result()
        seconds = []
        for number in range(tasks):
            start = time.perf_counter()
            assert client.submit(echo, number).result() == number
            seconds.append(time.perf_counter() - start)
        return statistics.median(seconds)


def main() -> None:
    peers = {"celery": with_celery, "dask": with_dask}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("peer", choices=peers)
    parser.add_argument("--tasks", type=int, default=10_000)
    parser.add_argument("--one-by-one", action="store_true")
    args = parser.parse_args()
    print(dask_latency(args.tasks) if args.one_by_one else args.tasks / peers[args.peer](args.tasks))


if __name__ == "__main__":
    main()
