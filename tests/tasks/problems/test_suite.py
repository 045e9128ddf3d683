import pytest

from cairn_eval.cli.main import main
from cairn_eval.harness.scoring.grade import grade
from cairn_eval.harness.validate import Soundness, validate
from cairn_eval.tasks.problems.suite import problems

SHEET = """\
id,statement,answer,answer_type
count,How many?,-1100,integer
half,How much?,\\frac{1}{2},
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
        ("count", r"\boxed{-1,100}", True),
        ("count", "-1100 or 1100", False),
        ("count", "-1000 - 100", False),
        ("half", "The answer is $0.5$.", True),
        ("half", "2", False),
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


def test_an_answer_that_is_taken_as_text_is_named(sheet, capsys):
    problems(str(sheet))
    assert capsys.readouterr().err == "mine.csv: answers compared as exact text: city.\n"


def test_a_run_takes_its_columns_from_a_flag_or_its_file_and_can_be_resumed(tmp_path):
    (tmp_path / "set.csv").write_text("text,gold\nHalf of one?,1/2\n")
    (tmp_path / "plan.yaml").write_text("suite: set.csv\ncolumns: {statement: text, answer: gold}")
    flags = ["--model=sim", "--arms=direct", "--no-report", "-M", "latency=0"]
    by_flag = [str(tmp_path / "set.csv"), "--columns", "statement=text,answer=gold"]
    assert main(["run", *by_flag, *flags, "--dry-run"]) == 0
    assert main(["run", str(tmp_path / "plan.yaml"), *flags, f"--out={tmp_path / 'out'}"]) == 0
    assert main(["run", str(tmp_path / "out"), "--no-report"]) == 0


def test_a_sound_file_validates(sheet):
    task = problems(str(sheet))
    assert [each.status for each in validate(task, list(task.dataset)[:2])] == [
        Soundness.PASSED
    ] * 2


def test_the_recorded_hash_follows_the_content_and_not_the_way_it_was_saved(sheet):
    first = problems(str(sheet)).metadata
    sheet.write_text("\ufeff" + SHEET.replace(",", ";"), newline="\r\n")
    assert problems(str(sheet)).metadata == first
    sheet.write_text(SHEET.replace("1100", "1101"))
    assert problems(str(sheet)).metadata["problems_sha256"] != first["problems_sha256"]
    assert first["problems"] == "mine.csv"
