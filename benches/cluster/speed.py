"""A PostgreSQL store against the local one: rate, latency, an overlay with blobs in S3, and a long run."""

import filecmp
import json
import secrets
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path

from cluster import servers
from engine.tasks import PEER_TASKS, median_latency
from gis import overlay
from measure import MIB, Bench, Command, Figure, Run, ratios, require, script, seconds, timed

BAG_ITEMS = 200_000


def write_items(folder: Path, count: int) -> Path:
    file = folder / "items.jsonl"
    file.write_text("".join(f"{number}\n" for number in range(count)))
    return file


def pass_through_bag(bench: Bench, store: str, items: Path) -> float:
    """The seconds to open a bag, add the items, take every result as it comes, and remove the bag."""

    def taskbag(*words: str | Path) -> str:
        return subprocess.run(
            [bench.taskbag, "--store", store, *words], check=True, capture_output=True, text=True
        ).stdout

    with items.with_name("rows.jsonl").open("w+") as rows:
        started = time.perf_counter()
        job = taskbag("bag", "open", "simulator").strip()
        take: Command = [bench.taskbag, "--store", store, "bag", "results", job, "--follow", "--take"]
        with subprocess.Popen(take, stdout=rows) as taker:
            try:
                taskbag("bag", "add", job, items)
            finally:
                taskbag("bag", "close", job)
        require(taker.returncode == 0, "the taker failed")
        taskbag("rm", job)
        elapsed = time.perf_counter() - started
        rows.seek(0)
        results = sorted(json.loads(row)["result"] for row in rows)
    require(results == [int(item) for item in items.read_text().split()], "an item has no result, or two")
    return elapsed


def item_rate(bench: Bench, store: str, count: int) -> float:
    with bench.scratch() as scratch, bench.worker(store, "--slots", "2"):
        pass_through_bag(bench, store, write_items(scratch, 1))
        return count / pass_through_bag(bench, store, write_items(scratch, count))


def rate(bench: Bench) -> Iterator[Figure]:
    count = BAG_ITEMS // 10 if bench.is_quick else BAG_ITEMS
    local, own, peer = [], [], []
    with servers.postgres() as server:
        for _ in range(bench.rounds):
            with bench.scratch() as folder:
                local.append(item_rate(bench, str(folder), count))
            own.append(item_rate(bench, server.new_store(), count))
            if "procrastinate" in bench.peers:
                peer.append(float(script("cluster.peer_procrastinate", server.url, str(PEER_TASKS)).stdout))
    yield Figure(f"{count:,} items to their results: local store", local, "/s")
    yield Figure(f"{count:,} items to their results: PostgreSQL", own, "/s")
    yield Figure("items on PostgreSQL: against the local store", ratios(own, local), at_least=0.5)
    if peer:
        yield Figure(f"{PEER_TASKS:,} empty jobs: Procrastinate", peer, "/s")
        yield Figure("items on PostgreSQL: against Procrastinate", ratios(own, peer), at_least=10)


def latency(bench: Bench) -> Iterator[Figure]:
    local, own = [], []
    with servers.postgres() as server:
        for _ in range(bench.rounds):
            with bench.scratch() as folder:
                local.append(1000 * median_latency(bench, folder, 100))
            own.append(1000 * median_latency(bench, server.new_store(), 100))
    yield Figure("one item on an idle pool: local store", local, "ms")
    yield Figure("one item on an idle pool: PostgreSQL", own, "ms")
    yield Figure("one item on PostgreSQL: time against the local store", ratios(own, local), at_most=3)


def overlay_in_s3(bench: Bench) -> Iterator[Figure]:
    overlay.warm_up(bench)
    base, other = files = overlay.layers(bench, "uniform", 0.1 if bench.is_quick else 1)
    with servers.postgres() as server, servers.s3() as bucket, bench.scratch() as scratch:
        local_out, s3_out = scratch / "local/out.gml", scratch / "s3/out.gml"
        for out in (local_out, s3_out):
            out.parent.mkdir()

        def in_s3() -> Run:
            taskbag: Command = [bench.taskbag, "--json", "--store", server.new_store()]
            timed([*taskbag, "store", "init", "--blobs", f"{bucket}/{secrets.token_hex(8)}"])
            return timed(
                [*taskbag, "run", "--workers", "2", "overlay", "--base", base, "--overlay", other, "--out", s3_out]
            )

        local, own = bench.in_turn({"local": lambda: overlay.ours(bench, files, local_out), "S3": in_s3}).values()
        require(filecmp.cmp(local_out, s3_out, shallow=False), "the outputs differ")
    yield Figure("intersection, uniform: local store", seconds(local), "s")
    yield Figure("intersection, uniform: PostgreSQL and S3", seconds(own), "s")
    yield Figure("intersection with S3: time against the local store", ratios(seconds(own), seconds(local)), at_most=2)


def long_run(bench: Bench) -> Iterator[Figure]:
    """Five million items on one store and one worker, in bags that follow each other. It runs once."""
    count, fifths = BAG_ITEMS // 10 if bench.is_quick else BAG_ITEMS, []
    with servers.postgres() as server, bench.scratch() as scratch, bench.worker(server.url, "--slots", "2"):
        pass_through_bag(bench, server.url, write_items(scratch, 1))
        items = write_items(scratch, count)
        for _ in range(5):
            fifths.append(5 * count / sum(pass_through_bag(bench, server.url, items) for _ in range(5)))
            size = int(server.sql("SELECT pg_database_size(current_database())")) / MIB
            print(f"  {fifths[-1]:,.0f} items a second; the database has {size:.0f} MiB", file=sys.stderr)
    yield Figure(
        f"{25 * count:,} items on PostgreSQL: rate of the last fifth against the first",
        [fifths[-1] / fifths[0]],
        at_least=0.8,
    )
