"""Rows that the harness wrote under `final` scoring."""

from cairn_eval.analysis.compare import analyse
from cairn_eval.analysis.reading.runs import read_runs
from cairn_eval.analysis.report import wording
from cairn_eval.analysis.report.sentences import headlines
from tests.harness.scoring.tasks import run_task, submit


def test_scores_short_of_a_solve_are_given_with_what_they_cost(tmp_path):
    run_task(
        tmp_path,
        "return Score(value=int(answer or 10))",
        lambda request, session: submit("7"),
        arms=["direct", {"name": "direct", "label": "again"}],
        scoring="final",
        score_range=(10, 1),
    )
    analysis = analyse(read_runs([tmp_path / "out"]))
    score = analysis.comparisons["again"].verdicts["score"]
    assert (analysis.scale, score.baseline_mean, score.arm_mean) == ((10, 1), 7, 7)
    spent = headlines(analysis)[1].partition("For those scores a run took a mean of")[2]
    assert f"{wording.tokens(analysis.arms['again'].mean_tokens)} tokens" in spent
