"""What a bubblewrap sandbox sees of the host: its programs and a Python, and nothing of ours."""

import hashlib
import site
import sys
from collections.abc import Iterable
from pathlib import Path

from ...cache import cache_dir
from ..installer import Progress, install

PYTHON_ENVIRONMENT = "/opt/python"

# Not /usr/local or /usr/src, where people install their own things.
_PROGRAMS = ["bin", "sbin", "lib", "lib32", "lib64", "libexec", "include", "share"]
_SETTINGS = ["alternatives", "ld.so.cache", "os-release", "protocols", "services"]


async def python_environment(packages: tuple[str, ...], progress: Progress) -> Path:
    """A cached virtual environment on the harness's interpreter, with `packages` and no others."""
    from filelock import AsyncFileLock
    from uv import find_uv_bin

    key = hashlib.sha256(repr((_interpreter(), sys.version, sorted(packages))).encode())
    folder = cache_dir("python") / key.hexdigest()[:16]
    finished = folder / "finished"
    if finished.exists():
        return folder
    async with AsyncFileLock(f"{folder}.lock"):
        if not finished.exists():
            uv = find_uv_bin()
            create = [uv, "venv", "--quiet", "--no-project", "--relocatable"]
            create += ["--allow-existing", "--python", str(_interpreter()), str(folder)]
            await install(create, progress, "Could not make the sandbox's Python environment.")
            if packages:
                names = ", ".join(packages)
                progress(f"Installing {names} for the sandbox")
                add = [uv, "pip", "install", "--python", str(folder), "--compile-bytecode"]
                add += ["--link-mode=copy", "--", *packages]
                await install(add, progress, f"Could not install {names} for the sandbox.")
            finished.touch()
    return folder


def mounts(python: Path, host_files: dict[str, Path]) -> list[str]:
    """bwrap's arguments for the read-only part of the file system."""
    base = Path(sys.base_prefix).resolve()
    shown = [Path(top, name) for top in ("/usr", "/") for name in _PROGRAMS]
    shown += [Path("/etc", name) for name in _SETTINGS]
    # The interpreter may live anywhere, even in the home folder, so only its own parts are shown.
    for part in (_interpreter(), base / "lib", base / sys.platlibdir):
        if not _within(part, shown):
            shown.append(part)

    arguments, ours = [], {PYTHON_ENVIRONMENT: python} | host_files
    # Left to itself, bwrap makes the parents of a mount private to root.
    for parent in sorted({p for path in [*shown, *map(Path, ours)] for p in path.parents}):
        arguments += ["--dir", str(parent)]
    for path in shown:
        if path.is_symlink() and path.parent == Path("/"):
            arguments += ["--symlink", str(path.readlink()), str(path)]
        elif path.exists():
            arguments += ["--ro-bind", str(path), str(path)]
    for path in sorted(_private_folders(), reverse=True):
        if path.is_dir() and _within(path.parent, shown):
            arguments += ["--tmpfs", str(path), "--remount-ro", str(path)]
    for inside, path in ours.items():
        arguments += ["--ro-bind", str(path), inside]
    return arguments


def _private_folders() -> set[Path]:
    """Where the harness's packages, answers, keys and results may be."""
    packages = site.getsitepackages([sys.prefix, sys.base_prefix])
    source = Path(__file__).parents[3]
    folders = [*packages, sys.prefix, source, cache_dir(""), Path.home(), Path.cwd()]
    return {Path(folder).resolve() for folder in folders} - {Path(sys.base_prefix).resolve()}


def _interpreter() -> Path:
    version = f"{sys.version_info.major}.{sys.version_info.minor}{sys.abiflags}"
    return Path(sys.base_prefix, "bin", f"python{version}").resolve()


def _within(path: Path, folders: Iterable[Path]) -> bool:
    return any(path.is_relative_to(folder) for folder in folders)
