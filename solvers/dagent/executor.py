"""A node's session. It sees its parents' compact results, and can recall more."""

from typing import Literal

from inspect_ai.tool import ToolDef, ToolError

from ...graph.records import Intent
from ...harness.record.events import Message, read_events
from ...harness.session import current_session
from ...harness.templates import Prompts
from ..team import Job, Team
from ..team.matching import best_matches
from ..team.reporting import finish_with

PASSAGE_CHARACTERS = 1500
PASSAGES = 5

_prompts = Prompts(__file__)


async def execute(team: Team, intent: Intent, is_answer: bool) -> None:
    job = Job(instructions=_prompts.render("executor"), tools=_TOOLS, decides=is_answer)
    await team.carry_out(intent, job)


async def recall(fact_id: str, query: str) -> str:
    """Search the full transcript behind one of the results that you were given.

    Args:
        fact_id: That result's id.
        query: Key words.
    """
    session = current_session()
    graph = session.run.graph
    assert session.intent
    given = [graph.fact(id) for id in graph.intent(session.intent).sources]
    parents = {fact.id: fact.intent for fact in given if fact.intent}
    if fact_id not in parents:
        raise ToolError(f"The results that you were given: {', '.join(parents) or 'none'}.")
    texts = map(_said, read_events(session.run.store, Message, intent=parents[fact_id]))
    passages = [
        text[start : start + PASSAGE_CHARACTERS]
        for text in texts
        for start in range(0, len(text), PASSAGE_CHARACTERS)
    ]
    return "\n---\n".join(best_matches(query, passages, PASSAGES)) or "Nothing matches."


async def hand_in(
    answer: str,
    explanation: str,
    key_steps: str,
    confidence: Literal["high", "medium", "low"],
    uncertainties: str,
) -> str:
    """End your part with a compact result.

    Args:
        answer: What you found, or that you found nothing.
        explanation: Why it is right.
        key_steps: The commands and files that matter.
        confidence: In the answer.
        uncertainties: What is still in doubt.
    """
    fields = {
        "Answer": answer,
        "Explanation": explanation,
        "Key steps": key_steps,
        "Confidence": confidence,
        "Uncertainties": uncertainties,
    }
    return finish_with("\n".join(f"{name}: {text}" for name, text in fields.items() if text))


def _said(message: Message) -> str:
    """What the node itself did or saw, and not what it was told."""
    if message.speaker not in ("assistant", "tool"):
        return ""
    arguments = [str(v) for call in message.tool_calls for v in call["arguments"].values()]
    return "\n".join(filter(None, [message.text, message.error, *arguments]))


_TOOLS = (ToolDef(recall), ToolDef(hand_in))
