"""No arm changes the start of a conversation, which would cost it the provider's cache."""

import pytest

from cairn_eval.simulation.prefix_cache import SHORTEST_PREFIX
from tests.simulation.cache_hits import cache_hits, resendings

ARMS = ["direct", "race", "subagents", "cairn", "adaptive", "gad", "dagent", "reactnet", "agao"]


@pytest.mark.parametrize("arm", ARMS)
def test_nearly_all_that_an_arm_sends_again_is_read_from_the_cache(tmp_path, arm):
    served, sent = cache_hits(tmp_path, arms=arm, tasks="branches-3x12", slots=3)

    assert served >= 0.95 * sent > 0


@pytest.mark.parametrize(
    "arm",
    [
        {"name": "cairn", "worker_budget": 0.0001},
        {"name": "adaptive", "split_on_request": False, "split_tokens": "6k"},
        {"name": "adaptive", "start_direct": False, "intent_tokens": "3k"},
    ],
)
def test_a_conclusion_or_a_hand_over_loses_none_of_it(tmp_path, arm):
    calls = resendings(tmp_path, arms=[arm], tasks="branches-2x3", slots=2)

    cacheable = [call for call in calls if call.sent >= SHORTEST_PREFIX]
    assert any(call.concluding for call in cacheable)
    assert all(call.served == call.sent for call in cacheable)
