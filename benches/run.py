"""Runs the benchmarks, and prints a Markdown table. It exits with 1 if a target is missed."""

import argparse
import sys
from collections.abc import Callable, Iterator
from pathlib import Path

import overlay
import predict
import ranks
import scraper
import tasks
from measure import ROOT, Bench, Figure

BENCHMARKS: dict[str, Callable[[Bench], Iterator[Figure]]] = {
    "intersection": overlay.intersection,
    "union": overlay.union,
    "slots": overlay.slots,
    "sample": overlay.sample,
    "overlay-growth": overlay.growth,
    "strategies": ranks.strategies,
    "messages": ranks.messages,
    "rate": tasks.rate,
    "latency": tasks.latency,
    "overlap": tasks.overlap,
    "task-growth": tasks.growth,
    "crawl": scraper.crawl,
    "prediction": predict.computing,
    "prediction-sleeping": predict.sleeping,
}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"any of {', '.join(BENCHMARKS)}; all by default")
    parser.add_argument("--quick", action="store_true", help="a tenth of the full sizes, for which no target was set")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--peers", default="geopandas,sedonadb,postgis,celery,dask")
    parser.add_argument("--taskbag", type=Path, default=ROOT / "target/release/taskbag")
    parser.add_argument("--layers", type=Path, default=ROOT / "target/layers", help="where workloads are kept")
    arguments = parser.parse_args()
    if unknown := set(arguments.names) - set(BENCHMARKS):
        parser.error(f"there is no benchmark {', '.join(unknown)}")
    bench = Bench(arguments.taskbag, arguments.layers, arguments.rounds, arguments.quick, arguments.peers.split(","))
    print("| measure | median | spread | target |\n|---|--:|--:|---|", flush=True)
    all_met = True
    for name in arguments.names or BENCHMARKS:
        for figure in BENCHMARKS[name](bench):
            print(figure.row(), flush=True)
            all_met &= figure.is_met
    return 0 if all_met or bench.is_quick else 1


if __name__ == "__main__":
    sys.exit(main())
