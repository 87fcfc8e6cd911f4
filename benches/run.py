"""Runs the benchmarks, and prints a Markdown table. It exits with 1 if a target is missed."""

import argparse
import sys
from collections.abc import Callable, Iterator
from pathlib import Path

from cluster import faults, speed
from engine import baseline, predict, ranks, reuse, scraper, tasks, team
from gis import awkward, chart, overlay, real, tools
from measure import ROOT, Bench, Figure
from user_code import programs, python_functions

BENCHMARKS: dict[str, Callable[[Bench], Iterator[Figure]]] = {
    "baseline": baseline.compare,
    "intersection": overlay.intersection,
    "geoparquet": overlay.geoparquet,
    "real": real.intersection,
    "repair": real.repair,
    "awkward": awkward.growth,
    "union": overlay.union,
    "slots": overlay.slots,
    "sample": overlay.sample,
    "first-run": overlay.first_run,
    "overlay-growth": overlay.growth,
    "point-join": tools.join,
    "tools": tools.speed,
    "tools-growth": tools.growth,
    "strategies": ranks.strategies,
    "messages": ranks.messages,
    "rate": tasks.rate,
    "client-rate": tasks.client_rate,
    "latency": tasks.latency,
    "overlap": tasks.overlap,
    "straggler": tasks.straggler,
    "task-growth": tasks.growth,
    "sweep": tasks.sweep,
    "programs": programs.small_files,
    "programs-large": programs.large_file,
    "python-edit": python_functions.after_edit,
    "python-rate": python_functions.rate,
    "python-speed": python_functions.speed,
    "python-kill": python_functions.killed_worker,
    "flood": team.flood,
    "server": team.through_server,
    "pipeline": reuse.pipeline,
    "reuse": reuse.changed_files,
    "postgres-rate": speed.rate,
    "postgres-latency": speed.latency,
    "s3-overlay": speed.overlay_in_s3,
    "postgres-long-run": speed.long_run,
    "cluster-faults": faults.survival,
    "crawl": scraper.crawl,
    "prediction": predict.computing,
    "prediction-sleeping": predict.sleeping,
}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"any of {', '.join(BENCHMARKS)}; all by default")
    parser.add_argument("--quick", action="store_true", help="a tenth of the full sizes, for which no target was set")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--peers", default="geopandas,sedonadb,postgis,celery,dask,procrastinate")
    parser.add_argument("--taskbag", type=Path, default=ROOT / "target/release/taskbag")
    parser.add_argument("--baseline", type=Path, metavar="BINARY", help="an earlier build to compare with")
    parser.add_argument("--layers", type=Path, default=ROOT / "target/layers", help="where workloads are kept")
    parser.add_argument("--chart", type=Path, metavar="FILE.svg", help="where to draw the times of the intersection")
    arguments = parser.parse_args()
    if unknown := set(arguments.names) - set(BENCHMARKS):
        parser.error(f"there is no benchmark {', '.join(unknown)}")
    if "baseline" in arguments.names and not arguments.baseline:
        parser.error("the benchmark baseline needs --baseline")
    peers = arguments.peers.split(",")
    bench = Bench(arguments.taskbag, arguments.layers, arguments.rounds, arguments.quick, peers, arguments.baseline)
    print("| measure | median | spread | target |\n|---|--:|--:|---|", flush=True)
    figures = []
    for name in arguments.names or BENCHMARKS:
        for figure in BENCHMARKS[name](bench):
            print(figure.row(), flush=True)
            figures.append(figure)
    times = [figure for figure in figures if figure.name.startswith("intersection") and figure.unit == "s"]
    if arguments.chart and times:
        arguments.chart.write_text(chart.bars(times))
    return 0 if bench.is_quick or all(figure.is_met for figure in figures) else 1


if __name__ == "__main__":
    sys.exit(main())
