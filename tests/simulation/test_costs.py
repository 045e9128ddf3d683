"""The scripted model's tokens, seconds and dollars, and its prompt cache."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from inspect_ai.model import ChatMessageAssistant, ChatMessageUser
from inspect_ai.tool import ToolCall, ToolInfo

from cairn_eval.simulation.costs import REAL_LATENCY, Costs
from cairn_eval.simulation.prefix_cache import SHORTEST_PREFIX, PrefixCache
from cairn_eval.simulation.request import Request
from tests.runs import run

BASH, REPORT = (ToolInfo(name=name, description="") for name in ("bash", "report"))


def reply(*functions):
    return ChatMessageAssistant(content="", tool_calls=[ToolCall("", f, {}) for f in functions])


def page(letter, tokens=2000):
    return ChatMessageUser(content=letter * (4 * tokens - len("user ")))


def read(cache, *messages, tools=(), now=0):
    return cache.charge(Request(messages, tools), now).input_tokens_cache_read or 0


@pytest.mark.parametrize(
    ("functions", "thousands"),
    [
        (["bash"], 1),
        (["bash"] * 6, 6),
        (["create_intent"] * 6, 1),
        (["submit_answer"], 1),
        (["finish_intent"], 0),
    ],
)
def test_a_step_costs_its_tokens_batched_or_not(functions, thousands):
    assert Costs().tokens(reply(*functions)) // 1000 == thousands


def test_latency_is_the_time_of_one_step_and_other_replies_follow_their_tokens():
    assert Costs(latency=2).seconds(1000) == pytest.approx(2)
    assert Costs(latency=REAL_LATENCY).seconds(6300) == pytest.approx(1.8 + 100)
    assert Costs(latency=0).seconds(6300) == 0


def test_the_cache_reads_the_longest_prefix_and_a_change_loses_all_after_it():
    cache = PrefixCache(Costs(latency=0))
    a, b, c = map(page, "abc")

    assert [read(cache, a, b), read(cache, a, b, c), read(cache, a, c, b)] == [0, 4000, 2000]
    assert read(cache, b, a) == 0


def test_a_changed_tool_list_loses_everything():
    cache = PrefixCache(Costs(latency=0))
    read(cache, page("a"), tools=[BASH, REPORT])

    assert read(cache, page("a"), tools=[BASH]) == read(cache, page("a"), tools=[REPORT, BASH]) == 0
    assert read(cache, page("a"), tools=[BASH, REPORT]) > 2000


@pytest.mark.parametrize(("size", "hit"), [(SHORTEST_PREFIX - 1, False), (SHORTEST_PREFIX, True)])
def test_a_short_prefix_is_not_cached(size, hit):
    cache = PrefixCache(Costs(latency=0))
    read(cache, page("a", size))

    assert read(cache, page("a", size), page("b")) == size * hit


def test_requests_that_start_together_do_not_share():
    cache = PrefixCache(Costs(latency=REAL_LATENCY))

    assert [read(cache, page("a"), now=now) for now in (0, 1, 2)] == [0, 0, 2000]


@given(st.lists(st.lists(st.sampled_from([100, 600, 1500]), max_size=5), max_size=8))
def test_every_token_of_a_request_is_billed_once(requests):
    cache = PrefixCache(Costs(latency=0))
    for sizes in requests:
        usage = cache.charge(Request([page("a", size) for size in sizes], []), 0)
        kinds = usage.input_tokens, usage.input_tokens_cache_read, usage.input_tokens_cache_write
        assert sum(filter(None, kinds)) == usage.total_tokens == sum(sizes)


def test_a_run_has_a_price_and_gains_nothing_from_the_runs_before_it(tmp_path):
    # The statement is long enough that the very first request could be read from a cache.
    result = run(tmp_path, tasks="branches-100x1", epochs=2)

    first, second = ([e.detail for e in result.events("model_call", row=r)] for r in result.rows)
    for opening, last, _ in (first, second):
        assert opening["cached"] == 0 and last["cached"] == opening["input"] >= SHORTEST_PREFIX
        dollars = (3.75 * last["input"] + 0.3 * last["cached"] + 15 * last["output"]) / 1e6
        assert last["cost"] == pytest.approx(dollars)
