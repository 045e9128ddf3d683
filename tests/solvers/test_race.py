import pytest

from cairn_eval.simulation.request import call
from cairn_eval.solvers import race
from tests.runs import run, turn, until


@pytest.mark.parametrize(("megabytes", "kind"), [(64, "regular file"), (-1, "symbolic link")])
def test_each_racer_has_the_tasks_files_and_its_own(tmp_path, monkeypatch, megabytes, kind):
    monkeypatch.setattr(race, "COPY_MEGABYTES", megabytes)
    seen = {}

    async def script(request, session):
        if turn(request) == 0:
            return call("write", path=f"{session.id}.txt", content="mine")
        if turn(request) == 1:
            await until(lambda: all(s.calls["write"] for s in session.run.working.values()))
            return call("bash", command="stat -c %F app.log; echo *.txt")
        seen[session.id] = request.results("bash")[0].strip()
        await until(lambda: len(seen) == 3)

    result = run(tmp_path, script, arms="race", tasks="count-lines", slots=3)

    assert seen == {id: f"{kind}\n{id}.txt" for id in ("s001", "s002", "s003")}
    assert result.ending == ("solved", "accepted")


def test_the_first_accepted_answer_stops_the_others(tmp_path):
    async def script(request, session):
        if session.id != "s002":
            await until(lambda: False)

    result = run(tmp_path, script, arms="race", slots=3)

    assert [event.session for event in result.events("answer")] == ["s002"]
    assert (result.row["status"], result.row["cancelled_calls"]) == ("solved", "2")


def test_racers_share_the_runs_attempts(tmp_path):
    def script(request, session):
        return call("submit_answer", answer=f"{session.id} {turn(request)}")

    result = run(tmp_path, script, arms="race", slots=3, attempts=4)

    assert result.ending == ("unsolved", "no_attempts")
    assert result.row["attempts"] == "4"


def test_a_folder_that_cannot_be_made_is_our_error_and_not_a_miss(tmp_path, monkeypatch):
    monkeypatch.setattr(race, "FOLDER", "/dev/null/racer")

    result = run(tmp_path, arms="race", slots=1)

    assert result.ending == ("error", "harness")
    assert "/dev/null" in result.causes[0]
