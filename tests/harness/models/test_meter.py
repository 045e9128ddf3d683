"""Calls inside a real eval, whose model does not come from `connect`."""

import json

import pytest
from inspect_ai import Task, eval
from inspect_ai.agent import deepagent, run
from inspect_ai.dataset import Sample
from inspect_ai.model import get_model
from inspect_ai.solver import solver

from cairn_eval.harness.models.connect import warm
from cairn_eval.harness.models.health import ProviderHealth
from cairn_eval.harness.models.meter import metered, unmetered
from tests.harness.models.talk import BOTH_APIS, Account, Talk, cancel_when
from tests.ledger import MODEL, Ledger, calls, says


@pytest.fixture
def evaluate(tmp_path):
    def evaluate(work, ledger, name=MODEL, key=None, **settings):
        @solver
        def doing_work():
            async def solve(state, generate):
                await warm(get_model())
                await work()
                return state

            return solve

        [log] = eval(
            Task([Sample("The task.")], solver=doing_work()),
            get_model(name, base_url=ledger.url, api_key=key or ledger.key, memoize=False),
            log_dir=str(tmp_path),
            log_format="json",
            display="none",
            **settings,
        )
        return log

    return evaluate


@pytest.mark.parametrize("log_model_api", [True, False])
def test_calls_are_in_inspects_log_and_keep_the_evals_settings(evaluate, log_model_api):
    with Ledger(script=["server_error"]) as ledger:
        log = evaluate(
            lambda: Talk(get_model()).turn(), ledger, temperature=0.25, log_model_api=log_model_api
        )
    failed, answered = (event for event in log.samples[0].events if event.event == "model")
    assert "Something broke" in failed.error
    assert bool(answered.call) == log_model_api
    assert log.stats.model_usage[MODEL].total_tokens == ledger.delivered_tokens
    assert [entry.request["temperature"] for entry in ledger.entries] == [0.25, 0.25]


@pytest.mark.parametrize("name", BOTH_APIS)
@pytest.mark.parametrize(
    "work",
    [lambda: Talk(get_model()).turn(), lambda: get_model().generate("Grade this.")],
    ids=["session", "grader"],
)
def test_a_key_that_the_provider_echoes_does_not_reach_the_log(evaluate, tmp_path, name, work):
    with Ledger() as ledger:
        evaluate(work, ledger, name, key="sk-the-wrong-key", log_model_api=True)
    [text] = [path.read_text() for path in tmp_path.glob("*.json")]
    assert "Incorrect API key: [redacted]" in text
    assert "sk-the-wrong-key" not in text


def test_a_foreign_agent_and_its_subagent_are_metered_through_faults(evaluate):
    def reply(request):
        offered = {tool["function"]["name"] for tool in request["tools"]}
        if "Dig here" in request["messages"][1]["content"]:
            return calls("submit", answer="7") if "submit" in offered else says("It is 7.")
        if request["messages"][-1]["role"] == "tool":
            return calls("submit", answer="7")
        return calls("agent", subagent_type="general", prompt="Dig here")

    async def work():
        with metered(on_call=account, health=ProviderHealth()):
            await run(deepagent(), "Find the number.")

    account = Account()
    with Ledger(reply, script=["rate_limit", None, "dropped"]) as ledger:
        log = evaluate(work, ledger)
    assert log.status == "success", log.error
    assert "Dig here" in json.dumps(ledger.undelivered[0].request["messages"][1])
    assert len(account.calls) == len(ledger.entries)
    assert account.usage.total_tokens == ledger.delivered_tokens
    assert account.usage.cancelled_calls == 1
    assert account.usage.wait_seconds > 0


def test_any_models_calls_are_metered_cancelled_or_not_but_a_graders_are_not(evaluate):
    async def work():
        other = get_model("openai-api/ledger/other", base_url=ledger.url, api_key=ledger.key)
        with metered(on_call=account, health=ProviderHealth()):
            await other.generate("Think.")
            with unmetered():
                await get_model().generate("Grade this.")
            await cancel_when(lambda: len(ledger.entries) == 3, lambda: other.generate("More."))
        await get_model().generate("Grade this.")

    account = Account()
    with Ledger(script=[None, None, "stall"]) as ledger:
        log = evaluate(work, ledger)
    assert (log.status, len(ledger.entries)) == ("success", 4)
    assert [(call.total_tokens, call.cancelled_calls) for call in account.calls] == [
        (ledger.entries[0].total, 0),
        (0, 1),
    ]
