"""The overlay on real layers, which have holes, shared borders and giant polygons. README.md says where they go."""

import sys
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

from gis import overlay
from measure import Bench, Figure, ratios, seconds

PAIRS = ("zones-countries", "zones-zones", "counties-land", "grid-land")
INVALID_PAIR = "zones-countries-whole-raw"


def find(bench: Bench, pair: str, extension: str) -> list[Path]:
    """The two layers, or nothing if either is absent."""
    files = [bench.layers / "real" / pair / f"{name}.{extension}" for name in ("base", "overlay")]
    if all(file.exists() for file in files):
        return files
    print(f"  {pair} is skipped: it needs {files[0]} and {files[1].name}", file=sys.stderr)
    return []


def intersection(bench: Bench) -> Iterator[Figure]:
    overlay.warm_up(bench)
    for pair in PAIRS[:1] if bench.is_quick else PAIRS:
        if files := find(bench, pair, "parquet"):
            yield from overlay.against_peers(bench, pair, files, "key", at_least=5, in_processor_time=3)


def repair(bench: Bench) -> Iterator[Figure]:
    """Countries whose rings touch themselves, in formats that the first release reads and writes."""
    if not (files := find(bench, INVALID_PAIR, "shp")):
        return
    builds = {"Taskbag": bench} | ({"baseline": replace(bench, taskbag=bench.baseline)} if bench.baseline else {})
    for build in builds.values():
        overlay.warm_up(build)
    runs = overlay.contest(bench, {name: partial(overlay.ours, build, files) for name, build in builds.items()}, "key")
    own = seconds(runs["Taskbag"])
    yield Figure(f"{INVALID_PAIR}: Taskbag", own, "s")
    yield Figure(f"{INVALID_PAIR}: peak memory", [run.peak_mib for run in runs["Taskbag"]], "MiB", at_most=1024)
    if bench.baseline:
        yield Figure(f"{INVALID_PAIR}: against the baseline", ratios(seconds(runs["baseline"]), own), at_least=5)
