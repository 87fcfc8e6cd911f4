"""Checks that overlays have the same pieces. The exit status is 1 if they differ.

compare.py KEY FILE FILE...

KEY is a column that identifies the features of both layers. The piece of each pair must have the same area and
the same centre in every file. A piece that a file lacks counts as having no area, since some peers keep lines.
"""

import sys
from typing import Any

import pandas
import shapely

from gis.peer_overlay import read

TOLERANCE = 1e-9


def pieces(path: str, key: str) -> Any:
    frame = read(path)
    shapes, parents = frame.geometry.to_numpy(), [f"{key}_1", f"{key}_2"]
    # A column of integers is read as floats if it has gaps.
    keys = frame[parents].astype({name: float for name in parents if frame[name].dtype.kind in "iu"})
    table, centres = keys.astype(object).fillna("").astype(str), shapely.centroid(shapes)
    table["area"], table["length"] = shapely.area(shapes), shapely.length(shapes)
    table["x"], table["y"] = shapely.get_x(centres) * table["area"], shapely.get_y(centres) * table["area"]
    table["reach"] = abs(shapely.bounds(shapes)).max(axis=1)
    table = table[table["area"] > 0].set_index(parents)
    if table.index.has_duplicates:
        raise SystemExit(f"{path} has two rows for one pair of features")
    return table


def differing(one: Any, other: Any) -> Any:
    """The pairs whose pieces differ by more than rounding their outlines could explain."""
    one, other = one.align(other, fill_value=0)
    largest = pandas.concat([one, other]).groupby(level=[0, 1]).max().reindex(one.index)
    slack = TOLERANCE * largest["area"] + 1e-14 * largest["reach"] * largest["length"]
    gap = (one - other).abs()
    return one.index[(gap["area"] > slack) | (gap[["x", "y"]].max(axis=1) > slack * largest["reach"])]


def main(key: str, first: str, *others: str) -> None:
    expected = pieces(first, key)
    for path in others:
        if len(pairs := differing(expected, pieces(path, key))):
            raise SystemExit(f"wrong answer: {len(pairs)} pieces differ between {first} and {path}, such as {pairs[0]}")


if __name__ == "__main__":
    main(*sys.argv[1:])
