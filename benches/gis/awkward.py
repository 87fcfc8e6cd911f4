"""Layers on which a careless overlay costs the square or the cube of their size."""

import json
import math
import random
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from gis import overlay
from measure import Bench, Figure, Run, processor_seconds, ratios

Ring = list[tuple[float, float]]
Job = tuple[list[Ring], list[Ring], list[str]]

DIFFERENCE = ["--op", "difference"]


def stack(count: int) -> list[Ring]:
    """Discs on nearly one spot, like the buffers of one address."""
    rng = random.Random(1)

    def disc() -> Ring:
        x, y, start = rng.random(), rng.random(), rng.random()
        angles = (start + corner * math.tau / 16 for corner in range(16))
        return [(x + 50 * math.cos(angle), y + 50 * math.sin(angle)) for angle in angles]

    return [disc() for _ in range(count)]


def strips(count: int, shift: float) -> list[Ring]:
    """They lie side by side on a diagonal, so that all their boxes meet."""
    lefts = (shift + number for number in range(count))
    return [[(x, 0), (x + 0.4, 0), (x + 1e5 + 0.4, 1e5), (x + 1e5, 1e5)] for x in lefts]


def box(right: float) -> list[Ring]:
    return [[(-100, -100), (right, -100), (right, 100), (-100, 100)]]


def write(path: Path, rings: list[Ring]) -> Path:
    shapes = ({"type": "Polygon", "coordinates": [[*ring, ring[0]]]} for ring in rings)
    features = [{"type": "Feature", "properties": {}, "geometry": shape} for shape in shapes]
    path.write_text(json.dumps({"type": "FeatureCollection", "features": features}))
    return path


def run(bench: Bench, scratch: Path, job: Job) -> Run:
    base, other, options = job
    files = [write(scratch / "base.geojson", base), write(scratch / "overlay.geojson", other)]
    systems = ["--base-crs", "EPSG:3857", "--overlay-crs", "EPSG:3857"]
    return overlay.ours(bench, files, scratch / "out.gml", *systems, *options)


def growth(bench: Bench) -> Iterator[Figure]:
    overlay.warm_up(bench)
    with bench.scratch() as scratch:
        table = ["--area-csv", str(scratch / "areas.csv")]
        cases: dict[tuple[str, int], list[Job]] = {
            ("a box less a stack, of 2,000 against 200", 20): [(box(100), stack(n), DIFFERENCE) for n in (200, 2000)],
            ("strips less strips, 200 against 50", 16): [(strips(n, 0), strips(n, 0.2), DIFFERENCE) for n in (50, 200)],
            ("a stack, with --area-csv against without", 5): [(stack(1000), box(30), more) for more in ([], table)],
        }
        for (name, limit), (light, heavy) in cases.items():
            sides = {"light": partial(run, bench, scratch, light), "heavy": partial(run, bench, scratch, heavy)}
            low, high = map(processor_seconds, bench.in_turn(dict(sides)).values())
            yield Figure(f"{name}: processor time", ratios(high, low), at_most=limit)
