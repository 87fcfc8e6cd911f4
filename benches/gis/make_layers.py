"""Write a pair of synthetic polygon layers as GML, for overlay benchmarks.

    make_layers.py {skewed,uniform} OUT_DIR [--scale 0.1] [--seed 1]

At scale 1 the feature counts and file sizes follow the two data sets that
Crayons was measured on (Agarwal 2013, section 4.5.2). GDAL writes the files,
so they are the GML that users really have. Needs geopandas.
"""

import argparse
from pathlib import Path

import geopandas as gpd
import numpy as np
import shapely

CRS = "EPSG:26917"
ORIGIN = np.array([300_000.0, 3_400_000.0])
SIDE = 400_000.0

# name: (features, mean vertices per feature, share of features packed into towns)
WORKLOADS = {
    "skewed": {"base": (4_332, 140, 0.0), "overlay": (465_940, 50, 0.8)},
    "uniform": {"base": (101_860, 80, 0.0), "overlay": (128_682, 84, 0.0)},
}


def sites(rng: np.random.Generator, count: int, in_towns: float) -> np.ndarray:
    """Cell centres in the unit square; towns make the load uneven."""
    urban = int(count * in_towns)
    towns = rng.uniform(0.15, 0.85, (12, 2))
    spread = np.geomspace(0.006, 0.04, 12)
    town = rng.integers(0, 12, urban)
    packed = towns[town] + rng.normal(size=(urban, 2)) * spread[town, None]
    return np.vstack([packed % 1.0, rng.uniform(size=(count - urban, 2))])


def roughen(cells: np.ndarray, rng: np.random.Generator, vertices: int) -> np.ndarray:
    """Bend every edge. The bend depends on the edge alone, so neighbours still meet exactly."""
    corners, owner = shapely.get_coordinates(shapely.get_exterior_ring(cells), return_index=True)
    same_ring = owner[:-1] == owner[1:]
    start, end, owner = corners[:-1][same_ring], corners[1:][same_ring], owner[:-1][same_ring]
    flipped = (start[:, 0] > end[:, 0]) | ((start[:, 0] == end[:, 0]) & (start[:, 1] > end[:, 1]))
    low = np.where(flipped[:, None], end, start)
    along = np.where(flipped[:, None], start, end) - low
    steps = round(vertices / 6)
    step = np.arange(steps)[None, :]
    t = np.where(flipped[:, None], steps - step, step) / steps
    phase = (low @ rng.uniform(0.5, 1.5, 2))[:, None]
    bend = 0.04 * (t * (1 - t) * 4) ** 2 * (np.sin(9 * t + phase) + 0.5 * np.sin(31 * t + 2 * phase))
    across = along[:, ::-1] * [-1, 1]
    points = low[:, None] + along[:, None] * t[..., None] + across[:, None] * bend[..., None]
    rings = shapely.linearrings(points.reshape(-1, 2).round(3), indices=np.repeat(owner, steps))
    rough = shapely.polygons(rings)
    return np.where(shapely.is_valid(rough), rough, cells)


def layer(rng: np.random.Generator, count: int, vertices: int, in_towns: float) -> gpd.GeoDataFrame:
    frame = shapely.box(*ORIGIN, *(ORIGIN + SIDE))
    centres = shapely.multipoints(ORIGIN + SIDE * sites(rng, count, in_towns))
    cells = shapely.get_parts(shapely.voronoi_polygons(centres, extend_to=frame))
    on_edge = ~shapely.contains(frame, cells)
    cells[on_edge] = shapely.intersection(cells[on_edge], frame)
    cells = roughen(shapely.transform(cells, lambda xy: xy.round(3)), rng, vertices)
    ids = np.arange(len(cells))
    columns = {"code": ids, "name": [f"Zone {i}" for i in ids], "people": rng.integers(0, 5000, len(ids))}
    return gpd.GeoDataFrame(columns, geometry=cells, crs=CRS)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("workload", choices=WORKLOADS)
    parser.add_argument("out_dir", type=Path)
    parser.add_argument("--scale", type=float, default=1.0, help="share of the full feature count")
    parser.add_argument("--seed", type=int, default=1)
    args = parser.parse_args()

    args.out_dir.mkdir(parents=True, exist_ok=True)
    rng = np.random.default_rng(args.seed)
    for name, (count, vertices, in_towns) in WORKLOADS[args.workload].items():
        frame = layer(rng, max(4, round(count * args.scale)), vertices, in_towns)
        path = args.out_dir / f"{name}.gml"
        frame.to_file(path, driver="GML")
        print(f"{path}: {len(frame):,} features, {path.stat().st_size / 1e6:.0f} MB")


if __name__ == "__main__":
    main()
