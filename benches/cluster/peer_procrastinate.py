"""Push empty jobs through Procrastinate on two worker processes, and print jobs per second.

    peer_procrastinate.py URL JOBS

The time runs from deferring the jobs, in one batch, until the last has succeeded. Start-up is left out and no result is
stored or fetched, both in the peer's favour.
"""

import multiprocessing
import secrets
import sys
import time
from typing import Any

import procrastinate
import psycopg

WORKERS = 2
CONCURRENCY = 16


async def echo(number: int) -> int:
    return number


def make_app(url: str) -> procrastinate.App:
    app = procrastinate.App(connector=procrastinate.PsycopgConnector(conninfo=url, max_size=CONCURRENCY))
    app.task(name="echo")(echo)
    return app


def work(url: str) -> None:
    make_app(url).run_worker(concurrency=CONCURRENCY)


def main(server_url: str, jobs: int) -> float:
    schema = f"peer_{secrets.token_hex(8)}"
    url = f"{server_url}?options=-csearch_path%3D{schema}"
    with psycopg.connect(url, autocommit=True) as database, make_app(url).open() as app:

        def wait_for(query: str, count: int) -> None:
            while database.execute(f"SELECT count(*) FROM {query}").fetchone() != (count,):
                if not all(worker.is_alive() for worker in workers):
                    raise SystemExit("a worker of Procrastinate has exited")
                time.sleep(0.05)

        database.execute(f"CREATE SCHEMA {schema}")
        app.schema_manager.apply_schema()
        workers = [multiprocessing.get_context("spawn").Process(target=work, args=[url]) for _ in range(WORKERS)]
        for worker in workers:
            worker.start()
        try:
            wait_for("procrastinate_workers", WORKERS)
            arguments: list[dict[str, Any]] = [{"number": number} for number in range(jobs)]
            started = time.perf_counter()
            app.tasks["echo"].batch_defer(*arguments)
            wait_for("procrastinate_jobs WHERE status = 'succeeded'", jobs)
            return jobs / (time.perf_counter() - started)
        finally:
            for worker in workers:
                worker.kill()


if __name__ == "__main__":
    print(main(sys.argv[1], int(sys.argv[2])))
