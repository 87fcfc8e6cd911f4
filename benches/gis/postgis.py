"""A PostGIS server of the benchmark's own, reachable only through a socket in its folder."""

import contextlib
import os
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path
from unittest import mock

# Durability is off and the planner is pushed towards parallel plans, both in the peer's favour.
SETTINGS = {
    "listen_addresses": "''",
    "fsync": "off",
    "shared_buffers": "2GB",
    "work_mem": "256MB",
    "maintenance_work_mem": "1GB",
    "min_parallel_table_scan_size": "0",
    "parallel_setup_cost": "0",
    "parallel_tuple_cost": "0",
}


def programs() -> Path:
    found = sorted(Path("/usr/lib/postgresql").glob("*/bin/pg_ctl")) or [Path(shutil.which("pg_ctl") or "")]
    if not found[-1].is_file() or not shutil.which("ogr2ogr"):
        raise SystemExit("install PostgreSQL, PostGIS and GDAL's ogr2ogr, or leave postgis out of --peers")
    return found[-1].parent


@contextlib.contextmanager
def server() -> Iterator[None]:
    """Sets the PG* variables while it runs."""
    with tempfile.TemporaryDirectory() as folder:
        # PostgreSQL refuses to run as root.
        user = "postgres" if os.geteuid() == 0 else None
        if user:
            shutil.chown(folder, user)

        def control(*words: str) -> None:
            command = [str(programs() / "pg_ctl"), *words, "--silent", "--pgdata", f"{folder}/data"]
            subprocess.run(command, check=True, user=user, cwd=folder)

        control("init", "-o", "--username=bench --auth=trust --encoding=UTF8 --no-locale")
        options = " ".join(f"-c {name}={value}" for name, value in SETTINGS.items())
        control("start", "--log", f"{folder}/log", "-o", f"-k {folder} {options}")
        try:
            with mock.patch.dict(os.environ, PGHOST=folder, PGUSER="bench", PGDATABASE="postgres"):
                subprocess.run(["psql", "--quiet", "--command", "CREATE EXTENSION postgis"], check=True)
                yield
        finally:
            control("stop", "--mode", "immediate")
