"""What a person may do to a live run. Whatever takes effect marks the run as assisted."""

from typing import TYPE_CHECKING, Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field, TypeAdapter, ValidationError

from ...graph.checks import MAX_SOURCES
from ...graph.records import ORIGIN
from ...graph.tools import Id, Priority, Text
from ..errors import Refusal
from ..record.events import Intervened, write_event

if TYPE_CHECKING:
    from ..run import Run

PERSON = "person"
"""The creator of the hints and intents that come this way."""


class _Action(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", strict=True)


class AddHint(_Action):
    action: Literal["hint"]
    content: Text


class AddIntent(_Action):
    action: Literal["intent"]
    description: Text
    sources: Annotated[tuple[Id, ...], Field(max_length=MAX_SOURCES)] = (ORIGIN,)
    priority: Priority = 0


class SetPriority(_Action):
    action: Literal["priority"]
    intent: Id
    priority: Priority


class DropIntent(_Action):
    action: Literal["drop"]
    intent: Id
    reason: Text = "A person dropped it."


class AskForReview(_Action):
    action: Literal["review"]


class Stop(_Action):
    action: Literal["stop"]


Intervention = AddHint | AddIntent | SetPriority | DropIntent | AskForReview | Stop

_JSON: TypeAdapter[Intervention] = TypeAdapter(
    Annotated[Intervention, Field(discriminator="action")]
)


def read_intervention(json: str | bytes) -> Intervention:
    try:
        return _JSON.validate_json(json)
    except ValidationError as error:
        first = error.errors()[0]
        field = first["loc"][1] if len(first["loc"]) > 1 else "Not an intervention"
        raise Refusal(f"{field}: {first['msg']}"[:300]) from None


def intervene(run: "Run", intervention: Intervention) -> None:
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


def _change_graph(run: "Run", intervention: Intervention) -> dict[str, str]:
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
