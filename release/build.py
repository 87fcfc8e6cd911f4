"""Builds the wheel and the archive for this system, into dist/. It needs the packages in requirements.txt."""

import os
import platform
import shutil
import subprocess
import sys
import sysconfig
import tempfile
from dataclasses import dataclass, field
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
DIST = ROOT / "dist"
TARGET_DIR = ROOT / os.environ.get("CARGO_TARGET_DIR", "target")
# That of RHEL 8 and Debian 10. Zig links against it on any Linux.
GLIBC = "2.28"
MACOS = "11.0"
# Their machine code is built in, so that a first run compiles nothing. Each adds about 20 MB.
PRECOMPILED = ["overlay"]
BESIDE_PROGRAM = ["LICENSE", "README.md", "CHANGELOG.md", "docs", "deploy", "samples"]


@dataclass(frozen=True)
class System:
    build_command: list[str]
    wheel_platform: str
    program: str = "taskbag"
    archive_format: str = "gztar"
    variables: dict[str, str] = field(default_factory=dict)


def this_system(target: str) -> System:
    cargo = ["cargo", "build", "--target", target]
    match platform.system():
        case "Linux":
            tools = {"PATH": os.pathsep.join([sysconfig.get_path("scripts"), os.environ["PATH"]])}
            tag = f"manylinux_{GLIBC}_{platform.machine()}"
            return System(["cargo-zigbuild", "zigbuild", "--target", f"{target}.{GLIBC}"], tag, variables=tools)
        case "Darwin":
            return System(cargo, f"macosx_{MACOS}_{platform.machine()}", variables={"MACOSX_DEPLOYMENT_TARGET": MACOS})
        case "Windows":
            return System(cargo, sysconfig.get_platform(), program="taskbag.exe", archive_format="zip")
        case other:
            sys.exit(f"Taskbag builds on Linux, macOS and Windows, and this is {other}")


def run(*command: str | Path, **variables: str) -> str:
    return subprocess.check_output(command, cwd=ROOT, env=os.environ | variables, text=True).strip()


def build_program(system: System, target: str) -> Path:
    """The first build compiles the plugins that the second one carries."""
    program, precompiled = TARGET_DIR / target / "release" / system.program, TARGET_DIR / target / "precompiled"
    build = [*system.build_command, "--release", "--locked", "--package", "taskbag"]
    run(*build, **system.variables)
    run(program, "plugin", "precompile", "--out", precompiled, *PRECOMPILED)
    run(*build, **system.variables, TASKBAG_PRECOMPILED=str(precompiled))
    return program


def write_archive(system: System, program: Path, name: str) -> None:
    with tempfile.TemporaryDirectory() as staging:
        folder = Path(staging, name)
        folder.mkdir()
        for source in [program, *(ROOT / path for path in BESIDE_PROGRAM)]:
            if source.is_dir():
                shutil.copytree(source, folder / source.name)
            else:
                shutil.copy(source, folder)
        shutil.make_archive(str(DIST / name), system.archive_format, staging, name)


def write_wheel(system: System, program: Path) -> None:
    pip = [sys.executable, "-m", "pip", "wheel", "--quiet", "--no-deps", "--wheel-dir", str(DIST), "./sdk/python"]
    tag = system.wheel_platform.replace(".", "_").replace("-", "_")
    run(*pip, TASKBAG_WHEEL_PROGRAM=str(program), TASKBAG_WHEEL_PLATFORM=tag)


def main() -> None:
    target = run("rustc", "--print", "host-tuple")
    system = this_system(target)
    program = build_program(system, target)
    write_archive(system, program, f"taskbag-{run(program, '--version').split()[-1]}-{target}")
    write_wheel(system, program)
    print(*sorted(DIST.iterdir()), sep="\n")


if __name__ == "__main__":
    main()
