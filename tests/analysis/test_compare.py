import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cairn_eval.analysis.compare import analyse
from cairn_eval.analysis.report.summary import summarise
from cairn_eval.harness.errors import Refusal
from tests.analysis.made_up import noisy_runs, run


def summary(rows, **options):
    return summarise(analyse(pd.DataFrame(rows), **options))


def cairn(rows, **options):
    return summary(rows, **options)["comparisons"]["cairn"]


@pytest.fixture(scope="module")
def worked():
    return cairn(
        [
            run("a", "direct", 60, 40_000, epoch=1),
            run("a", "direct", 180, 160_000, epoch=2),
            run("a", "cairn", 240, 500_000, epoch=1),
            run("a", "cairn", 240, 300_000, epoch=2),
            run("b", "direct", 5, 1_000_000, "unsolved", epoch=1),
            run("b", "cairn", 6000, 2_000_000, epoch=1),
        ]
    )


def test_table_1_matches_values_worked_by_hand(worked):
    assert worked["suites"]["s"] == {
        "tasks": 2,
        "faster": 1,
        "slower": 1,
        "solved": {"baseline": 1, "arm": 2},
        "mean_minutes": {"baseline": (2 + 300) / 2, "arm": (4 + 100) / 2},
        "mean_tokens": {"baseline": 550_000, "arm": 1_200_000},
        "mean_time_ratio": (0.5 + 3) / 2,
        "mean_token_ratio": (4 + 2) / 2,
        "geometric_time_ratio": pytest.approx(1.5**0.5),
        "max_time_ratio": 3,
    }


def test_a_bound_belongs_to_the_group_above_and_an_empty_group_stays(worked):
    groups = [(g["min_tokens"], g["tasks"], g["mean_time_ratio"]) for g in worked["effort_groups"]]
    assert groups == [(0, 0, None), (100_000, 1, 0.5), (1_000_000, 1, 3)]


def test_held_out_effort_comes_from_the_other_epoch(worked):
    groups = [(g["tasks"], g["mean_time_ratio"]) for g in worked["effort_groups_held_out"]]
    assert groups == [(0.5, 180 / 240), (0.5, 60 / 240), (0, None)]


def test_a_miss_counts_as_the_cutoff_that_the_table_names():
    rows = [run("a", arm, 7, status="timeout", cutoff_seconds=600) for arm in ("direct", "cairn")]
    result = cairn(rows)
    assert result["suites"]["s"]["mean_minutes"] == {"baseline": 10, "arm": 10}
    assert result["fit_held_out"] is None


def test_an_error_or_a_missing_run_costs_only_that_arm_its_pair():
    rows = [run(task, arm) for task in "ab" for arm in ("direct", "gad")]
    result = summary([*rows, run("a", "cairn", status="error", end_reason="sandbox")])
    assert result["comparisons"]["gad"]["pairs"] == 2
    assert [
        (pair["task"], pair["reason"]) for pair in result["comparisons"]["cairn"]["left_out"]
    ] == [
        ("a", "cairn: error"),
        ("b", "cairn: missing"),
    ]
    assert result["arms"]["cairn"]["statuses"]["error"] == 1


def test_assisted_runs_are_scored_only_on_request():
    rows = [run("a", "direct", assisted=False), run("a", "cairn", assisted=True)]
    assert cairn(rows)["left_out"][0]["reason"] == "cairn: assisted"
    assert cairn(rows, include_assisted=True)["pairs"] == 1


def test_a_gap_is_flagged_unless_the_pairs_own_runs_fill_it():
    starts = {"direct": "2026-01-01T00:00:00Z", "cairn": "2026-01-01T04:00:00+00:00"}
    rows = [
        run(task, arm, seconds, started_at=start)
        for task, seconds in (("long", 14_000), ("short", 60))
        for arm, start in starts.items()
    ]
    assert cairn(rows)["far_apart"] == [
        {"suite": "s", "task": "short", "epoch": 1, "hours_apart": 4}
    ]


@pytest.mark.parametrize(
    ("column", "values"), [("source", ("measured", "simulated")), ("model", ("a/x", "b/y"))]
)
def test_different_sources_and_models_are_never_pooled(column, values):
    rows = [run("a", "direct", **{column: values[0]}), run("a", "cairn", **{column: values[1]})]
    with pytest.raises(Refusal, match=f"different {column} are never pooled"):
        summary(rows)


def test_a_data_frame_is_checked_whatever_its_other_columns_are_called():
    assert summary([run("a", "direct", where="lab")])["baseline"] == "direct"


def test_one_model_can_be_picked_from_a_table():
    rows = [run("a", "direct", model=model) for model in ("a/x", "b/y")]
    assert summary(rows, model="b/y")["arms"]["direct"]["runs"] == 1


@pytest.mark.parametrize(
    ("arms", "baseline"),
    [(["cairn"], "cairn"), (["Direct", "gad"], "Direct"), (["cairn", "direct-5h"], "direct-5h")],
)
def test_an_obvious_baseline_stands_in_for_direct(arms, baseline):
    assert summary([run("a", arm) for arm in arms])["baseline"] == baseline


def test_an_unclear_baseline_is_refused_with_the_choices():
    with pytest.raises(Refusal, match="--baseline from cairn, gad"):
        summary([run("a", "cairn"), run("a", "gad")])


def test_the_seed_alone_decides_the_intervals():
    runs = noisy_runs(np.random.default_rng(0), epochs=2)
    assert summary(runs) == summary(runs.sample(frac=1, random_state=1))
    assert cairn(runs)["fit"]["slope_ci"] != cairn(runs, seed=1)["fit"]["slope_ci"]


any_run = st.builds(
    run,
    task=st.sampled_from("abcdefgh"),
    arm=st.sampled_from(["direct", "cairn"]),
    seconds=st.sampled_from([0, 0.001, 60, 1e9]),
    tokens=st.sampled_from([0, 1, 5000, 10**12]),
    status=st.sampled_from(["solved", "solved", "unsolved", "timeout", "error"]),
    epoch=st.integers(1, 2),
    cost_usd=st.sampled_from([None, 0, 2.5]),
)


@settings(max_examples=15)
@given(st.lists(any_run, min_size=12, unique_by=lambda r: (r["task"], r["arm"], r["epoch"])))
def test_any_valid_table_gives_a_summary_without_nan(rows):
    text = json.dumps(summary(rows))
    assert "nan" not in text.lower()
    assert "Infinity" not in text


def test_a_refused_run_is_counted_and_not_scored():
    result = summary([run("a", "direct"), run("a", "cairn", "", "", "refused", refusals=2)])
    assert result["arms"]["cairn"]["statuses"]["refused"] == 1
    assert result["comparisons"]["cairn"]["left_out"][0]["reason"] == "cairn: refused"


def test_time_that_the_provider_held_a_run_up_is_not_the_arms():
    held = run("a", "cairn", 130, lost_seconds=100, cutoff_seconds=80)
    result = summary([run("a", "direct", 60, cutoff_seconds=80), held])
    assert result["comparisons"]["cairn"]["verdicts"]["time"]["estimate"] == pytest.approx(0.5)
    assert not any("after the cutoff" in caveat for caveat in result["caveats"])
