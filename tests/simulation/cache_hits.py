"""How much of what an arm sends again the scripted model's cache serves."""

from collections import defaultdict
from itertools import pairwise
from typing import NamedTuple

from cairn_eval.simulation.costs import Costs, definitions, text_tokens
from tests.runs import run


def size(request):
    return text_tokens(definitions(request.tools)) + sum(map(Costs().tokens, request.messages))


def previous_end(request):
    """The id of the message with which the conversation's previous request ended."""
    pairs = reversed(list(pairwise(request.messages)))
    return next((before.id for before, message in pairs if message.role == "assistant"), None)


class Resending(NamedTuple):
    """One call of a conversation that has called before."""

    sent: int
    """The size of its previous request."""
    served: int
    concluding: bool


def resendings(folder, **settings):
    requests, sizes = defaultdict(list), {}

    def listen(request, session):
        requests[session.id].append(request)
        sizes[request.messages[-1].id] = size(request)

    result = run(folder, listen, model_args={"latency": 0}, **settings)
    assert result.row.status == "solved"
    for event in result.events("model_call"):
        request = requests[event.session].pop(0)
        if (end := previous_end(request)) and not event.detail["cancelled"]:
            sent = sizes[end]
            yield Resending(sent, min(event.detail["cached"], sent), not request.may_investigate)


def cache_hits(folder, **settings):
    """The tokens that one run sent again and was billed for as hits, and all that it sent again."""
    calls = list(resendings(folder, **settings))
    return sum(call.served for call in calls), sum(call.sent for call in calls)
