import numpy as np
import pandas as pd
import pytest
from scipy import stats

from cairn_eval.analysis.compare import analyse
from cairn_eval.analysis.stats.budgets import solved_curve
from tests.analysis.made_up import run


def curve(rows, figure="tokens"):
    return solved_curve(analyse(pd.DataFrame(rows)).scored, figure)


def test_with_timeouts_the_curve_is_scipys_kaplan_meier():
    rng = np.random.default_rng(0)
    tokens, censored = rng.integers(1, 25, 60), rng.random(60) < 0.3
    statuses = np.where(censored, "timeout", "solved")
    ours = curve([run(n, "direct", 1, tokens[n], statuses[n]) for n in range(60)])
    theirs = stats.ecdf(stats.CensoredData.right_censored(tokens, censored)).cdf
    assert ours.share == pytest.approx(theirs.evaluate(ours.spent))


@pytest.mark.parametrize("figure", ["tokens", "seconds"])
@pytest.mark.parametrize(("end_reason", "share"), [("gave_up", 0.5), ("token_cap", 1.0)])
def test_giving_up_early_earns_nothing_but_a_cap_censors(figure, end_reason, share):
    rows = [run("a", "direct", 1, 10, "unsolved", end_reason=end_reason), run("b", "direct")]
    assert curve(rows, figure).share[-1] == share


def test_a_matched_budget_counts_only_what_was_solved_within_it():
    spent = {"direct": (100, 200, 300), "cairn": (150, 250, 900)}
    rows = [run(n, arm, tokens=each) for arm in spent for n, each in enumerate(spent[arm])]
    budgets = analyse(pd.DataFrame(rows)).comparisons["cairn"].budgets
    shares = [(each.tokens, each.baseline_share, each.arm_share) for each in budgets]
    assert shares == [(200, 2 / 3, 1 / 3), (300, 1, 2 / 3)]
