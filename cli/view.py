"""`cairn view`: watch, steer or replay an experiment in the browser."""

import argparse
import os
import sys
import tempfile
import threading
import webbrowser
from pathlib import Path

from ..harness.errors import Refusal
from .terminal import plain


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("folder", type=Path, metavar="DIR", help="an experiment folder, running or finished")
    add("--port", type=int, default=0, metavar="N", help="default: any free one")
    add(
        "--token",
        default=os.environ.get("CAIRN_TOKEN") or None,
        metavar="T",
        help="what the URL must hold; default $CAIRN_TOKEN, or else a random one",
    )
    add("--wait", action="store_true", help="accept a folder that holds no experiment yet")
    add("--no-browser", action="store_true", help="only print the URL")


def main(args: argparse.Namespace) -> int:
    folder = args.folder.expanduser()
    _check(folder, args.wait)

    from ..analysis.traces import dag
    from ..service.serving import Listener
    from ..viewer.app import live_page

    listener, page = Listener(args.port, args.token), live_page(folder.resolve())
    with tempfile.TemporaryDirectory() as private:

        def on_ready(url: str) -> None:
            os.nice(10)  # The runs on this host are on the clock, and we are not.
            notice = f"Showing {plain(folder)} at that URL, which holds the token. Ctrl-C stops."
            print(notice, file=sys.stderr)
            if problem := dag.diagnose():
                print(plain(problem), file=sys.stderr)
            if not args.no_browser and _has_desktop():
                _open_browser(url, Path(private, "cairn.html"))

        listener.serve(page, on_ready=on_ready)
    return 0


def _check(folder: Path, wait: bool) -> None:
    if folder.is_file():
        raise Refusal(f"{folder} is a file. Name the experiment's folder.")
    if wait or (folder / "runs.csv").exists() or (folder / "graphs").is_dir():
        return
    inside = sorted(str(table.parent) for table in folder.glob("*/runs.csv"))
    raise Refusal(
        f"There is no experiment in {folder}. "
        + (f"Try {' or '.join(inside[:5])}." if inside else "If it is yet to start, add --wait.")
    )


def _has_desktop() -> bool:
    """Without one, a text browser would take over the terminal."""
    return sys.platform == "darwin" or bool({"DISPLAY", "WAYLAND_DISPLAY"} & os.environ.keys())


def _open_browser(url: str, redirect: Path) -> None:
    """By way of a private file, since every user can read a command line, token and all."""
    redirect.write_text(f'<meta http-equiv="refresh" content="0;url={url}/">', encoding="utf-8")
    threading.Thread(target=webbrowser.open, args=[redirect.as_uri()], daemon=True).start()
