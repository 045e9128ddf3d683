import pytest

from cairn_eval.cli.main import main
from cairn_eval.tasks.frontiermath import suite

TASK = "fm-five-variable-asymptotics"


@pytest.fixture
def submission(tmp_path):
    def saved(content):
        path = tmp_path / "submission"
        path.write_bytes(content)
        return str(path)

    return saved


@pytest.mark.parametrize(
    ("content", "code", "output"),
    [
        (b"\xef\xbb\xbfdef answer():\r\n    return 214\r\n", 0, "accepted\n"),
        (b"def answer(): return 2140", 1, "incorrect: it is not equal to the reference\n"),
        (b"def answer(): raise OSError('\\x1b[2J')", 1, "incorrect: it raised OSError: \\x1b[2J\n"),
    ],
)
def test_the_exit_code_is_the_verdict(submission, capsys, content, code, output):
    assert main(["grade", "frontiermath", TASK, submission(content), "--sandbox", "bwrap"]) == code
    assert capsys.readouterr().out == output


def test_a_first_check_says_what_it_installs(submission, capsys, monkeypatch, tmp_path):
    monkeypatch.setenv("CAIRN_CACHE", str(tmp_path))
    monkeypatch.setattr(suite, "LIBRARIES", {"mpmath": suite.LIBRARIES["mpmath"]})
    code = submission(b"def answer(): return 214")
    assert main(["grade", "frontiermath", TASK, code, "--sandbox", "bwrap"]) == 0
    assert "Installing mpmath" in capsys.readouterr().err


def test_a_file_of_problems_is_a_suite(submission, tmp_path):
    sheet = tmp_path / "own.csv"
    sheet.write_text("id,statement,answer\nsum,1 + 1?,2\n")
    assert main(["grade", str(sheet), "sum", submission(b"2\n")]) == 0
    assert main(["grade", str(sheet), "sum", submission(b"3\n")]) == 1
    code = submission(b"def answer(): return 2")
    assert (
        main(["grade", "frontiermath", "sum", code, f"--problems={sheet}", "--sandbox=bwrap"]) == 0
    )


@pytest.mark.parametrize(
    ("task", "content", "message"),
    [("fm-five", b"", "unknown task"), (TASK, "é".encode("utf-16"), "not UTF-8")],
)
def test_bad_input_is_not_a_verdict(submission, capsys, task, content, message):
    assert main(["grade", "frontiermath", task, submission(content)]) == 2
    assert message in capsys.readouterr().err


def test_a_checker_that_fails_is_not_a_verdict(submission, capsys, monkeypatch, tmp_path):
    broken = tmp_path / "bwrap"
    broken.write_text("#!/bin/sh\necho no namespaces >&2; exit 1")
    broken.chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}:/usr/bin:/bin")
    code = submission(b"def answer(): return 214")
    assert main(["grade", "frontiermath", TASK, code, "--sandbox", "bwrap"]) == 2
    assert "no namespaces" in capsys.readouterr().err


def test_an_answer_for_review_is_told_from_a_wrong_one(submission, tmp_path, capsys):
    sheet = tmp_path / "own.csv"
    sheet.write_text("text,gold\nHow many pairs?,floor(n/2)\n")
    command = ["grade", str(sheet), "p001", "--columns=statement=text,answer=gold"]
    assert main([*command, submission(b"ceil((n - 1)/2)")]) == 1
    assert capsys.readouterr().out.startswith("not accepted: for review: it agrees")


def test_the_threshold_is_that_of_a_run(submission, tmp_path, capsys, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "words.py").write_text(
        "from inspect_ai import Task, task\n"
        "from inspect_ai.dataset import Sample\n"
        "from inspect_ai.scorer import f1\n"
        "@task\n"
        "def words():\n"
        "    return Task([Sample('Colours?', target='red blue')], scorer=f1())\n"
    )
    command = ["grade", "words.py", "1", submission(b"red green")]
    assert main(command) == 1
    assert capsys.readouterr().out == "incorrect (score 0.5)\n"
    assert main([*command, "--threshold=0.5"]) == 0
