"""Tasks that are seldom solved whole, in two suites, on the embedded model."""

import pandas as pd
import pytest

from cairn_eval.analysis.compare import analyse
from cairn_eval.analysis.report.caveats import caveats
from cairn_eval.analysis.report.sentences import headlines
from cairn_eval.analysis.stats.verdicts import LESS_WORK
from tests.analysis.made_up import run


def study(**cairn):
    """Direct earns half the score on each task, in 8 calls in a row and 1,000 tokens."""
    direct = {"status": "unsolved", "score": 0.5, "critical_calls": 8, "peak_workers": 1}
    rows = [
        run(n, arm, suite=suite, **figures)
        for suite in ("narrow", "wide")
        for n in range(9)
        for arm, figures in (("direct", direct), ("cairn", direct | cairn))
    ]
    return analyse(pd.DataFrame(rows).assign(model="local/small", source="measured", cost_usd=0))


def test_each_suite_has_a_verdict_on_score_calls_and_what_the_score_cost():
    lines = headlines(study(score=0.75, critical_calls=4, tokens=3000))
    assert (
        "  On wide: it scores higher (+0.25), needs fewer calls in a row (0.50x) and uses more "
        "tokens for its score (2.00x); inconclusive on solve rate (+0 points)."
    ) in [line.replace("\N{MULTIPLICATION SIGN}", "x") for line in lines]
    assert not any("cost" in line for line in lines)


def test_a_wrong_final_answer_has_its_calls_counted():
    analysis = study(score=0, critical_calls=16, end_reason="answered")
    assert analysis.comparisons["cairn"].verdicts["critical_calls"].outcome == "higher"


@pytest.mark.parametrize("score", [0, 0.25])
def test_fewer_calls_for_less_of_the_score_are_no_gain(score):
    analysis = study(score=score, critical_calls=4, end_reason="answered")
    verdicts = analysis.comparisons["cairn"].verdicts
    assert verdicts["score"].outcome == "lower"
    assert verdicts["critical_calls"].withheld_because == LESS_WORK


@pytest.mark.parametrize(("workers", "outcome"), [(1, "lower"), (4, "withheld")])
def test_a_cutoff_that_workers_met_by_sharing_the_cpu_decides_nothing(workers, outcome):
    analysis = study(status="timeout", seconds=18_000, score=0.25, peak_workers=workers)
    verdicts = analysis.comparisons["cairn"].verdicts
    assert (verdicts["score"].outcome, verdicts["critical_calls"].tasks) == (outcome, 0)
    assert "cairn: 18 runs reached the cutoff" in caveats(analysis)[0]
