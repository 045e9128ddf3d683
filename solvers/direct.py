"""Direct, the baseline."""

from ..harness.arm import arm, roles
from ..harness.run import Run
from .notices import Notices


@arm
@roles("direct")
async def direct(run: Run, *, single_session: bool = False) -> str:
    """One session at a time works on the whole task, with no budget but the run's.

    Args:
        run: The run.
        single_session: End with the first session, as the paper's Direct does. A team then has
            more lives than its baseline, and can solve more by luck alone.
    """
    notices = Notices(run)  # A person may give it hints.
    while True:
        async with run.session("direct") as session:
            notices.catch_up(session)
            await session.work()
        if single_session:
            return "session_failed" if session.ending == "failed" else "gave_up"
