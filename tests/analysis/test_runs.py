import pandas as pd
import pytest

from cairn_eval.analysis.reading.runs import check_runs, read_runs
from cairn_eval.harness.errors import Refusal
from tests.analysis.made_up import run, write_table

HEADER = "suite,task,arm,status,seconds,total_tokens"


def read(folder, text):
    (folder / "runs.csv").write_text(text, encoding="utf-8")
    return read_runs([folder])


def test_a_european_spreadsheet_reads_as_the_plain_table_does(tmp_path):
    plain = read(tmp_path, f"{HEADER}\ns,007,direct,solved,1234.5,12000\n")
    saved = read(
        tmp_path,
        "\ufeffMy runs\r\n\r\nSuite;Task;Arm;Status;Seconds;Total Tokens;Cost USD\r\n"
        "s;007;direct;Solved;1.234,5;12.000;N/A\r\n;;;;;;\r\n",
    )
    pd.testing.assert_frame_equal(plain.drop(columns="where"), saved.drop(columns="where"))
    assert plain.loc[0, ["task", "epoch", "cutoff_seconds"]].tolist() == ["007", 1, 18_000]


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("s,b,direct,solved,-1,5", "seconds '-1' is negative"),
        ("s,b,direct,solved,1e999,5", "seconds '1e999' is not 0 or between"),
        ("s,b,direct,solved,soon,5", "seconds 'soon' is not a number"),
        ("s,b,direct,done,1,5", "status 'done' is not one of solved, unsolved"),
        ("s,,direct,solved,1,5", "task is missing"),
        ("s,a,direct,solved,1,5", r"a second run of direct on s/a in epoch 1.*line 2"),
        ("s,b,Direct,solved,1,5", "arm 'Direct' is also spelled 'direct'"),
        ("s,b,direct,solved,1,5,1.5", "epoch '1.5' is not a whole number"),
        ("s,b,direct,solved,1,5,1,guessed", "source 'guessed' is not one of"),
        ("s,b,direct,solved,1,5,1,,maybe", "assisted 'maybe' is not one of"),
    ],
)
def test_a_bad_row_is_refused_by_line_and_column(tmp_path, row, message):
    with pytest.raises(Refusal, match=f"line 3: {message}"):
        read(tmp_path, f"{HEADER},epoch,source,assisted\ns,a,direct,solved,1,5\n{row}\n")


def test_many_bad_rows_are_named_together_up_to_ten(tmp_path):
    with pytest.raises(Refusal, match=r"(?s)line 2:.*line 11:.*And 5 more"):
        read(tmp_path, HEADER + "\ns,a,direct,done,1,1" * 15)


def test_any_figure_may_be_blank_and_other_columns_may_hold_anything(tmp_path):
    runs = read(tmp_path, f"{HEADER},score,attempts\ns,a,direct,solved,,NaN,C,many\n")
    assert runs[["seconds", "total_tokens", "score"]].isna().all(axis=None)


def test_no_table_and_no_runs_are_refused(tmp_path):
    with pytest.raises(Refusal, match="does not exist"):
        read_runs([tmp_path])
    with pytest.raises(Refusal, match="no runs"):
        read(tmp_path, HEADER)


def test_shards_merge_but_may_not_overlap(tmp_path):
    one = write_table(tmp_path / "one", [run("a", "direct")])
    two = write_table(tmp_path / "two", [run("b", "direct")])
    assert read_runs([two, one / "runs.csv"])["task"].tolist() == ["a", "b"]
    with pytest.raises(Refusal, match="a second run"):
        read_runs([one, two, one])


def test_one_arm_at_several_slot_counts_becomes_several_arms():
    rows = [run("a", "direct", slots=1), *(run("a", "cairn", slots=n) for n in (1, 6))]
    assert check_runs(pd.DataFrame(rows))["arm"].tolist() == ["cairn-1", "cairn-6", "direct"]


def test_a_data_frame_keeps_its_numbers_and_is_checked_too():
    checked = check_runs(pd.DataFrame([run("a", "direct", 12.345, 123.456)]))
    assert checked.loc[0, ["seconds", "total_tokens"]].tolist() == [12.345, 123.456]
    with pytest.raises(Refusal, match=r"row 1: seconds .* is negative"):
        check_runs(pd.DataFrame([run("a", "direct"), run("b", "direct", -1)]))


def test_floats_in_a_data_frames_other_columns_read_as_they_were_typed():
    rows = [run(1.1, "direct", assisted=1), run(2, "direct", assisted=None)]
    checked = check_runs(pd.DataFrame(rows))
    assert checked[["task", "assisted"]].to_numpy().tolist() == [["1.1", True], ["2", False]]


def test_an_accent_typed_in_two_ways_names_one_task():
    rows = [run("caf\u00e9", "direct"), run("cafe\u0301", "cairn")]
    assert check_runs(pd.DataFrame(rows))["task"].nunique() == 1
