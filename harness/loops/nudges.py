"""When a model has given up, by one measure for every loop."""

from inspect_ai.model import ChatMessageAssistant

from ..models.replies import CUT_REPLY, was_cut
from ..session import Session
from ..templates import Prompts

NUDGES = 3
"""Replies in a row that may do nothing. After one more, the model has given up."""

_prompts = Prompts(__file__)


class Nudges:
    def __init__(self, session: Session) -> None:
        self._session = session
        self._idle = 0

    @property
    def exhausted(self) -> bool:
        return self._idle > NUDGES

    def after(self, reply: ChatMessageAssistant) -> str | None:
        """Take note of `reply`, and say what to answer it with, besides its tools' results."""
        calls, toolbox = reply.tool_calls or (), self._session.toolbox
        if was_cut(reply) and not calls:
            self._session.note_cut_reply()
            return CUT_REPLY
        acted = any(not toolbox.why_declined(call.function) for call in calls)
        self._idle = 0 if acted else self._idle + 1
        return None if calls or self.exhausted else _prompts.render("nudge")
