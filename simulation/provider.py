"""The scripted model as an Inspect provider, `sim/scripted`."""

from collections.abc import Callable
from math import ceil
from typing import Annotated, Any
from uuid import uuid4

import anyio
from inspect_ai.model import (
    ChatCompletionChoice,
    ChatMessage,
    ChatMessageAssistant,
    GenerateConfig,
    ModelAPI,
    ModelInfo,
    ModelOutput,
    ModelUsage,
    modelapi,
    set_model_info,
)
from inspect_ai.tool import ToolCall, ToolChoice, ToolInfo
from pydantic import BeforeValidator, Field

from ..harness.inputs.settings import Settings
from ..harness.quantities import parse_duration
from . import rivals, roles
from .request import Call, Request, message_characters
from .skill import Skill

CHARACTERS_PER_TOKEN = 4

ROLES: dict[str, Callable[[Skill], list[Call]]] = {
    "finish_reason": roles.reasoner,
    "finish_intent": roles.worker,
    "split": roles.first,
    "block": rivals.gad_node,
    "verdict": rivals.gad_verifier,
    "grade": rivals.dagent_planner,
    "hand_in": rivals.dagent_node,
    "run_workflow": rivals.reactnet_controller,
    "send": rivals.reactnet_agent,
    "run_plan": rivals.agao_planner,
    "report": roles.reporter,
    "submit_answer": roles.alone,
}
"""A session is played by the first role whose tell-tale tool it is offered."""


class SimSettings(Settings):
    latency: Annotated[float, BeforeValidator(parse_duration), Field(ge=0)] = 0.05
    """Seconds that each call takes."""


@modelapi(name="sim")
def sim() -> type[ModelAPI]:
    return ScriptedModel


class ScriptedModel(ModelAPI):
    """Answers from the request alone. It measures the harness, and says nothing about skill."""

    def __init__(
        self,
        model_name: str,
        base_url: str | None = None,
        api_key: str | None = None,
        config: GenerateConfig | None = None,
        **args: Any,
    ) -> None:
        super().__init__(model_name, base_url, api_key, [], config or GenerateConfig())
        self._settings = SimSettings.of(args)
        set_model_info(f"sim/{model_name}", ModelInfo(context_length=1_000_000))

    async def generate(
        self,
        input: list[ChatMessage],
        tools: list[ToolInfo],
        tool_choice: ToolChoice,
        config: GenerateConfig,
    ) -> ModelOutput:
        due = anyio.current_time() + self._settings.latency
        request = Request(input, tools)
        message = reply_to(request)
        read = ceil(request.characters / CHARACTERS_PER_TOKEN)
        written = ceil(message_characters(message) / CHARACTERS_PER_TOKEN)
        await anyio.sleep_until(due)
        stop_reason = "tool_calls" if message.tool_calls else "stop"
        return ModelOutput(
            model=self.model_name,
            choices=[ChatCompletionChoice(message=message, stop_reason=stop_reason)],
            usage=ModelUsage(input_tokens=read, output_tokens=written, total_tokens=read + written),
        )

    async def count_text_tokens(self, text: str) -> int:
        return ceil(len(text) / CHARACTERS_PER_TOKEN)


def reply_to(request: Request) -> ChatMessageAssistant:
    skill = Skill(request)
    role = next((play for tool, play in ROLES.items() if request.offers(tool)), None)
    if role is None or not skill.parts:
        return ChatMessageAssistant(content="The scripted model can only play the smoke tasks.")
    calls = [ToolCall(f"call_{uuid4().hex[:12]}", *made) for made in role(skill)]
    return ChatMessageAssistant(content="", tool_calls=calls)
