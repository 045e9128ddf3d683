import pytest
from hypothesis import given
from hypothesis import strategies as st

from cairn_eval.simulation.request import call
from cairn_eval.solvers.agao.attention import attention
from cairn_eval.solvers.team.steps import Step
from tests.runs import FAIL, run, turn


def step(name, relevance, after=()):
    return call("add_step", name=name, task=name, after=list(after), relevance=relevance)


def run_plan(folder, steps, worker=lambda request: None, slots=1, **settings):
    def script(request, session):
        return [*steps, call("run_plan")] if session.role == "reasoner" else worker(request)

    arms = [{"name": "agao", "max_plans": 1, **settings}]
    return run(folder, script, arms=arms, slots=slots)


@given(st.lists(st.integers(1, 5), min_size=1, max_size=12), st.floats(-1, 1))
def test_shares_add_up_follow_relevance_and_narrow_as_tokens_run_out(ratings, left):
    relevance = {Step(str(n), "", []): rating for n, rating in enumerate(ratings)}

    shares = attention(relevance, left)

    assert sum(shares.values()) == pytest.approx(1)
    assert sorted(shares, key=shares.get) == sorted(relevance, key=relevance.get)
    assert max(shares.values()) >= max(attention(relevance, 1).values()) - 1e-9


def test_relevance_and_dependents_decide_order_and_budget(tmp_path):
    steps = [step("minor", 2), step("root", 2), step("major", 5), step("leaf", 2, ["root"])]

    result = run_plan(tmp_path, steps, plan_tokens="1M")

    intents = result.graph().intents
    assert [intent.description for intent in intents] == ["major", "root", "minor", "leaf"]
    assert intents[3].sources == (intents[1].to,)
    first = result.events("attention")[0].detail
    assert first["share"] > 1 / 4 and first["budget"] == round(first["share"] * 10**6)


def test_a_step_that_has_spent_its_share_must_report(tmp_path):
    def worker(request):
        return call("bash", command=f"echo {turn(request)}") if request.may_investigate else None

    result = run_plan(tmp_path, [step("endless", 5)], worker, plan_tokens=5000)

    assert len(result.results("bash")) == 5000 / 100
    assert result.graph().intents[0].state == "concluded"


def test_every_try_at_a_step_is_charged_to_the_plan(tmp_path):
    tries = []

    def worker(request):
        if turn(request) == 0:
            tries.append(request)
            return call("bash", command="true")
        return FAIL if len(tries) < 3 else call("report", result="Done.")

    steps = [step("first", 5), step("last", 5, ["first"])]
    result = run_plan(tmp_path, steps, worker, plan_tokens=100_000)

    assert result.events("attention")[1].detail["budget"] == 100_000 - 4 * 100


def test_a_marginal_step_is_skipped_only_when_tokens_are_short(tmp_path):
    steps = [step("big", 5), step("aside", 1), step("end", 5, ["big"]), step("wild", 9)]

    rich = run_plan(tmp_path / "rich", steps, slots=2)
    poor = run_plan(tmp_path / "poor", steps, slots=2, plan_tokens=5000)

    assert [intent.state for intent in rich.graph().intents] == ["concluded"] * 3
    assert [i.description for i in poor.graph().intents if i.state == "dropped"] == ["aside"]
    assert rich.results("add_step")[3] == "relevance is from 1 to 5."
