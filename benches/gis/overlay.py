"""The overlay against its peers, and against itself."""

import contextlib
import shutil
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

from gis import postgis
from measure import ROOT, Bench, Figure, Run, processor_seconds, ratios, require, script, seconds, timed

WORKLOADS = ("uniform", "skewed")
NAMES = {"geopandas": "GeoPandas", "sedonadb": "SedonaDB", "postgis": "PostGIS"}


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


def contest(
    bench: Bench, sides: dict[str, Callable[[Path], Run]], key: str = "code", extension: str = "gml"
) -> dict[str, list[Run]]:
    """Runs the sides in turn, and checks that their outputs have the same pieces. `key` identifies the features."""
    with bench.scratch() as scratch:
        outs = {name: scratch / name / f"out.{extension}" for name in sides}

        def afresh(name: str) -> Run:
            shutil.rmtree(outs[name].parent, ignore_errors=True)
            outs[name].parent.mkdir()
            return sides[name](outs[name])

        runs = bench.in_turn({name: partial(afresh, name) for name in sides})
        script("gis.compare", key, *outs.values())
    return runs


def against_peers(
    bench: Bench, label: str, files: list[Path], key: str, at_least: float, in_processor_time: float | None = None
) -> Iterator[Figure]:
    """The intersection, which every side writes in the format that it reads."""
    extension = files[0].suffix[1:]
    # PostGIS is loaded by ogr2ogr, which is often built without GeoParquet.
    peers = [name for name in NAMES if name in bench.peers and (name != "postgis" or extension == "gml")]
    sides: dict[str, Callable[[Path], Run]] = {"Taskbag": partial(ours, bench, files)}
    sides |= {NAMES[name]: partial(peer, name, files) for name in peers}
    with postgis.server() if "postgis" in peers else contextlib.nullcontext():
        runs = contest(bench, sides, key, extension)
    yield from (Figure(f"{label}: {name}", seconds(side), "s") for name, side in runs.items())
    for name in [name for name in runs if name != NAMES["postgis"]]:
        yield Figure(f"{label}: cores used by {name}", ratios(processor_seconds(runs[name]), seconds(runs[name])), "")
    own = runs.pop("Taskbag")
    yield Figure(f"{label}: peak memory", [run.peak_mib for run in own], "MiB", at_most=512)

    def lead(measure: Callable[[list[Run]], list[float]]) -> list[float]:
        return ratios([min(each) for each in zip(*map(measure, runs.values()), strict=True)], measure(own))

    if peers:
        yield Figure(f"{label}: against the fastest peer", lead(seconds), at_least=at_least)
    if peers and in_processor_time:
        yield Figure(f"{label}: the same in processor time", lead(processor_seconds), at_least=in_processor_time)


def warm_up(bench: Bench) -> None:
    """Fills the compile cache."""
    with bench.scratch() as scratch:
        ours(bench, samples(), scratch / "out.gml")


def samples() -> list[Path]:
    return [ROOT / "samples/districts.gml", ROOT / "samples/lakes.gml"]


def intersection(bench: Bench) -> Iterator[Figure]:
    warm_up(bench)
    for workload in WORKLOADS:
        files = layers(bench, workload, 0.1 if bench.is_quick else 1)
        yield from against_peers(bench, f"intersection, {workload}", files, "code", at_least=12)


def geoparquet(bench: Bench) -> Iterator[Figure]:
    warm_up(bench)
    for workload in WORKLOADS:
        files = layers(bench, workload, 0.1 if bench.is_quick else 1, "parquet")
        yield from against_peers(bench, f"GeoParquet, {workload}", files, "code", at_least=3)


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
    yield from sample_against_geopandas(bench, "the sample", at_least=5)


def first_run(bench: Bench) -> Iterator[Figure]:
    """Only a build that carries the overlay precompiled meets the target."""
    yield from sample_against_geopandas(replace(bench, has_compile_cache=False), "the sample, cold", at_least=1)


def sample_against_geopandas(bench: Bench, label: str, at_least: float) -> Iterator[Figure]:
    runs = contest(
        bench, {"Taskbag": partial(ours, bench, samples()), "GeoPandas": partial(peer, "geopandas", samples())}, "name"
    )
    own = seconds(runs["Taskbag"])
    yield Figure(f"{label}: Taskbag", own, "s")
    yield Figure(f"{label}: against GeoPandas", ratios(seconds(runs["GeoPandas"]), own), at_least=at_least)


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
        cost = ratios(processor_seconds(runs["1 slots"]), processor_seconds(runs["native"]))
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
