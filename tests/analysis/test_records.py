import pandas as pd
import pytest

from cairn_eval.analysis.compare import analyse
from cairn_eval.analysis.reading.records import read_records
from cairn_eval.analysis.reading.runs import read_runs
from cairn_eval.analysis.report.write import write_report
from cairn_eval.analysis.stats.looks import Look
from tests.analysis.made_up import run, write_table


def test_the_verdict_names_a_foreign_loop_and_what_voided_tries_spent(tmp_path):
    write_table(tmp_path, [run("a", arm, status="error") for arm in ("direct", "deepagent")])
    (tmp_path / "experiment.yaml").write_text("record: {foreign_arms: [deepagent, never-ran]}")
    voided = [run("a", "direct", tokens=1500, status="error", cost_usd=0.25)] * 2
    pd.DataFrame(voided).to_csv(tmp_path / "voided.csv", index=False)

    report = write_report([tmp_path], tmp_path / "report")
    for text in (" ".join(report.sentences), report.page.read_text(encoding="utf-8")):
        assert "deepagent: it ran its own agent loop" in text
        assert "2 interrupted or retried runs in voided.csv spent 3k tokens and $0.50" in text
        assert "never-ran" not in text


def test_a_broken_record_is_a_caveat_and_no_refusal(tmp_path):
    write_table(tmp_path, [run("a", "direct")])
    (tmp_path / "experiment.yaml").write_text("record: [")
    (caveat,) = read_records(read_runs([tmp_path])).problems
    assert caveat.startswith("experiment.yaml was not used")


@pytest.mark.parametrize(
    ("designs", "look"),
    [
        ("[]", Look(3)),
        ("[{pairs: 6, until_decided: false}]", Look(1)),
        ("[{pairs: 2, until_decided: false}, {pairs: 6, until_decided: true}]", Look(2, "last")),
        ("[{pairs: 9, until_decided: false}]", Look(1, "early")),
    ],
)
def test_each_epoch_counts_as_a_look_unless_the_folder_knows_better(tmp_path, designs, look):
    write_table(tmp_path, [run(task, "direct", epoch=n) for task in "ab" for n in (1, 2, 3)])
    (tmp_path / "experiment.yaml").write_text(f"record: {{designs: {designs}}}")
    assert analyse(read_runs([tmp_path])).look == look
    assert analyse(read_runs([tmp_path]), looks=5).look == Look(5)
