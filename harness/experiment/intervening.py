"""Carries out what a person does to a live run. Whatever takes effect marks it as assisted."""

from ..errors import Refusal
from ..record.events import Intervened, write_event
from ..run import Run
from .interventions import (
    AddHint,
    AddIntent,
    AskForReview,
    DropIntent,
    Intervention,
    SetPriority,
    Stop,
)

PERSON = "person"
"""The creator of the hints and intents that come this way."""


def intervene(run: Run, intervention: Intervention) -> None:
    """Act on `run` and record that, or raise `Refusal` or `GraphError` and do neither."""
    if intervention.action not in run.heeds:
        raise Refusal(
            f"This arm would not act on `{intervention.action}`. "
            f"It takes: {', '.join(sorted(run.heeds))}."
        )
    with run.store.transaction():
        arguments = intervention.model_dump(mode="json", exclude={"action"})
        arguments |= _change_graph(run, intervention)
        write_event(run.store, Intervened(action=intervention.action, arguments=arguments))
    if isinstance(intervention, Stop):
        run.end("stopped")


def _change_graph(run: Run, intervention: Intervention) -> dict[str, str]:
    """Returns the id of what it added, if anything."""
    match intervention:
        case AddHint(content=content):
            return {"hint": run.graph.add_hint(content, PERSON).id}
        case AddIntent(sources=sources, description=description, priority=priority):
            return {"intent": run.graph.add_intent(sources, description, PERSON, priority).id}
        case SetPriority(intent=intent, priority=priority):
            if run.graph.intent(intent).priority == priority:
                raise Refusal(f"{intent} has priority {priority} already.")
            run.graph.set_priority(intent, priority)
        case DropIntent(intent=intent, reason=reason):
            run.graph.drop_intent(intent, reason)
        case AskForReview():
            run.graph.request_review()
    return {}
