"""What becomes of a reply that does nothing, by one measure for every loop."""

import re

from inspect_ai.model import ChatMessageAssistant

from ..models.replies import CUT_REPLY, NO_REPLY, was_cut
from ..scoring.final import FinalAnswer
from ..session import Session
from ..templates import Prompts

NUDGES = 3
"""Replies in a row that may do nothing. After one more, the model has given up."""

_MARKS_AN_ANSWER = re.compile(
    r"^[ *]*answer\**:[ *]*[^\s*]|\\boxed\{\s*[^\s}]", re.IGNORECASE | re.MULTILINE
)
_prompts = Prompts(__file__)


class Nudges:
    def __init__(self, session: Session) -> None:
        self._session = session
        self._idle = 0
        self._begun = ""
        """The text of the replies that were cut, since the last that was whole."""
        self._said = ""
        """The first plain reply since it last acted. Later unmarked ones answer our nudges."""
        self._has_had_workers = _has_workers(session)

    @property
    def exhausted(self) -> bool:
        return self._idle > NUDGES

    def after(self, reply: ChatMessageAssistant) -> str | None:
        """Take note of `reply`, and say what to answer it with, besides its tools' results."""
        calls, toolbox = reply.tool_calls or (), self._session.toolbox
        text = self._begun + reply.text.removeprefix(NO_REPLY)
        if was_cut(reply) and not calls:
            self._session.note_cut_reply()
            self._begun = text
            return CUT_REPLY
        acted = any(not toolbox.why_declined(call.function) for call in calls)
        self._idle = 0 if acted else self._idle + 1
        said = text if _MARKS_AN_ANSWER.search(text) else self._said or text
        self._said, self._begun = "" if calls else said, ""
        if self._take_as_answer() or calls or self.exhausted:
            return None
        return _prompts.render("nudge", is_final=self._session.run.is_final)

    def _take_as_answer(self) -> bool:
        """Under `final` a plain reply may be an answer, if it is one to the task's own solver.

        It may also be a report of failure, which must not end a lone agent's run while a team would
        try again. So it ends one only if it marks an answer. Any other is scored if none comes.

        A session that its arm has asked for something else may be talking of that. Its reply counts
        only when it has ignored every nudge, and never if it may be waiting for its workers.
        """
        session, answers = self._session, self._session.run.answers
        if not isinstance(answers, FinalAnswer) or session.place.wants_submit:
            return False
        session.closing_reply = self._said
        self._has_had_workers = self._has_had_workers or _has_workers(session)
        is_only_a_finding = session.intent is not None and not session.decides
        if (
            (_MARKS_AN_ANSWER.search(self._said) or (self._said and is_only_a_finding))
            and not self._has_had_workers
            and (self.exhausted or not _has_other_business(session))
        ):
            answers.take(self._said, session)
        return session.answer is not None


def _has_workers(session: Session) -> bool:
    """Whether its answer would end the run while other sessions have work to finish."""
    run = session.run
    return (
        run.is_final
        and session.decides
        and any(intent.id != session.intent for intent in run.graph.unfinished_intents())
    )


def _has_other_business(session: Session) -> bool:
    """Whether it works on a part of the task, has begun to coordinate, or is told to conclude."""
    of_task, in_turn = {tool.name for tool in session.place.tools}, set(session.toolbox.in_turn)
    is_on_a_part = session.intent is not None and (session.life.continued or not session.decides)
    return (
        is_on_a_part
        or any(session.calls[name] for name in in_turn - of_task)
        or bool(of_task - in_turn)
    )
