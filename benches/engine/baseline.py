"""This build against an earlier one, to find what a change has made slower."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

from engine import tasks
from gis import overlay
from measure import Bench, Figure, Run, ratios, seconds

MAX_SLOWDOWN = 1.05


def overlay_job(files: list[Path], operation: str, bench: Bench) -> Run:
    with bench.scratch() as scratch:
        return overlay.ours(bench, files, scratch / "out.gml", "--op", operation)


def empty_tasks(bench: Bench) -> Run:
    return tasks.simulate(bench, 200_000)


def compare(bench: Bench) -> Iterator[Figure]:
    if bench.baseline is None:
        return
    earlier = replace(bench, taskbag=bench.baseline)
    for build in (bench, earlier):
        overlay.warm_up(build)
        tasks.simulate(build, 1)

    jobs: dict[str, Callable[[Bench], Run]] = {"200,000 empty tasks": empty_tasks}
    for workload in overlay.WORKLOADS:
        files = overlay.layers(bench, workload, 0.1 if bench.is_quick else 1)
        jobs[f"intersection, {workload}"] = partial(overlay_job, files, "intersection")
        jobs[f"union, {workload} at scale 0.1"] = partial(overlay_job, overlay.layers(bench, workload, 0.1), "union")
    for name, job in jobs.items():
        now, before = bench.in_turn({"this build": partial(job, bench), "baseline": partial(job, earlier)}).values()
        yield Figure(f"{name}: time against the baseline", ratios(seconds(now), seconds(before)), at_most=MAX_SLOWDOWN)
