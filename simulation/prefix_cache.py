"""A provider's prompt cache. It sees requests, and knows nothing of arms or conversations."""

from collections.abc import Iterable
from math import inf

from inspect_ai.model import ModelUsage

from .costs import Costs, definitions, text_tokens, written
from .request import Request

SHORTEST_PREFIX = 1024


class PrefixCache:
    """Holds every start of a request that ends on a message: the tools first, then the messages."""

    def __init__(self, costs: Costs) -> None:
        self._costs = costs
        self._readable_at: dict[int, float] = {}
        """When each prefix, by its hash, became readable."""

    def charge(self, request: Request, now: float) -> ModelUsage:
        """The input that `request` is billed for. What it writes is readable at its first token."""
        first_token = now + self._costs.seconds(0)
        prefix = size = read = 0
        for text, tokens in self._blocks(request):
            prefix, size = hash((prefix, text)), size + tokens
            if size >= SHORTEST_PREFIX:
                if self._readable_at.get(prefix, inf) <= now:
                    read = size
                self._readable_at.setdefault(prefix, first_token)
        if size < SHORTEST_PREFIX:
            return ModelUsage(input_tokens=size, total_tokens=size)
        return ModelUsage(
            input_tokens_cache_read=read, input_tokens_cache_write=size - read, total_tokens=size
        )

    def _blocks(self, request: Request) -> Iterable[tuple[str, int]]:
        tools = definitions(request.tools)
        yield tools, text_tokens(tools)
        for message in request.messages:
            yield written(message), self._costs.tokens(message)
