"""The scripted model as an Inspect provider, `sim/scripted`."""

from collections.abc import Callable
from typing import Any
from uuid import uuid4
from weakref import WeakKeyDictionary

import anyio
from inspect_ai.log import Transcript, transcript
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

from . import rivals, roles
from .costs import PRICE, Costs, text_tokens
from .other_agents import Translation
from .prefix_cache import PrefixCache
from .request import Call, Request
from .skill import Skill

CONTEXT_TOKENS = 1_000_000

ROLES: dict[str, Callable[[Skill], list[Call]]] = {
    "finish_reason": roles.reasoner,
    "finish_intent": roles.worker,
    "split": roles.first,
    "delegate": roles.lead,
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
        self._costs = Costs.of(args)
        self._caches: WeakKeyDictionary[Transcript, PrefixCache] = WeakKeyDictionary()
        """One for each run, so that no arm gains from running after another."""
        set_model_info(f"sim/{model_name}", ModelInfo(context_length=CONTEXT_TOKENS, cost=PRICE))

    async def generate(
        self,
        input: list[ChatMessage],
        tools: list[ToolInfo],
        tool_choice: ToolChoice,
        config: GenerateConfig,
    ) -> ModelOutput:
        asked, request = anyio.current_time(), Request(input, tools)
        cache = self._caches.setdefault(transcript(), PrefixCache(self._costs))
        translation = Translation(request)
        message = translation.back(reply_to(translation.request))
        output = self._costs.tokens(message)
        usage = cache.charge(request, asked) + ModelUsage(output_tokens=output, total_tokens=output)
        await anyio.sleep_until(asked + self._costs.seconds(output))
        stop_reason = "tool_calls" if message.tool_calls else "stop"
        return ModelOutput(
            model=self.model_name,
            choices=[ChatCompletionChoice(message=message, stop_reason=stop_reason)],
            usage=usage,
        )

    async def count_text_tokens(self, text: str) -> int:
        return text_tokens(text)


def reply_to(request: Request) -> ChatMessageAssistant:
    skill = Skill(request)
    if not skill.parts:
        return ChatMessageAssistant(content="The scripted model can only play the smoke tasks.")
    role = next((play for tool, play in ROLES.items() if request.offers(tool)), None)
    calls = [ToolCall(f"call_{uuid4().hex[:12]}", *made) for made in role(skill)] if role else []
    if not calls:  # It has nothing more to try, or is asked for notes on a full context.
        return ChatMessageAssistant(content=skill.report(skill.parts))
    return ChatMessageAssistant(content="", tool_calls=calls)
