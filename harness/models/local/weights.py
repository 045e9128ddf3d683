"""Fetches a model by name on first use, and keeps it in the cache."""

import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock
from huggingface_hub.utils import httpx
from rich.console import Console
from rich.progress import DownloadColumn, Progress

from ...cache import cache_dir
from ...errors import Refusal
from .checkpoint import Checkpoint
from .convert import convert, converted_size

_SPARE_BYTES = 100_000_000


def cached_weights(repository: str, progress: Callable[[str], None]) -> Path:
    """The GGUF file made from `repository`. It appears whole or not at all."""
    path = cache_dir("models") / f"{repository.replace('/', '--')}.q4_0.gguf"
    if path.exists():
        return path
    progress(f"Fetching {repository} into {path.parent}")
    partial = path.with_suffix(".partial")
    with FileLock(f"{path}.lock"):
        if path.exists():  # Another process fetched it while we waited.
            return path
        try:
            _fetch(repository, partial, progress)
            return partial.replace(path)
        except (OSError, httpx.HTTPError) as error:
            raise Refusal(
                f"Could not fetch {repository}: {error}\nTry again, or give a GGUF file "
                "that you have: --model local/PATH.gguf"
            ) from error
        finally:
            partial.unlink(missing_ok=True)


def _fetch(repository: str, target: Path, progress: Callable[[str], None]) -> None:
    checkpoint = Checkpoint(repository)
    kept, free = converted_size(checkpoint), shutil.disk_usage(target.parent).free
    if free < kept + _SPARE_BYTES:
        raise Refusal(
            f"{repository} needs {_gigabytes(kept + _SPARE_BYTES)} in {target.parent}, which has "
            f"{_gigabytes(free)} free. Make room, or set CAIRN_CACHE to a folder on another disk."
        )
    progress(f"Downloading {_gigabytes(checkpoint.size)}, once; {_gigabytes(kept)} stays on disk")
    with _progress_bar(checkpoint.size, progress) as advance:
        convert(checkpoint, target, advance)


@contextmanager
def _progress_bar(total: int, say: Callable[[str], None]) -> Iterator[Callable[[int], None]]:
    """A bar on a terminal. Elsewhere, a line for each tenth."""
    console = Console(stderr=True)
    columns = (*Progress.get_default_columns(), DownloadColumn())
    with Progress(*columns, console=console, disable=not console.is_terminal) as bar:
        task = bar.add_task("Downloading", total=total)
        done = 0

        def advance(size: int) -> None:
            nonlocal done
            done += size
            bar.advance(task, size)
            if bar.disable and 10 * done // total > 10 * (done - size) // total:
                say(f"Downloaded {_gigabytes(done)} of {_gigabytes(total)}")

        yield advance


def _gigabytes(size: int) -> str:
    return f"{size / 1e9:.2f} GB"
