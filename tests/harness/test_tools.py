import base64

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


def test_a_tilde_is_the_home_folder(tmp_path):
    calls = [
        call("write", path="~/a.txt", content="one"),
        call("edit", path="~agent/a.txt", old="one", new="two"),
        call("write", path="~$(b)", content=""),
        call("read", path="~/a.txt"),
        call("bash", command="cat ~/a.txt; ls -d ./~*"),
    ]

    result = run(tmp_path, in_turn(calls))

    assert (result.results("read")[0], result.results("bash")[0]) == ("two", "two./~$(b)\n")


def test_an_edit_keeps_the_files_line_endings_and_encoding(tmp_path):
    calls = [
        call("bash", command=r"printf 'caf\351\r\none\r\ntwo\r\nunix\nlast\r\nend' >file"),
        call("edit", path="file", old="one\ntwo", new="1\n2\n3"),
        call("edit", path="file", old="unix", new="u\nx"),
        call("edit", path="file", old="end", new="e\nd"),
        call("edit", path="file", old="2\r\n", new="2\n"),
        call("bash", command="base64 file"),
    ]

    edited = base64.b64decode(run(tmp_path, in_turn(calls)).results("bash")[1])

    assert edited == b"caf\xe9\r\n1\r\n2\n3\r\nu\nx\nlast\r\ne\r\nd"


def test_a_huge_or_endless_file_gets_a_line_and_is_not_stored(tmp_path):
    calls = [
        call("bash", command="yes $(seq 9999) | head -c 115M >big"),
        call("edit", path="big", old="y", new="n"),
        call("edit", path="/dev/zero", old="y", new="n"),
        call("edit", path="x" * 5000, old="y", new="n"),
        call("read", path="big", limit=10**9),
    ]

    big, endless, long = run(tmp_path, in_turn(calls)).results("edit")[:3]

    assert big == "Could not read big: it is over 4 MB. Use bash."
    assert "over 4 MB" in endless
    assert long.startswith("A path may have at most 4,096")
    assert sum(file.stat().st_size for file in tmp_path.rglob("*")) < 2**21


OWN_TOOLS = '''
from inspect_ai import Task, task
from inspect_ai.dataset import Sample
from inspect_ai.model import ContentText
from inspect_ai.scorer import match
from inspect_ai.solver import generate, use_tools
from inspect_ai.tool import ToolDef, ToolError

async def flood(how: str):
    """Say too much.

    Args:
        how: As what.
    """
    text = "x" * 2**24
    if how == "error":
        raise ToolError(text)
    return text if how == "text" else [ContentText(text=text)]

@task
def flooding():
    tools = use_tools(ToolDef(flood, max_output=0).as_tool())
    return Task([Sample("Say a.", target="a")], solver=[tools, generate()], scorer=match())
'''


def test_no_huge_result_error_or_argument_is_shown_or_stored(tmp_path):
    (tmp_path / "own.py").write_text(OWN_TOOLS)
    calls = [call("flood", how=how) for how in ("text", "list", "error")]
    calls.append(call("write", path="big", content="x" * 2**23))
    shown = []

    def script(request, session):
        results = [message for message in session.messages if message.role == "tool"]
        shown.extend(len(each.error.message if each.error else each.text) for each in results)
        return call("submit_answer", answer="a") if results else calls

    result = run(tmp_path / "out", script, suites=[str(tmp_path / "own.py")], tasks=None)

    assert result.results("write") == ["Could not write big: it is over 4 MB. Use bash."]
    assert len(shown) == 4 and 2**20 < max(shown) < 2**20 + 100
    assert (result.folder / result.row["graph"]).stat().st_size < 2**22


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
