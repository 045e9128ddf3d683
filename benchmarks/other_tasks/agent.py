"""A model that makes the same tool calls and gives the same answer, whoever's loop asks it."""

import re
from dataclasses import dataclass
from uuid import uuid4

from inspect_ai.model import ChatMessageAssistant, ModelOutput, ModelUsage, modelapi
from inspect_ai.tool import ToolCall

from cairn_eval.simulation.provider import ScriptedModel
from cairn_eval.simulation.request import Call, Request, call

DONE = "The work is done."
GOOD = "A fine answer."
"""The scripted grader gives full marks to an answer that has this, and the lowest to any other."""


@dataclass(frozen=True)
class Agent:
    answer: str
    calls: tuple[Call, ...] = ()
    submits: bool = True
    """If not, it gives its answer as a plain reply, even when it has a tool for that."""

    def reply(self, request):
        """Tool calls, or a text. In a team, a worker makes the calls and the planner answers."""
        if request.offers("finish_reason") and DONE not in request.text:
            is_new = "intents: []" in request.text and not request.made("create_intent")
            delegate = call("create_intent", sources=["origin"], description="Do the task.")
            wait = call("finish_reason", description="It is covered.", outcome="planned")
            return [delegate, wait] if is_new else [wait]
        made = sum(len(request.made(name)) for name in {each.function for each in self.calls})
        if made < len(self.calls) and not request.offers("finish_reason"):
            return [self.calls[made]]
        if request.offers("finish_intent"):
            if facts := request.results("submit_fact"):
                return [call("finish_intent", fact_id=re.findall(r"f\d+", facts[-1])[0])]
            return [call("submit_fact", description=DONE)]
        for submit in filter(request.offers, ("submit_answer", "submit") if self.submits else ()):
            return [call(submit, answer=self.answer)]
        return self.answer


def _grade(prompt):
    """In the words of Inspect's model graders, and of WritingBench's."""
    return 'GRADE: C\n{"score": 10}' if GOOD in prompt else 'GRADE: I\n{"score": 1}'


AGENTS: dict[str, Agent] = {}
"""`agent/NAME` plays the one of that name."""


@modelapi(name="agent")
def agent():
    class Script(ScriptedModel):
        async def generate(self, input, tools, tool_choice, config):
            request = Request(input, tools)
            is_grader = self.model_name == "judge" or "GRADE: " in request.text
            reply = _grade(request.text) if is_grader else AGENTS[self.model_name].reply(request)
            if isinstance(reply, str):
                message = ChatMessageAssistant(content=reply)
            else:
                calls = [ToolCall(uuid4().hex, *each) for each in reply]
                message = ChatMessageAssistant(content="", tool_calls=calls)
            output = ModelOutput.from_message(message)
            output.usage = ModelUsage(input_tokens=90, output_tokens=10, total_tokens=100)
            return output

    return Script
