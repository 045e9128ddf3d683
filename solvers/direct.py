"""Direct, the baseline."""

from ..harness.arm import arm
from ..harness.run import Run
from .notices import Notices


@arm
async def direct(run: Run) -> str:
    """One session works on the whole task, with no budget but the run's."""
    Notices(run)  # A person may give it hints.
    async with run.session("direct") as session:
        await session.work()
    return "session_failed" if session.ending == "failed" else "gave_up"
