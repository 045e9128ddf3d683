"""`race` is refused for tools that keep state where every racer would change it."""

import pytest
from inspect_ai.tool import ToolDef

from cairn_eval.harness.errors import Refusal
from cairn_eval.harness.inputs.shared_state import SharedState, SharesState
from cairn_eval.harness.record.rows import read_rows
from cairn_eval.simulation.request import call
from tests.harness.scoring.tasks import run_task, submit
from tests.runs import in_turn

TOOL = """
import dataclasses, sqlite3

LOG, COUNT, PRICES = [], 0, {"a": {"cost": 1}}
DB = sqlite3.connect(":memory:")
DB.execute("create table notes (text)")

@dataclasses.dataclass
class Bank:
    balance: int = 0
    opened = []

    def pay(self):
        self.balance += 1

BANK = Bank()

def note(text):
    LOG.append(text)

def make():
    made, calls = [], 0

    async def act(item: str, default: list[str] = []):
        nonlocal calls
        global COUNT
        BODY
        return "Done."

    return ToolDef(act, description="Act.", parameters={"item": "Which.", "default": "None."})
"""


def source(body):
    return TOOL.replace("BODY", body)


async def try_twice(body, *, made_once):
    module = {"__name__": __name__, "ToolDef": ToolDef}
    exec(source(body), module)
    first = module["make"]()
    second = first if made_once else module["make"]()
    await SharedState([[first], [second]]).try_tools([second])


@pytest.mark.anyio
@pytest.mark.parametrize(
    ("body", "name"),
    [
        ("COUNT += 1", "COUNT"),
        ("note(item)", "LOG"),
        ("entry = PRICES[item]; entry['cost'] = 2", "PRICES"),
        ("BANK.pay()", "BANK"),
        ("Bank().opened.append(item)", "Bank"),
        ("DB.execute('insert into notes values (1)')", "DB"),
    ],
)
async def test_state_in_a_module_is_found_and_named(body, name):
    with pytest.raises(SharesState, match=f"`{name}`"):
        await try_twice(body, made_once=False)


@pytest.mark.anyio
@pytest.mark.parametrize("body", ["made.append(PRICES[item])", "calls += 1", "default.append(1)"])
async def test_a_closure_is_shared_only_if_it_is_made_once(body):
    await try_twice(body, made_once=False)
    with pytest.raises(SharesState):
        await try_twice(body, made_once=True)


def run_with_tool(folder, body, script, arms="race"):
    settings = {"solver": "[use_tools(make()), generate()]", "arms": arms, "slots": 2}
    return run_task(folder, script=script, more=source(body), **settings)


def test_race_alone_is_refused_before_spending(tmp_path):
    with pytest.raises(Refusal, match="`made` in a module or a closure"):
        run_with_tool(tmp_path, "made.append(item)", pytest.fail)

    assert run_with_tool(tmp_path, "made.append(item)", in_turn("right"), "direct").row.score == 1


def test_tools_that_only_read_what_they_share_may_race(tmp_path):
    script = in_turn(call("act", item="a"), submit("right"))

    assert run_with_tool(tmp_path, "PRICES[item]['cost']", script).row.score == 1


def test_a_change_that_only_real_arguments_make_stops_the_experiment_unscored(tmp_path):
    script = in_turn(call("act", item="real"), submit("right"))

    with pytest.raises(Refusal, match="`LOG` in a module"):
        run_with_tool(tmp_path, "item == 'real' and note(item)", script)

    assert [row.score for row in read_rows(tmp_path / "out" / "runs.csv")] in ([], [None])
