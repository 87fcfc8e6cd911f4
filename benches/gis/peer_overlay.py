"""Overlays two layers with a peer, file to file. The file names choose the formats.

peer_overlay.py {geopandas,sedonadb,postgis} BASE OVERLAY OUT [--op union]
peer_overlay.py area FILE
peer_overlay.py convert FILE OUT.parquet
"""

import argparse
import os
import subprocess
from typing import TYPE_CHECKING

# Each peer is imported only when used, so that none pays for the start-up of another.
if TYPE_CHECKING:
    import geopandas

os.environ.update(GML_DOWNLOAD_SCHEMA="NO", GML_DOWNLOAD_WFS_SCHEMA="NO", PROJ_NETWORK="OFF")


def read(path: str) -> "geopandas.GeoDataFrame":
    import geopandas

    if path.endswith(".parquet"):
        return geopandas.read_parquet(path)
    return geopandas.read_file(path, use_arrow=True).drop(columns="gml_id", errors="ignore")


def with_geopandas(base: str, overlay: str, out: str, op: str) -> None:
    read(base).overlay(read(overlay), how=op, keep_geom_type=True).to_file(out, use_arrow=True)


def with_sedonadb(base: str, overlay: str, out: str) -> None:
    import sedonadb

    database = sedonadb.connect()
    columns, shapes = [], []
    for number, path in enumerate((base, overlay), 1):
        table = database.read_parquet(path) if path.endswith(".parquet") else database.read_pyogrio(path)
        table.to_view(f"t{number}")
        shape = table.schema.names[table.schema.geometry_column_indices[0]]
        shapes.append(f't{number}."{shape}"')
        names = [name for name in table.schema.names if name not in (shape, "gml_id")]
        columns += [f't{number}."{name}" AS "{name}_{number}"' for name in names]
    both = ", ".join(shapes)
    select = f"SELECT {', '.join(columns)}, ST_Intersection({both}) AS geometry"
    result = database.sql(f"{select} FROM t1 JOIN t2 ON ST_Intersects({both})")
    if out.endswith(".parquet"):
        result.to_parquet(out)
    else:
        result.to_pyogrio(out)


def with_postgis(base: str, overlay: str, out: str) -> None:
    """Uses the server that the PG* variables name, and the columns that make_layers.py writes."""
    load = ["ogr2ogr", "-f", "PostgreSQL", "PG:", "-overwrite", "-lco", "GEOMETRY_NAME=shape", "-lco", "UNLOGGED=ON"]
    loads = [subprocess.Popen([*load, path, "-nln", table]) for table, path in (("t1", base), ("t2", overlay))]
    if any([process.wait() for process in loads]):
        raise SystemExit("ogr2ogr could not load the layers")
    columns = ", ".join(f"t{side}.{name} AS {name}_{side}" for side in (1, 2) for name in ("code", "name", "people"))
    query = f"""
        ANALYZE t1, t2;
        DROP TABLE IF EXISTS pieces;
        CREATE UNLOGGED TABLE pieces AS
        SELECT {columns}, ST_Intersection(t1.shape, t2.shape) AS shape
        FROM t1 JOIN t2 ON ST_Intersects(t1.shape, t2.shape)"""
    subprocess.run(["psql", "--quiet", "--set", "ON_ERROR_STOP=1", "--command", query], check=True)
    subprocess.run(["ogr2ogr", "-f", "GML", out, "PG:", "pieces"], check=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("action", choices=["geopandas", "sedonadb", "postgis", "area", "convert"])
    parser.add_argument("files", nargs="+")
    parser.add_argument("--op", default="intersection", help="for GeoPandas")
    arguments = parser.parse_args()
    match arguments.action, arguments.files:
        case "geopandas", [base, overlay, out]:
            with_geopandas(base, overlay, out, arguments.op)
        case "sedonadb", [base, overlay, out]:
            with_sedonadb(base, overlay, out)
        case "postgis", [base, overlay, out]:
            with_postgis(base, overlay, out)
        case "area", [file]:
            print(repr(float(read(file).area.sum())))
        case "convert", [file, out]:
            read(file).to_parquet(out)
        case _:
            parser.error("wrong number of files")


if __name__ == "__main__":
    main()
