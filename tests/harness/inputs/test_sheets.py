import csv

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cairn_eval.harness.errors import Refusal
from cairn_eval.harness.inputs import sheets
from cairn_eval.harness.inputs.cells import guard
from cairn_eval.harness.inputs.sheets import read_sheet

REQUIRED = ["id", "answer_type"]


def read(folder, content):
    path = folder / "sheet.csv"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_sheet(path, REQUIRED)


@pytest.mark.parametrize(
    "content",
    [
        "id,answer_type\na,integer\n",
        "\ufeffid,answer_type\r\na,integer\r\n",
        "id,answer_type\ra,integer",
        "id;answer_type\na;integer\n",
        "id\tanswer_type\na\tinteger\n",
        "sep=;\nid;answer_type\na;integer\n",
        ' ID , Answer Type \n a , "integer"\n',
        "answerType,Id\ninteger,a\n",
        "My problems, second draft\n\nid,answer_type\n,\n\na,integer\n,,\n",
        ",id,answer_type,\n0,a,integer,\n",
        "id,answer_type\na,integer\nid,answer_type\n",
    ],
)
def test_every_way_of_saving_gives_the_same_cells(tmp_path, content):
    assert [row.cells for row in read(tmp_path, content)] == [{"id": "a", "answer_type": "integer"}]


def test_a_row_knows_the_line_that_it_starts_on(tmp_path):
    rows = read(tmp_path, 'Title\nid,answer_type\n"a\r\nb",x\n\nc\n')
    assert [(row.line, row.cells) for row in rows] == [
        (3, {"id": "a\nb", "answer_type": "x"}),
        (6, {"id": "c", "answer_type": ""}),
    ]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "no column named id, answer_type"),
        ("id;kind\na;b\n", "no column named answer_type"),
        ("id,answer_type,ID\n", "line 1: two columns are named id"),
        ("id,answer_type\na,1,000\n", "line 2: 3 cells under a header of 2"),
        ('id,answer_type\na,"open\nb,c\n', "line 2: .*quotes"),
        ("id,answer_type\n".encode("utf-16"), "not UTF-8"),
    ],
)
def test_a_broken_sheet_is_refused_with_its_cause(tmp_path, content, message):
    with pytest.raises(Refusal, match=message):
        read(tmp_path, content)


def test_an_oversized_sheet_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(sheets, "MAX_BYTES", 5)
    with pytest.raises(Refusal, match="over the limit"):
        read(tmp_path, "id,answer_type\n")


cell = st.text("ab=+'\",;|\t\n é", min_size=1).map(str.strip).filter(bool)


@given(st.lists(st.tuples(cell, cell)), st.sampled_from(",;\t"))
def test_written_cells_read_back_unchanged(tmp_path_factory, rows, separator):
    path = tmp_path_factory.getbasetemp() / "round-trip.csv"
    with path.open("w", encoding="utf-8", newline="") as file:
        guarded = [map(guard, row) for row in rows]
        csv.writer(file, delimiter=separator).writerows([REQUIRED, *guarded])
    assert [tuple(row.cells.values()) for row in read_sheet(path, REQUIRED)] == rows
