"""How a session's words reach the graph, for the arms' own tools."""

from inspect_ai.tool import ToolDef, ToolError

from ...graph.tools import MAX_TEXT_LENGTH
from ...harness.session import current_session
from .graph_tools import refusals_told


def checked(text: str) -> str:
    """Within a tool: `text`, if the graph can hold it."""
    if not 0 < len(text.strip()) <= MAX_TEXT_LENGTH:
        raise ToolError(f"Write 1 to {MAX_TEXT_LENGTH:,} characters. Put more in a file.")
    return text.strip()


def finish_with(result: str) -> str:
    """Within a tool: end the session, and its intent, with the fact `result`."""
    session = current_session()
    assert session.intent
    with refusals_told():
        session.run.graph.conclude(session.intent, checked(result), session.id)
    session.finish()
    return "Recorded."


async def report(result: str) -> str:
    """End your part with its result and evidence."""
    return finish_with(result)


REPORT = ToolDef(report)
