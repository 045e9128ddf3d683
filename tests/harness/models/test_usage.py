import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import ValidationError

from cairn_eval.harness.models.usage import Price, Usage

counts = st.integers(0, 3)
usages = st.builds(
    Usage,
    total_tokens=counts,
    cancelled_tokens_estimate=counts,
    cost_usd=st.none() | counts.map(float),
    wait_seconds=counts.map(float),
)


@given(usages, usages, usages)
def test_a_sum_does_not_depend_on_the_order_of_calls(a, b, c):
    assert (a + b) + c == c + (b + a) == (a + c) + b + Usage()


def test_one_unpriced_call_makes_the_cost_unknown():
    priced = Usage(total_tokens=5, cost_usd=0.5)
    assert (priced + Usage(wait_seconds=1) + priced).cost_usd == 1
    assert (priced + Usage(cancelled_tokens_estimate=1) + priced).cost_usd is None
    assert (Usage() + Usage()).cost_usd is None


@pytest.mark.parametrize(
    "fields", [{"input": 1}, {"input": -1, "output": 1}, {"input": 1, "output": "nan"}]
)
def test_a_price_must_be_whole_and_sane(fields):
    with pytest.raises(ValidationError):
        Price(**fields)
