"""PostgreSQL and S3 servers of the benchmarks' own, with their default settings."""

import contextlib
import os
import secrets
import shutil
import socket
import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from unittest import mock

from measure import ROOT

# Unlike /tmp, it is never held in memory, and unlike the checkout, any user can reach it.
ON_DISK = "/var/tmp"
# PostgreSQL refuses to run as root.
SERVER_USER = "nobody" if os.geteuid() == 0 else None


@dataclass(frozen=True)
class Postgres:
    folder: Path
    url: str
    launcher: Sequence[str]

    def new_store(self) -> str:
        return f"{self.url}?schema=bench_{secrets.token_hex(8)}"

    def run(self, name: str, *words: str) -> str:
        """Runs one of PostgreSQL's programs as the server's user."""
        as_user = ["runuser", "--user", SERVER_USER, "--"] if SERVER_USER else []
        command = [*self.launcher, *as_user, program(name), *words]
        return subprocess.check_output(command, cwd=self.folder, text=True).strip()

    def control(self, *words: str) -> None:
        self.run("pg_ctl", *words, "--pgdata", "data", "--log", "log")

    def sql(self, query: str) -> str:
        return self.run("psql", "-XAt", "--command", query, self.url)


def program(name: str) -> str:
    folders = [*sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True), ROOT / ".tools/seaweedfs/bin"]
    found = shutil.which(name, path=os.pathsep.join([*map(str, folders), os.environ["PATH"]]))
    if not found:
        raise SystemExit(f"{name} is not installed: run tests/cluster/install-servers")
    return found


def free_ports(count: int) -> list[int]:
    with contextlib.ExitStack() as probes:
        return [probes.enter_context(socket.create_server(("127.0.0.1", 0))).getsockname()[1] for _ in range(count)]


@contextlib.contextmanager
def postgres(address: str = "127.0.0.1", launcher: Sequence[str] = ()) -> Iterator[Postgres]:
    """Clients sign in by SCRAM over TCP, and every commit is synced. `launcher` comes before each command."""
    (port,), password = free_ports(1), secrets.token_hex(8)
    with tempfile.TemporaryDirectory(dir=ON_DISK) as folder:
        server = Postgres(Path(folder), f"postgres://bench:{password}@{address}:{port}/postgres", launcher)
        (server.folder / "password").write_text(password)
        if SERVER_USER:
            shutil.chown(folder, SERVER_USER)
        server.run(
            "initdb",
            "data",
            "--username=bench",
            "--pwfile=password",
            "--encoding=UTF8",
            "--no-locale",
            "--auth=scram-sha-256",
            "--no-sync",
        )
        (server.folder / "data/pg_hba.conf").write_text("host all all samenet scram-sha-256\n")
        server.control("start", "--options", f"-h {address} -p {port} -k {folder}")
        try:
            yield server
        finally:
            server.control("stop", "--mode", "immediate")


@contextlib.contextmanager
def s3() -> Iterator[str]:
    """Runs SeaweedFS, and sets the AWS_* variables meanwhile. Gives the address of a bucket."""
    ports, secret = free_ports(8), secrets.token_hex(8)
    services = dict(zip(("s3", "master", "volume", "filer"), zip(ports[:4], ports[4:], strict=True), strict=True))
    endpoint = f"http://127.0.0.1:{ports[0]}"
    command = [program("weed"), "server", "-s3", "-dir=.", "-ip=127.0.0.1", "-ip.bind=127.0.0.1"]
    command += ["-master.telemetry=false", "-master.peers=none", "-master.volumeSizeLimitMB=1024", "-volume.max=64"]
    command += ["-s3.port.iceberg=0", "-s3.localSocket=s3.sock", "-filer.localSocket=filer.sock"]
    for name, (http, grpc) in services.items():
        command += [f"-{name}.port={http}", f"-{name}.port.grpc={grpc}"]
    create_bucket = ["curl", "--silent", "--fail", "--retry", "60", "--retry-delay", "1", "--retry-all-errors"]
    create_bucket += ["--aws-sigv4", "aws:amz:us-east-1:s3", "--user", f"bench:{secret}", "--request", "PUT"]
    create_bucket += ["--header", "x-amz-content-sha256: UNSIGNED-PAYLOAD", f"{endpoint}/bench"]
    variables = {name: value for name, value in os.environ.items() if not name.startswith("AWS_")}
    variables |= {"AWS_ENDPOINT_URL": endpoint, "AWS_ACCESS_KEY_ID": "bench", "AWS_SECRET_ACCESS_KEY": secret}
    with (
        tempfile.TemporaryDirectory(dir=ON_DISK) as folder,
        mock.patch.dict(os.environ, variables, clear=True),
        subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as server,
    ):
        try:
            subprocess.run(create_bucket, check=True)
            yield "s3://bench"
        finally:
            server.kill()
            for name, (_, grpc) in services.items():
                Path(f"/tmp/seaweedfs-{name}-grpc-{grpc}.sock").unlink(missing_ok=True)
