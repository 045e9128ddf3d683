"""No arm changes the start of a conversation, which would cost it the provider's cache."""

import pytest

from tests.runs import run
from tests.simulation.cache_hits import cache_hits

ARMS = ["direct", "race", "cairn", "adaptive", "gad", "dagent", "reactnet", "agao"]


@pytest.mark.parametrize("arm", ARMS)
def test_nearly_all_that_an_arm_sends_again_is_read_from_the_cache(tmp_path, arm):
    served, sent = cache_hits(tmp_path, arms=arm, tasks="branches-3x12", slots=3)

    assert served >= 0.95 * sent > 0


@pytest.mark.parametrize(
    "arm",
    [
        {"name": "cairn", "worker_budget": 0.001},
        {"name": "adaptive", "split_on_request": False, "split_tokens": "20k"},
        {"name": "adaptive", "start_direct": False, "intent_tokens": "15k"},
    ],
)
def test_a_conclusion_or_a_hand_over_loses_none_of_it(tmp_path, arm):
    result = run(tmp_path, arms=[arm], tasks="branches-2x12", slots=2)

    told = [event.detail["text"] for event in result.events("message")]
    assert any("no further" in text for text in told) and result.row.status == "solved"
    calls = [e for e in result.events("model_call") if not e.detail["cancelled"]]
    assert max(call.detail["input"] for call in calls) < 7000
