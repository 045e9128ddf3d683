import subprocess
import sys

import pytest
from inspect_ai.model import get_model, get_model_info

from cairn_eval.harness.errors import Refusal
from cairn_eval.harness.inspect_compat.speed import preload_first_call
from cairn_eval.harness.models.connect import connect, redact, secrets, warm
from cairn_eval.harness.models.usage import Price
from tests.harness.models.talk import LOOK, Talk, connect_to
from tests.ledger import KEY, MODEL, Ledger, calls

URL = "http://127.0.0.1:1/v1"


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("openai-api/nokey/model", {"args": {}}, "NOKEY_API_KEY"),
        ("anthropic/claude-sonnet-4-5", {"args": {}}, "ANTHROPIC_API_KEY"),
        ("openai-api/nourl/model", {"base_url": None}, "NOURL_BASE_URL"),
        ("gpt-5", {}, "<api_name>/<model_name>"),
        ("nobody/model", {}, "nobody"),
        (MODEL, {"args": {"api_key": KEY, "colour": 1}}, "colour"),
        (MODEL, {"args": {"api_key": KEY + "\r"}}, "stray"),
        (MODEL, {"base_url": "127.0.0.1:1/v1"}, "must start with"),
        (MODEL, {"generate": {"temprature": 1}}, "did you mean 'temperature'"),
        (MODEL, {"generate": {"temperature": "hot"}}, "temperature.*number"),
    ],
)
def test_bad_settings_are_refused_in_a_line(monkeypatch, name, options, message):
    for variable in ("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"):
        monkeypatch.delenv(variable, raising=False)
    with pytest.raises(Refusal, match=message) as refusal:
        connect(name, **{"base_url": URL, "args": {"api_key": KEY}} | options)
    assert "\n" not in str(refusal.value)
    assert KEY not in str(refusal.value)


def test_the_papers_model_has_its_context_size():
    model = connect("openai-api/zai/glm-5.1-highspeed", base_url=URL, args={"api_key": KEY})
    assert get_model_info(model).input_tokens == 202_752


def test_credentials_are_found_wherever_they_are_given():
    model = connect(
        MODEL,
        base_url="http://me:url-password@127.0.0.1:1",
        args={"api_key": KEY, "default_headers": {"X-Gateway-Token": "gateway-secret"}},
        generate={"extra_headers": {"Authorization": "Bearer header-secret"}},
    )
    assert secrets(model) == {KEY, "url-password", "gateway-secret", "header-secret"}
    assert redact(f"Bad: {KEY}, gateway-secret.") == "Bad: [redacted], [redacted]."


@pytest.mark.anyio
async def test_cost_follows_the_price_and_is_unknown_without_one():
    with Ledger() as ledger:
        price = Price(input=2, cached=0.5, output=10)
        priced = Talk(connect_to(ledger, price=price))
        await priced.turn()
        await priced.turn()
        dollars = sum(2 * e.input + 0.5 * e.cached + 10 * e.output for e in ledger.entries) / 1e6
        unpriced = Talk(connect_to(ledger))
        await unpriced.turn()
    assert priced.account.usage.cached_tokens > 0
    assert priced.account.usage.cost_usd == pytest.approx(dollars)
    assert unpriced.account.usage.cost_usd is None


@pytest.mark.anyio
async def test_warming_prepares_the_provider_and_sends_nothing():
    with Ledger() as ledger:
        model, lines = connect_to(ledger), []
        model.api.prepare = lambda progress: progress("Loading")
        await warm(model, lines.append)
    assert (lines, ledger.entries) == (["Loading"], [])


@pytest.mark.anyio
async def test_the_request_is_the_one_that_inspect_would_send():
    settings = {"temperature": 0.5, "extra_body": {"thinking": {"type": "enabled"}}}
    with Ledger(lambda request: calls("look", page="é") | {"content": "Looking."}) as ledger:
        ours = connect_to(ledger, generate=settings)
        talk = Talk(ours)
        await talk.turn("結果")
        await talk.reply([LOOK])
        stock = get_model(
            MODEL,
            base_url=ledger.url,
            api_key=KEY,
            config=ours.config,
            strict_tools=False,
            stream=True,
        )
        await stock.generate(talk.messages[:-1], [LOOK])
    _, sent, expected = ledger.entries
    assert sent.request == expected.request
    assert sent.request_bytes == expected.request_bytes


def test_a_warm_model_imports_nothing_on_the_clock_and_no_other_providers_sdk():
    script = """
import sys, anyio
from cairn_eval.harness.inspect_compat.speed import tune_own_process
from cairn_eval.harness.inspect_compat.speed import preload_first_call
from cairn_eval.harness.models.connect import warm
from tests.harness.models.talk import Talk, connect_to
from tests.ledger import Ledger

async def main():
    with Ledger() as ledger:
        model = connect_to(ledger)
        await warm(model)
        tune_own_process()
        before = set(sys.modules)
        await Talk(model).turn()
    print(sorted(set(sys.modules) - before), "anthropic" in sys.modules)

anyio.run(main)
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "[] False\n"


def test_warming_shows_nothing_in_a_notebook(monkeypatch):
    shown = []
    monkeypatch.setattr("rich.console._is_jupyter", lambda: True)
    monkeypatch.setattr("rich.jupyter.display", lambda segments, text: shown.append(text))
    monkeypatch.setenv("INSPECT_TRACEBACK_LOCALS", "1")  # Or Inspect may have drawn it before.

    preload_first_call(connect("sim"))

    assert shown == []
