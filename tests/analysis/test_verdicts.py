import numpy as np
import pandas as pd
import pytest
from scipy import stats

from cairn_eval.analysis.compare import analyse
from cairn_eval.analysis.report.sentences import caveats, headlines, trend
from tests.analysis.made_up import noisy_runs, run


def against_direct(arm_runs, **columns):
    """An analysis of these runs of cairn, against a direct that takes 60 s and 1000 tokens."""
    direct = [run(each["task"], "direct") for each in arm_runs]
    return analyse(pd.DataFrame([*direct, *arm_runs]).assign(**columns))


def verdicts(analysis):
    return analysis.comparisons["cairn"].verdicts


def test_a_clear_difference_is_stated_with_its_geometric_mean():
    seconds = np.linspace(10, 40, 12)
    analysis = against_direct([run(n, "cairn", each, 3000) for n, each in enumerate(seconds)])
    assert verdicts(analysis)["time"].estimate == pytest.approx(stats.gmean(seconds / 60))
    assert headlines(analysis)[1] == (
        "cairn against direct, on 12 tasks: it is faster and uses more tokens; "
        "inconclusive on solve rate."
    )


@pytest.mark.parametrize(("tasks", "outcome"), [(12, "inconclusive"), (52, "same")])
def test_equal_solve_rates_count_as_the_same_only_with_enough_pairs(tasks, outcome):
    verdict = verdicts(against_direct([run(n, "cairn") for n in range(tasks)]))["solve_rate"]
    assert verdict.outcome == outcome
    assert verdict.tasks_needed == (46 if outcome == "inconclusive" else None)


@pytest.mark.parametrize(("lost", "outcome"), [(6, "inconclusive"), (7, "lower")])
def test_the_solve_rate_verdict_is_mcnemars_exact_test(lost, outcome):
    assert (stats.binomtest(0, lost).pvalue <= 0.05 / 3) == (outcome == "lower")
    statuses = ["unsolved"] * lost + ["solved"] * (12 - lost)
    analysis = against_direct([run(n, "cairn", status=each) for n, each in enumerate(statuses)])
    assert verdicts(analysis)["solve_rate"].outcome == outcome


def test_more_arms_widen_each_interval():
    runs = noisy_runs(np.random.default_rng(0), arms=("cairn", "b", "c", "d"))
    alone = verdicts(analyse(runs[runs["arm"].isin(["direct", "cairn"])]))["time"]
    among = verdicts(analyse(runs))["time"]
    assert (alone.confidence, among.confidence) == (1 - 0.05 / 4, 1 - 0.05 / 16)
    assert among.interval[0] < alone.interval[0] < alone.interval[1] < among.interval[1]


def test_an_inconclusive_verdict_names_the_tasks_or_epochs_that_would_settle_it():
    runs = noisy_runs(np.random.default_rng(3), tasks=20, epochs=2, speedup=1.2)
    verdict = verdicts(analyse(runs))["time"]
    assert verdict.outcome == "inconclusive"
    assert verdict.tasks_needed > 20
    assert verdict.epochs_needed > 2


def test_cancelled_calls_can_overturn_a_saving():
    rows = [run(n, "cairn", tokens=800, cancelled_tokens_estimate=700) for n in range(12)]
    analysis = against_direct(rows, cost_usd=lambda runs: runs["total_tokens"] / 1000)
    assert headlines(analysis)[1].endswith(
        "But with cancelled calls counted: it uses more tokens and costs more."
    )
    result = verdicts(analysis)
    for measure in ("tokens", "cost"):
        plain, full = result[measure], result[f"{measure}_with_cancelled"]
        assert (plain.outcome, plain.estimate) == ("lower", pytest.approx(0.8))
        assert (full.outcome, full.estimate) == ("higher", pytest.approx(1.5))


def test_times_that_are_alike_because_both_arms_missed_say_so():
    rows = [run(n, arm, status="unsolved") for n in range(11) for arm in ("direct", "cairn")]
    analysis = analyse(pd.DataFrame([*rows, run(11, "direct", 60), run(11, "cairn", 50)]))
    assert verdicts(analysis)["time"].outcome == "same"
    assert "11 pairs missed by both arms" in caveats(analysis)[0]


def test_a_verdict_on_cost_that_rests_on_some_tasks_says_so():
    rows = [run(n, "cairn") for n in range(12)]
    analysis = against_direct(rows, cost_usd=lambda runs: runs["task"] // 9)
    assert "rests on 3 of 12 tasks" in caveats(analysis)[0]


def test_a_timeout_long_before_the_cutoff_asks_for_the_real_one():
    rows = [run("a", "cairn", 600, status="timeout")]
    assert "1 run timed out well before the cutoff" in caveats(against_direct(rows))[0]
    assert caveats(against_direct(rows, cutoff_seconds=600)) == []


def test_the_embedded_model_gets_no_verdict_on_time():
    runs = noisy_runs(np.random.default_rng(0), slope=0.5, token_ratio=4)
    analysis = analyse(runs.assign(model="local/small", source="measured"))
    comparison = analysis.comparisons["cairn"]
    assert comparison.verdicts["time"].outcome == "withheld"
    assert comparison.verdicts["tokens"].outcome == "higher"
    assert comparison.same_run.fit.break_even_tokens is None
    assert "slope" not in " ".join(trend(analysis, comparison))


@pytest.mark.parametrize(
    ("epochs", "first", "last"),
    [(1, "the same runs", "can't be told from this bias"), (2, "held-out epochs", "is biased")],
)
def test_the_trend_leads_with_held_out_effort_or_warns_that_it_cannot(epochs, first, last):
    analysis = analyse(noisy_runs(np.random.default_rng(0), epochs=epochs))
    sentences = trend(analysis, analysis.comparisons["cairn"])
    assert first in sentences[0]
    assert last in sentences[-1]


def test_a_mean_that_goes_against_the_verdict_is_pointed_out():
    rows = [run(n, "cairn", 6000 if n == 0 else 30) for n in range(40)]
    analysis = against_direct(rows)
    assert verdicts(analysis)["time"].outcome == "lower"
    assert "goes the other way: 2.99 min against 1 min" in caveats(analysis)[0]
