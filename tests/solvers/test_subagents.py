from cairn_eval.simulation.request import call
from tests.runs import run, turn, until


def test_every_delegation_of_one_reply_runs_at_once_and_is_reported_in_order(tmp_path):
    working, heard = set(), []

    async def script(request, session):
        if session.role == "subagent":
            part = request.messages[-1].text.rpartition("Your part: ")[2].strip()
            working.add(part)
            await until(lambda: len(working) == 3, seconds=20)
            return call("report", result=f"{part} is done")
        if turn(request) == 0:
            asked = [["a"], [], ["b", "c"], ["one too many"]]
            return [call("delegate", tasks=tasks) for tasks in asked]
        heard.append(request.messages[-1].text)
        return None

    result = run(tmp_path, script, arms=[{"name": "subagents", "max_subagents": 3}])

    assert heard[0].splitlines() == [f"Report {n}: {p} is done" for n, p in enumerate("abc", 1)]
    assert result.results("delegate")[3] == "Give 1 to 3 tasks in one reply."
