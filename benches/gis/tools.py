"""The GIS tools against their peers, and against themselves on ten times the input."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from gis.peer_tools import BUFFER_METRES
from measure import Bench, Figure, Run, ratios, require, script, seconds

ZONES = 3_000
MILLION = 1_000_000
# Ground and map differ by up to this much in the layers' system.
TOLERANCE = 0.005


@dataclass(frozen=True)
class Case:
    """One tool on one workload."""

    label: str
    # The plugin and its options, without the files.
    words: str
    # The peer's action.
    action: str
    # The kind and count of features for each file option, in the peer's order.
    files: dict[str, tuple[str, int]]
    # The column of the output whose total both sides must agree on.
    checked: str

    def paths(self, bench: Bench) -> list[Path]:
        return [features(bench, kind, count) for kind, count in self.files.values()]

    def ours(self, bench: Bench, out: Path) -> Run:
        files: list[str | Path] = []
        for option, path in zip(self.files, self.paths(bench), strict=True):
            files += [option, path]
        return bench.job("--workers", "2", *self.words.split(), *files, "--out", out)

    def peer(self, bench: Bench, out: Path) -> Run:
        return script("gis.peer_tools", self.action, *self.paths(bench), out)


def join_case(count: int) -> Case:
    files = {"--base": ("points", count), "--overlay": ("zones", ZONES)}
    return Case("join", "overlay --op join", "join", files, "zone")


def tool_cases(count: int) -> list[Case]:
    points, cells, zones = ("points", count), ("cells", count), ("zones", ZONES)
    summarize = "summarize --sum people"
    return [
        Case("buffer of points", f"buffer --distance {BUFFER_METRES}", "buffer", {"--file": points}, "area"),
        Case("nearest", "nearest", "nearest", {"--base": points, "--overlay": ("points", count // 10)}, "distance_m"),
        Case("dissolve", "dissolve --by region --sum people", "dissolve", {"--file": cells}, "area"),
        Case("summarize of points", summarize, "summarize", {"--zones": zones, "--file": points}, "people_sum"),
        Case("summarize of polygons", summarize, "summarize", {"--zones": zones, "--file": cells}, "people_sum"),
    ]


def features(bench: Bench, kind: str, count: int) -> Path:
    """Makes the layer, unless an earlier run has."""
    path = bench.layers / f"{kind}-{count}.parquet"
    if not path.exists():
        bench.layers.mkdir(parents=True, exist_ok=True)
        script("gis.make_features", kind, str(count), path)
    return path


def contest(bench: Bench, case: Case, peer: str, at_least: float) -> Iterator[Figure]:
    with bench.scratch() as scratch:
        outs = [scratch / "ours.parquet", scratch / "peer.parquet"]
        # This run fills the compile cache.
        case.ours(bench, outs[0])
        sides = {"Taskbag": partial(case.ours, bench, outs[0]), peer: partial(case.peer, bench, outs[1])}
        own, others = bench.in_turn(dict(sides)).values()
        totals = [script("gis.peer_tools", "total", out, case.checked).json() for out in outs]
    agree = all(math.isclose(one, other, rel_tol=TOLERANCE) for one, other in zip(*totals, strict=True))
    require(agree, f"{case.label}: the rows and total {case.checked} differ: {totals}")
    yield Figure(f"{case.label}: Taskbag", seconds(own), "s")
    yield Figure(f"{case.label}: peak memory", [run.peak_mib for run in own], "MiB", at_most=512)
    yield Figure(f"{case.label}: against {peer}", ratios(seconds(others), seconds(own)), at_least=at_least)


def size(bench: Bench) -> int:
    return MILLION // 10 if bench.is_quick else MILLION


def join(bench: Bench) -> Iterator[Figure]:
    """Ten million points joined to 3,000 polygons."""
    yield from contest(bench, join_case(10 * size(bench)), "SedonaDB", at_least=1)


def speed(bench: Bench) -> Iterator[Figure]:
    """Each tool on a million features."""
    for case in tool_cases(size(bench)):
        yield from contest(bench, case, "GeoPandas", at_least=3)


def growth(bench: Bench) -> Iterator[Figure]:
    def cases(count: int) -> list[Case]:
        convert = Case("convert", "convert", "", {"--file": ("cells", count)}, "")
        return [convert, join_case(10 * count), *tool_cases(count)]

    for small, large in zip(cases(size(bench) // 10), cases(size(bench)), strict=True):
        with bench.scratch() as scratch:
            out = scratch / "out.parquet"
            small.ours(bench, out)
            sides = {"small": partial(small.ours, bench, out), "large": partial(large.ours, bench, out)}
            few, many = bench.in_turn(dict(sides)).values()
        yield Figure(f"{small.label}, ten times the input: time", ratios(seconds(many), seconds(few)), at_most=12)
