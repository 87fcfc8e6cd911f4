"""Writes a synthetic layer as GeoParquet, for the benchmarks of the GIS tools.

make_features.py {points,cells,zones} COUNT OUT.parquet [--seed 1]

The points are in no spatial order, and half of them lie in towns. Cells and zones cover their square without gaps.
"""

import argparse
from pathlib import Path

import geopandas as gpd
import numpy as np
import shapely

from gis.make_layers import CRS, ORIGIN, SIDE, layer, sites

CELL_VERTICES = 12
ZONE_VERTICES = 140
# Cells are grouped into this many regions along each side of the square.
REGIONS = 10


def points(rng: np.random.Generator, count: int) -> gpd.GeoDataFrame:
    places = ORIGIN + SIDE * rng.permutation(sites(rng, count, 0.5))
    columns = {"key": np.arange(count), "people": rng.integers(0, 5000, count)}
    return gpd.GeoDataFrame(columns, geometry=shapely.points(places), crs=CRS)


def cells(rng: np.random.Generator, count: int, vertices: int) -> gpd.GeoDataFrame:
    frame = layer(rng, count, vertices, 0.0)
    column, row = ((shapely.get_coordinates(frame.centroid) - ORIGIN) * REGIONS // SIDE).astype(int).T
    return frame.assign(region=row * REGIONS + column)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("kind", choices=["points", "cells", "zones"])
    parser.add_argument("count", type=int)
    parser.add_argument("out", type=Path)
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    # The count is part of the seed, so that a small layer is not the start of a large one.
    rng = np.random.default_rng([arguments.seed, arguments.count])
    match arguments.kind:
        case "points":
            frame = points(rng, arguments.count)
        case "cells":
            frame = cells(rng, arguments.count, CELL_VERTICES)
        case _:
            frame = cells(rng, arguments.count, ZONE_VERTICES)[["code", "geometry"]].rename(columns={"code": "zone"})
    unfinished = arguments.out.with_suffix(".part")
    frame.to_parquet(unfinished)
    unfinished.rename(arguments.out)


if __name__ == "__main__":
    main()
