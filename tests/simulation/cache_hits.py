"""How much of what an arm sends again the scripted model's cache serves."""

from collections import defaultdict

from cairn_eval.simulation.costs import Costs, definitions, text_tokens
from tests.runs import run


def sent_again(request):
    """The tools, and all before the latest reply: the request that got that reply had them too."""
    replies = [n for n, message in enumerate(request.messages) if message.role == "assistant"]
    if not replies:
        return 0
    earlier = request.messages[: replies[-1]]
    return text_tokens(definitions(request.tools)) + sum(map(Costs().tokens, earlier))


def cache_hits(folder, **settings):
    """The tokens that one run sent again and was billed for as hits, and all that it sent again."""
    again = defaultdict(list)

    def listen(request, session):
        again[session.id].append(sent_again(request))

    result = run(folder, listen, model_args={"latency": 0}, **settings)
    assert result.row["status"] == "solved"
    hits = total = 0
    for event in result.events("model_call"):
        tokens = again[event.session].pop(0)
        if not event.detail["cancelled"]:
            hits, total = hits + min(event.detail["cached"], tokens), total + tokens
    return hits, total
