"""Passes a person's hints to sessions that don't read the graph."""

from ..graph.records import Change, Hint
from ..harness.run import Run
from ..harness.session import Session
from ..harness.templates import Prompts

_prompts = Prompts(__file__)


class Notices:
    """What every session of a run should hear, whether it is working now or starts later."""

    def __init__(self, run: Run) -> None:
        self._run = run
        self._texts = [_worded(hint) for hint in run.graph.hints()]
        run.heeds.add("hint")
        run.graph.subscribe(self._on_change)

    def post(self, text: str) -> None:
        self._texts.append(text)
        for session in self._run.working.values():
            session.tell(text)

    def catch_up(self, session: Session) -> None:
        """Tell a session that is starting whatever its conversation lacks."""
        for text in self._texts:
            if all(message.text != text for message in session.messages):
                session.tell(text)

    def _on_change(self, change: Change) -> None:
        if change.kind == "hint":
            self.post(_worded(next(h for h in self._run.graph.hints() if h.id == change.id)))


def _worded(hint: Hint) -> str:
    return _prompts.render("hint", hint=hint)
