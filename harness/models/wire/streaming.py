"""Find out from a server's behaviour whether to ask it for streams."""

import ctypes
import re
from multiprocessing import RawValue
from typing import Any

from ..attempt import Attempt

# Requests that fail as streams and then succeed whole, before we stop asking for streams.
STRIKES = 3
_STREAMS_WORK = -1
_NAMES_STREAMING = re.compile(rb"\b(stream(ing|_options)?|include_usage)\b", re.IGNORECASE)


class Streaming:
    """Streams are asked for until they prove not to work. Once one has worked, they always are."""

    def __init__(self, *, allowed: bool) -> None:
        # In shared memory, so that what one run process learns holds for the others.
        self._strikes = RawValue(ctypes.c_int, 0 if allowed else STRIKES)

    def suits(self, attempt: Attempt) -> bool:
        """While it is in doubt, a failing request is tried each way in turn."""
        strikes = self._strikes.value
        return strikes == _STREAMS_WORK or (strikes < STRIKES and attempt.retries % 2 == 0)

    async def is_rejected_by(self, response: Any) -> bool:
        """Whether `response` is an error that says that streams are not to be had."""
        if self._strikes.value == _STREAMS_WORK or response.status_code not in (400, 422, 501):
            return False
        return bool(_NAMES_STREAMING.search(await response.aread()))

    def worked(self) -> None:
        self._strikes.value = _STREAMS_WORK

    def failed(self, *, for_certain: bool) -> None:
        if self._strikes.value != _STREAMS_WORK:
            self._strikes.value += STRIKES if for_certain else 1
