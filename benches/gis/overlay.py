"""The overlay against its peers, and against itself."""

import contextlib
import math
import shutil
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from gis import postgis
from measure import ROOT, Bench, Figure, Run, ratios, require, script, seconds, timed

WORKLOADS = ("uniform", "skewed")
NAMES = {"geopandas": "GeoPandas", "sedonadb": "SedonaDB", "postgis": "PostGIS"}
PARQUET = "SedonaDB on GeoParquet"


def layers(bench: Bench, workload: str, scale: float, extension: str = "gml") -> list[Path]:
    """Makes the pair of layers, unless an earlier run has."""
    folder = bench.layers / (workload if scale == 1 else f"{workload}-{scale:g}")
    # GDAL writes the schema last.
    if not (folder / "overlay.xsd").exists():
        script("gis.make_layers", workload, folder, "--scale", str(scale))
    files = [folder / f"{name}.{extension}" for name in ("base", "overlay")]
    for file in files:
        if not file.exists():
            script("gis.peer_overlay", "convert", file.with_suffix(".gml"), file)
    return files


def ours(bench: Bench, files: list[Path], out: Path, *options: str, slots: int = 2) -> Run:
    base, overlay = files
    return bench.job("--workers", str(slots), "overlay", "--base", base, "--overlay", overlay, "--out", out, *options)


def peer(name: str, files: list[Path], out: Path, *options: str) -> Run:
    return script("gis.peer_overlay", name, *files, out, *options)


def contest(bench: Bench, sides: dict[str, Callable[[Path], Run]]) -> dict[str, list[Run]]:
    """Runs the sides in turn, and checks that their outputs have the same total area."""
    with bench.scratch() as scratch:
        outs = {name: scratch / name / ("out.parquet" if name == PARQUET else "out.gml") for name in sides}

        def afresh(name: str) -> Run:
            shutil.rmtree(outs[name].parent, ignore_errors=True)
            outs[name].parent.mkdir()
            return sides[name](outs[name])

        runs = bench.in_turn({name: partial(afresh, name) for name in sides})
        areas = {name: float(script("gis.peer_overlay", "area", out).stdout) for name, out in outs.items()}
    require(math.isclose(min(areas.values()), max(areas.values()), rel_tol=1e-9), f"the areas differ: {areas}")
    return runs


def warm_up(bench: Bench) -> None:
    """Fills the compile cache."""
    with bench.scratch() as scratch:
        ours(bench, samples(), scratch / "out.gml")


def samples() -> list[Path]:
    return [ROOT / "samples/districts.gml", ROOT / "samples/lakes.gml"]


def intersection(bench: Bench) -> Iterator[Figure]:
    warm_up(bench)
    scale, peers = 0.1 if bench.is_quick else 1, [name for name in NAMES if name in bench.peers]
    for workload in WORKLOADS:
        files = layers(bench, workload, scale)
        sides: dict[str, Callable[[Path], Run]] = {"Taskbag": partial(ours, bench, files)}
        sides |= {NAMES[name]: partial(peer, name, files) for name in peers}
        if "sedonadb" in peers:
            sides[PARQUET] = partial(peer, "sedonadb", layers(bench, workload, scale, "parquet"))
        with postgis.server() if "postgis" in peers else contextlib.nullcontext():
            runs = contest(bench, sides)
        label, own = f"intersection, {workload}", seconds(runs["Taskbag"])
        yield from (Figure(f"{label}: {name}", seconds(side), "s") for name, side in runs.items())
        yield Figure(f"{label}: peak memory", [run.peak_mib for run in runs["Taskbag"]], "MiB", at_most=512)
        if peers:
            fastest = [min(times) for times in zip(*(seconds(runs[NAMES[name]]) for name in peers), strict=True)]
            yield Figure(f"{label}: against the fastest peer on GML", ratios(fastest, own), at_least=10)
        if PARQUET in runs:
            yield Figure(f"{label}: against {PARQUET}", ratios(seconds(runs[PARQUET]), own), at_least=1)


def union(bench: Bench) -> Iterator[Figure]:
    warm_up(bench)
    for workload in WORKLOADS:
        files = layers(bench, workload, 0.1)

        def taskbag(out: Path, files: list[Path] = files) -> Run:
            return ours(bench, files, out, "--op", "union")

        def geopandas(out: Path, files: list[Path] = files) -> Run:
            return peer("geopandas", files, out, "--op", "union")

        runs = contest(bench, {"Taskbag": taskbag, "GeoPandas": geopandas})
        label, own = f"union, {workload} at scale 0.1", runs["Taskbag"]
        yield Figure(f"{label}: Taskbag", seconds(own), "s")
        yield Figure(f"{label}: peak memory", [run.peak_mib for run in own], "MiB", at_most=512)
        yield Figure(f"{label}: against GeoPandas", ratios(seconds(runs["GeoPandas"]), seconds(own)), at_least=10)


def sample(bench: Bench) -> Iterator[Figure]:
    warm_up(bench)
    runs = contest(
        bench, {"Taskbag": partial(ours, bench, samples()), "GeoPandas": partial(peer, "geopandas", samples())}
    )
    yield Figure("the sample: Taskbag", seconds(runs["Taskbag"]), "s")
    yield Figure(
        "the sample: against GeoPandas", ratios(*map(seconds, (runs["GeoPandas"], runs["Taskbag"]))), at_least=5
    )


def slots(bench: Bench) -> Iterator[Figure]:
    """Two slots against one, and the sandbox against the same code built natively."""
    warm_up(bench)
    native = bench.taskbag.parent.parent / "native/release/examples/native"
    for workload in WORKLOADS:
        files = layers(bench, workload, 0.1 if bench.is_quick else 1)
        with bench.scratch() as scratch:
            out = scratch / "out.gml"
            sides = {f"{count} slots": partial(ours, bench, files, out, slots=count) for count in (1, 2)}
            runs = bench.in_turn({**sides, "native": partial(timed, [native, *files, out])})
        features = {runs["native"][0].json()["features"], runs["1 slots"][0].json()["result"]["features"]}
        require(len(features) == 1, f"native and sandboxed features differ: {features}")
        speed_up = ratios(seconds(runs["1 slots"]), seconds(runs["2 slots"]))
        yield Figure(f"{workload}: two slots against one", speed_up, at_least=1.8)
        cost = ratios([run.cpu_seconds for run in runs["1 slots"]], [run.cpu_seconds for run in runs["native"]])
        yield Figure(f"{workload}: CPU time against native", cost, at_most=2)


def growth(bench: Bench) -> Iterator[Figure]:
    warm_up(bench)
    small, large = (0.01, 0.1) if bench.is_quick else (0.2, 2)
    with bench.scratch() as scratch:
        sizes = {f"scale {scale}": layers(bench, "uniform", scale) for scale in (small, large)}
        sides = {name: partial(ours, bench, files, scratch / "out.gml") for name, files in sizes.items()}
        few, many = bench.in_turn(dict(sides)).values()
    yield Figure(f"uniform, scale {small} to {large}: time", ratios(seconds(many), seconds(few)), at_most=12)
    yield Figure(f"uniform, scale {large}: peak memory", [run.peak_mib for run in many], "MiB", at_most=1024)
