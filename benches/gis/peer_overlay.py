"""Overlays two layers with a peer, file to file. The file names choose the formats.

peer_overlay.py {geopandas,sedonadb,postgis} BASE OVERLAY OUT [--op union]
peer_overlay.py convert FILE OUT.parquet
"""

import argparse
import os
import subprocess
from concurrent.futures import ThreadPoolExecutor
from typing import TYPE_CHECKING

# Each peer is imported only when used, so that none pays for the start-up of another.
if TYPE_CHECKING:
    import geopandas

os.environ.update(GML_DOWNLOAD_SCHEMA="NO", GML_DOWNLOAD_WFS_SCHEMA="NO", PROJ_NETWORK="OFF")

CORES = os.cpu_count() or 1
# Features differ in cost, so there are several batches and row groups for each core.
PARTS_PER_CORE = 8
# The default of SedonaDB, which gives each batch of rows to one core.
MAX_BATCH_ROWS = 8192


def read(path: str) -> "geopandas.GeoDataFrame":
    import geopandas

    if path.endswith(".parquet"):
        return geopandas.read_parquet(path)
    return geopandas.read_file(path, use_arrow=True).drop(columns="gml_id", errors="ignore")


def with_geopandas(base: str, overlay: str, out: str, op: str) -> None:
    """GEOS runs outside Python's lock, so threads can share an intersection. A union needs both layers whole."""
    import pandas

    with ThreadPoolExecutor(CORES) as pool:
        first, second = pool.map(read, (base, overlay))
        size = len(first) // CORES + 1 if op == "intersection" else len(first)
        parts = [first.iloc[start : start + size] for start in range(0, len(first), size)]
        pieces = pool.map(lambda part: part.overlay(second, how=op, keep_geom_type=True), parts)
        result = pandas.concat(pieces, ignore_index=True)
    if out.endswith(".parquet"):
        result.to_parquet(out)
    else:
        result.to_file(out, use_arrow=True)


def with_sedonadb(base: str, overlay: str, out: str) -> None:
    import sedonadb

    database = sedonadb.connect()
    if base.endswith(".parquet"):
        rows = min(database.read_parquet(path).count() for path in (base, overlay))
        batch_rows = min(rows // (CORES * PARTS_PER_CORE) + 1, MAX_BATCH_ROWS)
        database.sql(f"SET datafusion.execution.batch_size = {batch_rows}").execute()
        database.sql("SET datafusion.optimizer.repartition_file_min_size = 0").execute()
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
    parser.add_argument("action", choices=["geopandas", "sedonadb", "postgis", "convert"])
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
        case "convert", [file, out]:
            layer = read(file)
            layer.to_parquet(out, row_group_size=len(layer) // (CORES * PARTS_PER_CORE) + 1)
        case _:
            parser.error("wrong number of files")


if __name__ == "__main__":
    main()
