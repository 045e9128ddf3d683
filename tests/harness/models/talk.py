"""A conversation with a ledger server, and a record of its calls."""

import anyio
from inspect_ai.model import ChatMessageSystem, ChatMessageTool, ChatMessageUser
from inspect_ai.tool import ToolInfo, ToolParams
from inspect_ai.util import JSONSchema

from cairn_eval.harness.models.connect import connect
from cairn_eval.harness.models.conversation import Conversation
from cairn_eval.harness.models.health import ProviderHealth
from cairn_eval.harness.models.usage import Usage
from tests.ledger import ANTHROPIC_MODEL, MODEL

BOTH_APIS = [MODEL, ANTHROPIC_MODEL]
SYSTEM, TASK = "You are careful.", "Find the largest record in the archive."
LOOK = ToolInfo(
    name="look",
    description="Read a page.",
    parameters=ToolParams(properties={"page": JSONSchema(type="integer", description="Which.")}),
)


def connect_to(ledger, name=MODEL, *, key=None, **options):
    return connect(name, base_url=ledger.url, args={"api_key": key or ledger.key}, **options)


async def cancel_when(condition, work):
    async with anyio.create_task_group() as tasks:
        tasks.start_soon(work)
        with anyio.fail_after(60):
            while not condition():
                await anyio.sleep(0.005)
        tasks.cancel_scope.cancel()


class Account:
    """An `on_call` that keeps what it hears."""

    def __init__(self):
        self.calls = []

    def __call__(self, usage, seconds):
        self.calls.append(usage)

    @property
    def usage(self):
        return sum(self.calls, Usage())


class Talk(Conversation):
    def __init__(self, model, task=TASK, patience=120, health=None):
        self.account, self.health = Account(), health or ProviderHealth(patience)
        opening = [ChatMessageSystem(content=SYSTEM), ChatMessageUser(content=task)]
        super().__init__(model, opening, on_call=self.account, health=self.health)

    async def turn(self, result="Nothing here."):
        """Get a reply, and answer it as the session loop would."""
        reply = await self.reply([LOOK])
        results = [
            ChatMessageTool(content=result, tool_call_id=call.id, function=call.function)
            for call in reply.tool_calls or []
        ]
        self.messages += results or [ChatMessageUser(content="Go on.")]
        return reply
