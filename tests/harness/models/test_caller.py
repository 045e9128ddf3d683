import random
import socket
from unittest.mock import Mock

import anyio
import pytest

from cairn_eval.harness import suspension
from cairn_eval.harness.models.connect import connect, warm
from cairn_eval.harness.models.faults import ProviderRefusal
from cairn_eval.harness.models.usage import Price
from tests.harness.models.talk import BOTH_APIS, Talk, cancel_when, connect_to
from tests.ledger import KEY, MODEL, PASSING_FAULTS, Ledger, calls, says

pytestmark = pytest.mark.anyio

BRIEF_FAULTS = [fault for fault in PASSING_FAULTS if fault != "stall"]
BAD_REQUEST = (400, {"message": "temperature must be below 2"})


@pytest.mark.parametrize("name", BOTH_APIS)
@pytest.mark.parametrize("fault", BRIEF_FAULTS)
async def test_a_passing_fault_is_ridden_out_and_every_call_is_accounted_for(name, fault):
    with Ledger(script=[fault]) as ledger:
        talk = Talk(connect_to(ledger, name))
        assert (await talk.turn()).text == "Done."
    assert len(talk.account.calls) == len(ledger.entries)
    assert talk.account.usage.total_tokens == ledger.delivered_tokens
    assert talk.account.usage.cancelled_calls == len(ledger.undelivered)
    assert bool(talk.account.usage.cancelled_tokens_estimate) == bool(ledger.undelivered)
    assert not talk.health.outage


@pytest.mark.parametrize("name", BOTH_APIS)
@pytest.mark.slow
async def test_with_a_fifth_of_calls_failing_tokens_match_the_ledger(name):
    rng = random.Random(1)

    def reply(request):
        return calls("look", page=1) if request.get("tools") else says("Nothing found so far.")

    async def session(talk):
        for _ in range(25):
            lines = (f"row {rng.random()} is in order" for _ in range(rng.randrange(40)))
            await talk.turn("\n".join(lines) or "Empty.")

    with Ledger(reply, faults=0.2, seed=3, context=6000) as ledger:
        model = connect_to(ledger, name, generate={"attempt_timeout": 5})
        await warm(model)
        talks = [Talk(model) for _ in range(4)]
        async with anyio.create_task_group() as tasks:
            for talk in talks:
                tasks.start_soon(session, talk)
    usage = sum((talk.account.usage for talk in talks[1:]), talks[0].account.usage)
    assert {"overflow", "stall", "truncated", "no_usage"} <= {e.fault for e in ledger.entries}
    assert usage.total_tokens == ledger.delivered_tokens
    assert usage.cached_tokens == sum(entry.cached for entry in ledger.delivered)
    assert usage.input_tokens + usage.cached_tokens + usage.output_tokens == usage.total_tokens
    assert usage.cancelled_calls == len(ledger.undelivered)
    assert usage.cancelled_tokens_estimate == pytest.approx(ledger.undelivered_tokens, rel=0.25)


@pytest.mark.parametrize("name", BOTH_APIS)
async def test_retry_after_is_obeyed_and_recorded_as_waiting(name):
    with Ledger(script=["rate_limit"], retry_after="0.3") as ledger:
        talk = Talk(connect_to(ledger, name))
        await talk.turn()
    failed, answered = talk.account.calls
    assert (failed.wait_seconds >= 0.3, failed.spent_tokens, answered.wait_seconds) == (True, 0, 0)


async def test_a_suspension_during_a_hold_is_no_part_of_the_hold_or_the_wait(monkeypatch):
    monkeypatch.setattr(suspension, "_ticker", lambda: Mock(suspended=lambda now: now))
    with Ledger(script=["rate_limit"], retry_after="0.05") as ledger:
        talk = Talk(connect_to(ledger))
        await talk.turn()
    assert len(ledger.entries) == 2
    assert (talk.health.held_seconds, talk.account.usage.wait_seconds) == (0, 0)


async def test_a_wait_that_is_cancelled_is_still_recorded():
    with Ledger(script=["rate_limit"], retry_after="3600") as ledger:
        talk = Talk(connect_to(ledger))
        await cancel_when(lambda: talk.health.outage, talk.turn)
    [call] = talk.account.calls
    assert 0 < call.wait_seconds < 3600
    assert call.cancelled_calls == 0


async def test_a_cancelled_first_call_is_estimated_from_other_sessions_counts():
    with Ledger(count=lambda value: len(str(value)), script=[None, "stall"]) as ledger:
        model = connect_to(ledger, "openai-api/ledger/paid", price=Price(input=1, output=1))
        await Talk(model, "word " * 500).turn()
        talk = Talk(model, "word " * 2000)
        await cancel_when(lambda: len(ledger.entries) == 2, talk.turn)
    [call] = talk.account.calls
    assert (call.cancelled_calls, call.total_tokens, len(talk.messages)) == (1, 0, 2)
    assert call.cancelled_tokens_estimate == pytest.approx(ledger.undelivered_tokens, rel=0.1)
    assert call.cost_usd == pytest.approx(call.cancelled_tokens_estimate / 1e6)


async def test_usage_of_zero_is_taken_as_missing():
    with Ledger(count=lambda value: 0) as ledger:
        talk = Talk(connect_to(ledger))
        await talk.turn()
    assert talk.account.usage.cancelled_calls == 1
    assert talk.account.usage.cancelled_tokens_estimate > 0


@pytest.mark.parametrize("name", BOTH_APIS)
async def test_a_bad_key_is_refused_at_once_and_not_repeated(name):
    with Ledger() as ledger, pytest.raises(ProviderRefusal, match="Incorrect API key") as refusal:
        await Talk(connect_to(ledger, name, key="sk-the-wrong-key")).turn()
    assert len(ledger.entries) == 1
    assert "sk-the-wrong-key" not in str(refusal.value)


@pytest.mark.parametrize("name", BOTH_APIS)
@pytest.mark.parametrize(
    "error",
    [
        (429, {"code": "insufficient_quota", "message": "Out of quota."}),
        (429, {"code": "1113", "message": "Please recharge."}),
        (429, {"message": "Paused.", "details": {"error_code": "enforced_spend_limit_reached"}}),
        (400, {"message": "Your credit balance is too low."}),
        (400, {"code": "1211", "message": "Unknown model."}),
    ],
)
async def test_an_account_that_cannot_pay_or_a_missing_model_stops_everything(name, error):
    with Ledger(script=[None, error]) as ledger:
        talk = Talk(connect_to(ledger, name))
        await talk.turn()
        with pytest.raises(ProviderRefusal):
            await talk.turn()


async def test_settings_that_the_provider_never_takes_stop_everything():
    with (
        Ledger(faults=1, kinds=[BAD_REQUEST]) as ledger,
        pytest.raises(ProviderRefusal, match="temperature"),
    ):
        await Talk(connect_to(ledger)).turn()


async def test_an_address_where_nothing_ever_listened_is_refused():
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{closed.getsockname()[1]}"
        talk = Talk(connect(MODEL, base_url=url, args={"api_key": KEY}))
        with pytest.raises(ProviderRefusal, match="base URL"):
            await talk.turn()
    assert talk.account.usage.spent_tokens == 0


async def test_an_address_whose_replies_can_never_be_read_is_refused():
    with (
        Ledger(faults=1, kinds=[(200, "<html>Welcome</html>")]) as ledger,
        pytest.raises(ProviderRefusal, match="Welcome"),
    ):
        await Talk(connect_to(ledger)).turn()


async def test_an_outage_lasts_until_the_provider_answers_again():
    with Ledger(script=[None], faults=1, kinds=["server_error"]) as ledger:
        talk = Talk(connect_to(ledger))
        await talk.turn()
        await cancel_when(lambda: talk.health.outage, talk.turn)
        assert "Something broke" in talk.health.last_fault
        ledger.faults = 0
        await talk.turn()
    assert not talk.health.outage


async def test_no_throttle_holds_back_many_sessions():
    with Ledger(script=["stall"] * 40) as ledger:
        model = connect_to(ledger)

        async def sessions():
            async with anyio.create_task_group() as tasks:
                for _ in range(40):
                    tasks.start_soon(Talk(model).turn)

        await cancel_when(lambda: len(ledger.entries) == 40, sessions)
    assert len(ledger.undelivered) == 40
