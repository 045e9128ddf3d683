import pytest

from cairn_eval.harness.scoring.grade import grade
from cairn_eval.harness.validate import Soundness, validate
from cairn_eval.tasks.problems.suite import problems

SHEET = """\
id,statement,answer,answer_type
count,How many?,-1100,
city,Which city?,São Paulo,
area,What area?,pi*sqrt(2)/4,sympy
"""


@pytest.fixture
def sheet(tmp_path):
    path = tmp_path / "mine.csv"
    path.write_text(SHEET)
    return path


@pytest.mark.anyio
@pytest.mark.parametrize(
    ("id", "submission", "accepted"),
    [
        ("count", " -01100\n", True),
        ("count", "1100", False),
        ("count", "-1100.0", False),
        ("count", "-1100 or 1100", False),
        ("count", "-1000 - 100", False),
        ("city", "São Paulo\r\n", True),
        ("city", "Sa\u0303o Paulo", True),
        ("city", "são paulo", False),
        ("city", "São Paulo, Lima", False),
        ("area", "pi / 2^(3/2)", True),
        ("area", "1.1107207345395915", False),
        ("area", "", False),
    ],
)
async def test_only_the_answer_itself_is_accepted(sheet, id, submission, accepted):
    task = problems(str(sheet))
    [sample] = [sample for sample in task.dataset if sample.id == id]
    assert (await grade(task, sample, submission)).accepted == accepted


def test_a_sound_file_validates(sheet):
    task = problems(str(sheet))
    assert [each.status for each in validate(task, list(task.dataset))] == [Soundness.PASSED] * 3


def test_the_recorded_hash_follows_the_content_and_not_the_way_it_was_saved(sheet):
    first = problems(str(sheet)).metadata
    sheet.write_text("\ufeff" + SHEET.replace(",", ";"), newline="\r\n")
    assert problems(str(sheet)).metadata == first
    sheet.write_text(SHEET.replace("1100", "1101"))
    assert problems(str(sheet)).metadata["problems_sha256"] != first["problems_sha256"]
    assert first["problems"] == "mine.csv"
