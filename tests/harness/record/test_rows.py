import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cairn_eval.harness.errors import Refusal
from cairn_eval.harness.record.rows import Row, format_rows, read_rows, read_table

ROW = Row(suite="s", task="t", arm="a", status="solved", seconds=1.234, total_tokens=1234)

names = st.text(st.characters(exclude_categories=["Cs"], exclude_characters="\r"), min_size=1)
amounts = st.integers(0, 10**10).map(lambda millionths: millionths / 10**6)


@settings(max_examples=60)
@given(names, amounts, st.none() | amounts.map(lambda score: round(1 - score, 6)))
def test_the_runner_reads_back_exactly_what_it_wrote(tmp_path_factory, task, seconds, score):
    row = Row(suite="s", task=task, arm="a", status="refused", seconds=seconds, score=score)
    file = tmp_path_factory.getbasetemp() / "runs.csv"
    file.write_text(format_rows([row, ROW]), encoding="utf-8")
    assert read_rows(file) == [row, ROW]


@pytest.mark.parametrize(
    ("old", "new"),
    [("1234,", '"1,234",'), ("false", "FALSE"), ("1.234", ""), (",", ";"), ("solved", "Solved")],
)
def test_an_edited_table_is_read_for_a_report_but_never_for_rewriting(tmp_path, old, new):
    file = tmp_path / "runs.csv"
    file.write_text(format_rows([ROW]).replace(old, new))
    (values,) = read_table(file).values()
    assert (values["status"], values["total_tokens"], values["assisted"]) == ("solved", 1234, False)
    with pytest.raises(Refusal, match="has been edited"):
        read_rows(file)
