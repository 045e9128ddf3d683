"""Server-sent events, read and written whole."""

import json
import re
from collections.abc import Iterable
from typing import Any

Json = dict[str, Any]

DONE: Json = {"done": True}
"""The event that stands for a chat stream's closing `[DONE]`."""

_DATA = re.compile(rb"^data: ?(\S[^\r\n]*)", re.MULTILINE)
_LAST_EVENT = re.compile(rb'\ndata: ?(\[DONE\]|\{"type": ?"message_stop"\})\s*$')
_PING = rb'data: ?(\{ ?"type": ?"(ping|keep.?alive|heartbeat)"|(ping|\{\})?\r?$)'
_WORK = re.compile(rb"^(?!:|event:|id:|retry:|%b)[ \t]*\S" % _PING, re.MULTILINE)
_LONGEST_PING = 500


class Pings:
    """Tells the pieces of a body that only keep its connection alive, however they are split."""

    def __init__(self) -> None:
        self._open_line = b""

    def are_all_of(self, piece: bytes) -> bool:
        lines, _, rest = (self._open_line + piece).rpartition(b"\n")
        self._open_line = rest.lstrip()[:_LONGEST_PING]
        is_no_ping = self._open_line.startswith(b"{") or len(self._open_line) == _LONGEST_PING
        return not (is_no_ping or _WORK.search(lines))


def has_ended(body: bytearray) -> bool:
    return bool(_LAST_EVENT.search(body[-48:]))


def read_events(body: bytes) -> list[Json]:
    """The JSON of each event. Providers write each on one line."""
    done = json.dumps(DONE).encode()
    data = [done if line.startswith(b"[DONE]") else line for line in _DATA.findall(body)]
    return json.loads((b"[%b]" % b",".join(data)).decode(errors="replace"))


def joined_text(pieces: Iterable[str]) -> str:
    """A character beyond the basic plane may be split between two pieces."""
    return "".join(pieces).encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def write_events(events: Iterable[Json]) -> bytes:
    def written(event: Json) -> str:
        name = f"event: {event['type']}\n" if "type" in event else ""
        return f"{name}data: {json.dumps(event)}\n\n"

    return "".join(map(written, events)).encode()
