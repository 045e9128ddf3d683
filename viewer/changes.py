"""What is pushed to an open page, whichever of viewer and experiment starts or ends first."""

import asyncio
import json
from collections.abc import AsyncIterator
from contextlib import aclosing
from pathlib import Path

from ..harness.experiment.control_client import pulses
from .folder import logs_version, tables_version

RETRY_SECONDS = 1


async def changes(folder: Path) -> AsyncIterator[str]:
    """The experiment's pulses as JSON. Their `version` changes when the listing may have."""
    while True:
        async with aclosing(pulses(folder)) as experiment:
            async for pulse in experiment:
                version = str([*tables_version(folder), *pulse["live"]])
                yield json.dumps(pulse | {"connected": True, "version": version})
        # An experiment with no socket, or on another host, shows only in its files.
        version = str([*tables_version(folder), *logs_version(folder)])
        yield json.dumps({"live": {}, "waiting": 0, "connected": False, "version": version})
        await asyncio.sleep(RETRY_SECONDS)
