from cairn_eval.harness.tools import OUTPUT_BYTES
from cairn_eval.simulation.request import call
from cairn_eval.tasks.smoke.families import generate
from tests.runs import in_turn, run


def test_bash_reports_output_exit_codes_timeouts_and_keeps_background_jobs(tmp_path):
    commands = [
        call("bash", command="echo out; echo err >&2; exit 3"),
        call("bash", command="true", timeout=10**400),
        call("bash", command="echo begun; sleep 600", timeout=1),
        call("bash", command="sleep 600 & echo $! > job"),
        call("bash", command="kill -0 $(cat job) && echo alive"),
        call("bash", command="echo first; seq 1000000; echo last"),
    ]

    failed, quiet, slow, _, job, long = run(tmp_path, in_turn(commands)).results("bash")[:6]

    assert failed.split() == ["out", "err", "[exit", "code", "3]"]
    assert quiet == "[no output]"
    assert slow.startswith("begun") and slow.endswith("[killed after 1 s]")
    assert job.strip() == "alive"
    assert long.startswith("first") and long.strip().endswith("last")
    assert len(long) < OUTPUT_BYTES + 200


def test_files_are_written_edited_and_read_by_lines_whatever_their_names(tmp_path):
    path = "a dir/-it's $(odd).txt"
    calls = [
        call("write", path=path, content="one\ntwo\ntwo\nfour\n"),
        call("edit", path=path, old="one", new="ünø"),
        call("edit", path=path, old="two", new="2"),
        call("edit", path="absent", old="a", new="b"),
        call("read", path=path),
        call("read", path=path, offset=2, limit=2),
        call("read", path="absent"),
        call("write", path="a dir", content=""),
    ]

    result = run(tmp_path, in_turn(calls))

    assert result.results("read")[:2] == ["ünø\ntwo\ntwo\nfour\n", "two\ntwo\n[more from line 4]\n"]
    assert "No such file" in result.results("read")[2]
    assert "occurs 2 times" in result.results("edit")[1]
    assert result.results("edit")[2].startswith("Could not read absent")
    assert result.results("write")[1].startswith("Could not write a dir")


def test_an_agent_can_read_no_host_variable_no_answer_and_none_of_the_harness(
    tmp_path, monkeypatch
):
    monkeypatch.setenv("OPENAI_API_KEY", "host-secret")
    look = (
        "env; cat /proc/[0-9]*/environ /proc/[0-9]*/cmdline; grep -rs . . /tmp ~; "
        f"ls {tmp_path} {__file__}; python3 -c 'import cairn_eval'"
    )

    seen = run(tmp_path, in_turn(call("bash", command=look))).results("bash")[0]

    assert "PATH=" in seen
    assert "host-secret" not in seen
    assert generate("power").answer not in seen
    assert "runs.csv" not in seen and f"cannot access '{__file__}'" in seen
    assert "No module named 'cairn_eval'" in seen
