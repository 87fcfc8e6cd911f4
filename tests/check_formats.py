"""Hold the GeoPackage, GeoParquet and FlatGeobuf that Taskbag writes to their validators, and to GDAL and SQLite.

    check_formats.py [--features 3000] [--seed 1]

The binary is $TASKBAG, or `taskbag` on the PATH. `make test-formats` installs the validators.
"""

import argparse
import datetime
import os
import sqlite3
import subprocess
import tempfile
from contextlib import closing
from pathlib import Path

import geopandas as gpd
import geoparquet_validator
import numpy as np
import pandas as pd
import pyarrow.parquet as pq
import pyogrio
import shapely
from osgeo_utils.samples import validate_gpkg

WINDOW = (200.0, 300.0, 450.0, 500.0)


def make_layers(count: int, seed: int) -> dict[str, gpd.GeoDataFrame]:
    """The default count gives the spatial index three levels. Long text and large shapes need overflow pages."""
    random = np.random.default_rng(seed)
    points = shapely.points(random.uniform(0, 1000, (count, 3)))
    flat = shapely.force_2d(points[:90])
    mixed = [*flat[:30], *shapely.buffer(flat[30:60], 50, quad_segs=200), *shapely.buffer(flat[60:], 9).tolist(), None]
    mixed[0] = shapely.GeometryCollection([flat[0], shapely.LineString([(0, 0), (900, 950)])])

    def layer(shapes: np.ndarray | list[shapely.Geometry | None], crs: int | None) -> gpd.GeoDataFrame:
        keys = np.arange(len(shapes))
        names = [None if key % 7 == 0 else "Łódź" * (2000 if key == 1 else key % 5) for key in keys]
        fields = {"key": keys, "name": pd.Series(names, dtype="str"), "ratio": keys / 3, "open": keys % 2 == 0}
        frame = gpd.GeoDataFrame(fields, geometry=gpd.GeoSeries(shapes), crs=crs)
        return frame.assign(day=datetime.date(2024, 2, 29), tags=[["a", "b"]] * len(shapes))

    return {"points": layer(points, 2263), "mixed": layer(mixed, 3035), "one": layer(flat[:1], None)}


def convert(source: Path, out: Path) -> Path:
    taskbag = [os.environ.get("TASKBAG", "taskbag"), "run", "--store", str(out.parent / "store"), "convert"]
    subprocess.run([*taskbag, "--file", source, "--out", out], check=True, stdout=subprocess.DEVNULL)
    return out


def check_same(got: gpd.GeoDataFrame, wanted: gpd.GeoDataFrame) -> None:
    got, wanted = (side.sort_values("key", ignore_index=True) for side in (got, wanted))
    assert got.crs == wanted.crs, got.crs
    assert got.geometry.to_wkb().equals(wanted.geometry.to_wkb()), "a geometry changed"
    for column in ("key", "name", "ratio", "open"):
        values = [
            [None if pd.isna(value) else (type(value), value) for value in side[column]] for side in (got, wanted)
        ]
        assert values[0] == values[1], column
    assert (pd.to_datetime(got["day"]) == "2024-02-29").all()


def check_window(got: gpd.GeoDataFrame, wanted: gpd.GeoDataFrame) -> None:
    """A search by the index finds every feature in the window, and only those whose boxes meet it."""
    surely, perhaps = (
        set(wanted["key"][shapes.intersects(shapely.box(*WINDOW))]) for shapes in (wanted, wanted.envelope)
    )
    assert surely <= set(got["key"]) <= perhaps


def check_database(path: Path) -> None:
    validate_gpkg.check(str(path), extra_checks=True, warning_as_error=True)
    with closing(sqlite3.connect(path)) as database:
        table, index = path.stem, f"rtree_{path.stem}_geom"
        assert database.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        assert database.execute("PRAGMA foreign_key_check").fetchall() == []
        assert database.execute("SELECT rtreecheck(?)", [index]).fetchall() == [("ok",)]
        indexed = database.execute(f"SELECT id FROM {index} ORDER BY id").fetchall()
        assert indexed == database.execute(f"SELECT fid FROM {table} WHERE geom NOTNULL ORDER BY fid").fetchall()


def check_geopackage(path: Path, wanted: gpd.GeoDataFrame) -> None:
    check_database(path)
    check_same(gpd.read_file(path), wanted)
    check_window(gpd.read_file(path, bbox=WINDOW), wanted)

    # GDAL adds features and a layer, and SQLite deletes most features through the triggers.
    added = wanted.head(60).drop(columns=["day", "tags"])
    pyogrio.write_dataframe(added, path, layer=path.stem, append=True)
    pyogrio.write_dataframe(added, path, layer="second")
    check_database(path)
    with closing(sqlite3.connect(path)) as database, database:
        database.execute(f"DELETE FROM {path.stem} WHERE fid % 100 != 1")
    check_database(path)


def check_geoparquet(path: Path, wanted: gpd.GeoDataFrame) -> None:
    """The validator holds the metadata to the JSON schemas of GeoParquet and PROJJSON, and the boxes to the shapes."""
    report = geoparquet_validator.check(str(path))
    assert not geoparquet_validator.failed(report), report
    assert "bbox" in pq.read_schema(path).names
    check_same(gpd.read_parquet(path), wanted)
    check_window(gpd.read_parquet(path, bbox=WINDOW), wanted)


def check_flatgeobuf(path: Path, wanted: gpd.GeoDataFrame) -> None:
    assert wanted.empty or pyogrio.read_info(path)["capabilities"]["fast_spatial_filter"]
    check_same(gpd.read_file(path), wanted)
    check_window(gpd.read_file(path, bbox=WINDOW), wanted)


def check_mixed_gml_with_heights(scratch: str) -> None:
    line = shapely.LineString([(0, 0, 5), (1, 1, 6)])
    shapes, source = [line, shapely.MultiLineString([line])], Path(scratch, "lines.parquet")
    gpd.GeoDataFrame(geometry=shapes, crs=2263).to_parquet(source)
    got = gpd.read_file(convert(source, source.with_suffix(".gml")), download_schema="NO")
    assert got.geometry.to_wkb().tolist() == shapely.to_wkb(shapes).tolist()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--features", type=int, default=3000)
    parser.add_argument("--seed", type=int, default=1)
    args = parser.parse_args()
    layers = make_layers(args.features, args.seed)
    layers["empty"] = layers["points"].head(0)
    with tempfile.TemporaryDirectory() as scratch:
        for name, layer in layers.items():
            source = Path(scratch, f"{name}-source.parquet")
            layer.to_parquet(source)
            for extension, check in {
                "gpkg": check_geopackage,
                "parquet": check_geoparquet,
                "fgb": check_flatgeobuf,
            }.items():
                check(convert(source, Path(scratch, f"{name}.{extension}")), layer)
                print(f"{name}.{extension}: ok")
        check_mixed_gml_with_heights(scratch)


if __name__ == "__main__":
    main()
