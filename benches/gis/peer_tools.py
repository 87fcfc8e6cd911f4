"""Does the work of one GIS tool with a peer, from GeoParquet to GeoParquet, on the layers of make_features.py.

peer_tools.py join POINTS ZONES OUT                 with SedonaDB; the others with GeoPandas
peer_tools.py buffer POINTS OUT
peer_tools.py nearest POINTS OTHERS OUT
peer_tools.py dissolve CELLS OUT
peer_tools.py summarize ZONES FEATURES OUT
peer_tools.py total FILE COLUMN                     the rows, and the sum of a column or of `area`

GeoPandas measures in the plane, which is less work than measuring on the ground.
"""

import argparse

BUFFER_METRES = 100

# Each peer is imported only when used, so that none pays for the start-up of another.


def join(points: str, zones: str, out: str) -> None:
    import sedonadb

    database = sedonadb.connect()
    database.read_parquet(points).to_view("p")
    database.read_parquet(zones).to_view("z")
    database.sql("SELECT p.*, z.zone FROM p JOIN z ON ST_Intersects(p.geometry, z.geometry)").to_parquet(out)


def buffer(points: str, out: str) -> None:
    from geopandas import read_parquet

    layer = read_parquet(points)
    layer.set_geometry(layer.buffer(BUFFER_METRES)).to_parquet(out)


def nearest(points: str, others: str, out: str) -> None:
    from geopandas import read_parquet

    read_parquet(points).sjoin_nearest(read_parquet(others), distance_col="distance_m").to_parquet(out)


def dissolve(cells: str, out: str) -> None:
    from geopandas import read_parquet

    read_parquet(cells).dissolve("region", aggfunc={"people": "sum"}).to_parquet(out)


def summarize(zones: str, features: str, out: str) -> None:
    from geopandas import read_parquet

    areas, layer = read_parquet(zones), read_parquet(features)
    if layer.geom_type.iloc[0] == "Point":
        pieces = layer.sjoin(areas)
    else:
        pieces = layer.assign(whole=layer.area).overlay(areas, keep_geom_type=True)
        pieces["people"] = pieces["people"] * pieces.area / pieces["whole"]
    sums = pieces.groupby("zone")["people"].agg(count="size", people_sum="sum")
    areas.join(sums, on="zone").fillna({"count": 0, "people_sum": 0}).to_parquet(out)


def total(file: str, column: str) -> None:
    import pyarrow.parquet
    import shapely

    rows, amount = 0, 0.0
    for batch in pyarrow.parquet.ParquetFile(file).iter_batches(columns=["geometry" if column == "area" else column]):
        values = batch.column(0).to_numpy(zero_copy_only=False)
        rows += len(values)
        amount += float((shapely.area(shapely.from_wkb(values)) if column == "area" else values).sum())
    print([rows, amount])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("action")
    parser.add_argument("words", nargs="+")
    arguments = parser.parse_args()
    match arguments.action, arguments.words:
        case "join", [points, zones, out]:
            join(points, zones, out)
        case "buffer", [points, out]:
            buffer(points, out)
        case "nearest", [points, others, out]:
            nearest(points, others, out)
        case "dissolve", [cells, out]:
            dissolve(cells, out)
        case "summarize", [zones, features, out]:
            summarize(zones, features, out)
        case "total", [file, column]:
            total(file, column)
        case _:
            parser.error("wrong action or number of files")


if __name__ == "__main__":
    main()
