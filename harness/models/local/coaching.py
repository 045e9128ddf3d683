"""What a small model must be told that a large one need not, whichever arm it plays.

It all follows from the request, and a turn is coached in the same way in every later request, so
that the prompt cache still matches.
"""

import re
from collections.abc import Sequence

from inspect_ai.model import ChatMessage, ChatMessageTool, ChatMessageUser
from inspect_ai.tool import ToolInfo

METHOD = "Find things out with bash, using programs such as grep and python3, and do not guess."
WHEN_TO_SUBMIT = (
    "The task is solved when submit_answer accepts an answer. Attempts may be limited, so submit "
    "as soon as an output shows the answer, and not before."
)
WHEN_TO_ANSWER = "As soon as the outputs show the whole answer, give it with submit_answer."
FIRST_REVIEW = "Now delegate the work. Create the first intents, from origin, with create_intent."
LATER_REVIEW = (
    "If a fact gives the answer, call submit_answer. If not, plan what is missing, and call "
    "finish_reason."
)
NEXT_STEPS = {
    "create_intent": "Call finish_reason, unless other work can start now.",
    "submit_fact": "Call finish_intent when you are done.",
}

# What the system prompt tells a strong model, and a small one would read slowly and misuse.
_SIMPLER = {
    r"with [\d.]+ CPUs?, \d+ MB of memory and ": "with ",
    r"It is solved when submit_answer accepts.*": f"{METHOD} {WHEN_TO_SUBMIT}",
    r"(?<=one answer), which is graded.*": f". {METHOD} {WHEN_TO_ANSWER}",
    r"Derive what you can.*": METHOD,
}
_REVIEW_BRIEF = "Facts that you may cite"
_CONCLUSION = "Investigate no further"
_INVESTIGATING = ("bash", "read", "write", "edit")


def coached(messages: Sequence[ChatMessage], tools: Sequence[ToolInfo]) -> list[ChatMessage]:
    names = {tool.name for tool in tools}
    result: list[ChatMessage] = []
    cue = None
    for message in messages:
        if cue and message.role != "user":
            result.append(cue)
            cue = None
        if message.role == "system" and "bash" in names:
            for advice, simpler in _SIMPLER.items():
                message = _saying(message, re.sub(advice, simpler, message.text, count=1))
        elif message.role == "user" and "finish_reason" in names and _REVIEW_BRIEF in message.text:
            # Last, and in a message of its own, or the model does the task itself.
            is_first = "intents: []" in message.text
            cue = ChatMessageUser(content=FIRST_REVIEW if is_first else LATER_REVIEW)
        elif message.role == "tool" and not message.error and message.function in NEXT_STEPS:
            message = _saying(message, f"{message.text}\n{NEXT_STEPS[message.function]}")
        result.append(message)
    return [*result, cue] if cue else result


def in_turn(messages: Sequence[ChatMessage], tools: Sequence[ToolInfo]) -> list[ToolInfo]:
    """The tools that are worth calling now. A small model can't tell, if they stay listed."""
    instruction = next((m.text for m in reversed(messages) if m.role == "user"), "")
    # A reviewer is told to leave investigating to others, and would type its intents into bash.
    is_review = any(tool.name == "finish_reason" for tool in tools)
    withheld = set[str](_INVESTIGATING if is_review or _CONCLUSION in instruction else ())
    last = messages[-1]
    if isinstance(last, ChatMessageTool) and last.error and last.error.type == "permission":
        withheld.add(last.function or "")
    return [tool for tool in tools if tool.name not in withheld] or list(tools)


def _saying(message: ChatMessage, text: str) -> ChatMessage:
    return message.model_copy(update={"content": text})
