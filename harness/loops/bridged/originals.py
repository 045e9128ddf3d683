"""Matches an agent's copies of messages with the session's, when it rewrites its conversation.

The agent's copy of a reply lacks its reasoning, which some providers insist on getting back, and
its calls of the arm's tools.
"""

from collections.abc import Iterable
from itertools import dropwhile, takewhile

from inspect_ai.model import ChatMessage, ChatMessageAssistant, ChatMessageTool
from inspect_ai.tool import ToolCall

from ...record.transcript import message_event
from ...session import Session


class Originals:
    def __init__(self, session: Session) -> None:
        self._session = session
        self._replies: dict[str | None, ChatMessageAssistant] = {}
        self._results: dict[str | None, ChatMessageTool] = {}

    def note(self, reply: ChatMessageAssistant, ids: Iterable[str]) -> None:
        """The agent gets the calls of `reply` under these ids."""
        self._replies |= dict.fromkeys(ids, reply)

    def note_result(self, id: str, result: ChatMessageTool) -> None:
        self._results[id] = result

    def follow_trimming(self, messages: list[ChatMessage]) -> None:
        """Rewrite in the session each result that the agent has rewritten in its `messages`."""
        for new in messages:
            if not isinstance(new, ChatMessageTool):
                continue
            old = self._results.get(new.tool_call_id)
            if old and (old.text, old.error) != (new.text, new.error):
                trimmed = self._results[new.tool_call_id] = _rewritten(old, new)
                own = self._session.messages
                own[:] = [trimmed if each is old else each for each in own]
                if old.error and not old.text:  # It had held the result back.
                    self._session.record(message_event(trimmed))

    def restore(self, messages: list[ChatMessage]) -> list[ChatMessage]:
        """The agent's `messages`, with each reply and its results as the session has them."""
        restored: list[ChatMessage] = []
        done: set[str | None] = set()
        for message in messages:
            calls = message.tool_calls if isinstance(message, ChatMessageAssistant) else None
            if calls and (step := self._step(calls)):
                restored += step
                done |= {call.id for call in calls}
            elif not (isinstance(message, ChatMessageTool) and message.tool_call_id in done):
                restored.append(message)
        return restored

    def _step(self, calls: list[ToolCall]) -> list[ChatMessage]:
        """The reply that made `calls`, and its results. Nothing, if the session has lost it."""
        if any(call.id not in self._replies for call in calls):
            return []
        reply = self._replies[calls[0].id]
        since = [*dropwhile(lambda each: each is not reply, self._session.messages)]
        return [*since[:1], *takewhile(lambda each: each.role == "tool", since[1:])]


def _rewritten(old: ChatMessageTool, new: ChatMessageTool) -> ChatMessageTool:
    return new.model_copy(update={"tool_call_id": old.tool_call_id, "function": old.function})
