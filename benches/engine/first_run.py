"""The first run on a machine."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

from gis.overlay import contest, peer, samples
from measure import Bench, Command, Figure, Run, ratios, seconds, timed


def on_empty_cache(bench: Bench, out: Path) -> Run:
    base, overlay = samples()
    job: Command = ["overlay", "--base", base, "--overlay", overlay, "--out", out]
    with bench.scratch() as scratch:
        run: Command = [bench.taskbag, "run", "--store", scratch / "store", "--workers", "2", *job]
        return timed(run, {"TASKBAG_CACHE": str(scratch / "cache")})


def sample(bench: Bench) -> Iterator[Figure]:
    """Only a build that carries the overlay precompiled meets the target."""
    sides = {"Taskbag": partial(on_empty_cache, bench), "GeoPandas": partial(peer, "geopandas", samples())}
    runs = contest(bench, dict(sides), "name")
    own, theirs = seconds(runs["Taskbag"]), seconds(runs["GeoPandas"])
    yield Figure("the sample on a cold cache: Taskbag", own, "s")
    yield Figure("the sample on a cold cache: against GeoPandas", ratios(theirs, own), at_least=1)
