from math import inf
from types import SimpleNamespace

import pytest

from cairn_eval.harness.allowance import LEAST_REPLIES, Allowance
from cairn_eval.harness.models.usage import Usage


@pytest.mark.parametrize(
    ("replies", "seconds", "in_tools", "waited", "held", "spent"),
    [
        (100, 299, 0, 0, 0, False),
        (100, 300, 0, 0, 0, True),
        (LEAST_REPLIES - 1, 3000, 0, 0, 0, False),
        (LEAST_REPLIES, 3300, 0, 0, 0, True),
        (1, 400, 390, 0, 0, True),
        (100, 400, 0, 200, 0, False),
        (100, 400, 0, 0, 200, False),
        (100, 500, 0, 200, 200, True),  # One outage is taken off once.
    ],
)
def test_when_five_minutes_are_spent(replies, seconds, in_tools, waited, held, spent):
    clock = SimpleNamespace(seconds=1000, used=900)
    allowance = Allowance(clock, 300, inf)

    clock.seconds, clock.used = 1000 + seconds, 900 + seconds - held
    allowance.replies, allowance.tool_seconds = replies, in_tools
    allowance.charge(Usage(wait_seconds=waited))

    assert allowance.spent is spent
