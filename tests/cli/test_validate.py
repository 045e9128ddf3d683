from cairn_eval.cli.main import main


def test_the_smoke_suite_is_sound(capsys):
    assert main(["validate", "smoke"]) == 0
    assert capsys.readouterr().out.endswith("5 of 5 passed.\n")


def test_an_unsound_task_is_named_and_fails_the_command(tmp_path, capsys):
    sheet = tmp_path / "own.csv"
    sheet.write_text(
        "id,statement,answer\nsound,12 squared?,144\nleaky,Is 144 it?,144\nother,Eh?,1"
    )
    assert main(["validate", str(sheet), "--tasks", "leaky, sound"]) == 1
    leaky, sound, summary = capsys.readouterr().out.splitlines()
    assert leaky.split()[:2] == ["leaky", "failed"]
    assert leaky.endswith("The answer is in the prompt.")
    assert sound.split()[:2] == ["sound", "passed"]
    assert summary == "1 of 2 passed, 1 failed."


def test_an_unknown_task_is_refused(capsys):
    assert main(["validate", "frontiermath", "--tasks", "fm-bmo-optimisation"]) == 2
    assert "did you mean 'fm-bmo-optimization'" in capsys.readouterr().err
