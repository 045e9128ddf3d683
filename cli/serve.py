"""`cairn serve`: a graph file over the Cairn HTTP protocol and MCP."""

import argparse
import os
import sys
from pathlib import Path

from .terminal import plain


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--db", type=Path, required=True, metavar="FILE", help="the graph file; made if missing"
    )
    parser.add_argument(
        "--port", type=int, default=8000, metavar="N", help="default 8000; 0 picks a free one"
    )
    parser.add_argument(
        "--token",
        default=os.environ.get("CAIRN_TOKEN") or None,
        metavar="T",
        help="what clients must present; default $CAIRN_TOKEN, or else a random one",
    )


def main(args: argparse.Namespace) -> int:
    from ..graph.store import Store
    from ..service.app import graph_service
    from ..service.mcp_agents import Agents
    from ..service.serving import Listener

    listener = Listener(args.port, args.token)
    notice = f"Serving {plain(args.db)} at that base URL, which holds the token. Ctrl-C stops."
    with Store(args.db.expanduser()) as store:
        listener.serve(
            graph_service(store),
            on_ready=lambda _: print(notice, file=sys.stderr),
            delegated=Agents.PATHS,
        )
    return 0
