"""A model for each arm and each role, in whole runs against servers that keep their own ledgers."""

import json
from contextlib import ExitStack

import pytest
import yaml
from inspect_ai.model import get_model_info

from cairn_eval.analysis.report import wording
from cairn_eval.cli.main import main
from cairn_eval.harness.errors import Refusal
from cairn_eval.harness.models import remedies
from cairn_eval.harness.models.profile import label_of
from cairn_eval.harness.record.rows import read_rows
from tests.harness.experiment.test_accounting import reply
from tests.ledger import Ledger, calls, says
from tests.runs import run

STRONG, CHEAP = "openai-api/strong/big", "openai-api/cheap/small"
DEAR_PRICE = {"input": 500, "cached": 50, "output": 2500}
LOW_PRICE = {"input": 20, "cached": 2, "output": 80}


@pytest.fixture
def serve(monkeypatch):
    """Starts a server with a key of its own, as the provider `openai-api/NAME`."""
    monkeypatch.setattr(remedies, "FIRST_WAIT_SECONDS", 0.01)
    with ExitStack() as servers:

        def start(name, play=reply, **options):
            ledger = servers.enter_context(Ledger(play, **options))
            ledger.key = f"sk-{name}-0123456789"
            monkeypatch.setenv(f"{name.upper()}_API_KEY", ledger.key)
            monkeypatch.setenv(f"{name.upper()}_BASE_URL", ledger.url)
            return ledger

        yield start


def dollars(ledger, price):
    entries = ledger.delivered
    return sum(getattr(each, part) * price[part] for each in entries for part in price) / 1e6


def with_workers(worker, **more):
    arms = [{"name": "cairn", "models": {"worker": worker}}]
    return {"model": STRONG, "arms": arms, "tasks": "branches-2x2", "slots": 1} | more


def test_a_strong_reasoner_with_cheap_workers_shows_each_models_dollars(
    serve, tmp_path, monkeypatch, capsys
):
    strong, cheap, alone = serve("strong"), serve("cheap"), serve("alone")
    monkeypatch.setenv("WORKER_KEY", cheap.key)
    monkeypatch.setenv("CHEAP_API_KEY", "sk-not-this-one")
    worker = {"name": CHEAP, "price": LOW_PRICE, "key_variable": "WORKER_KEY"}
    direct = {"name": "openai-api/alone/big", "price": DEAR_PRICE}
    settings = with_workers(worker, price=DEAR_PRICE, generate={"temperature": 0.5, "seed": 1})
    settings["arms"].append({"name": "direct", "model": direct})
    (file := tmp_path / "mixed.yaml").write_text(yaml.safe_dump(settings))
    out = tmp_path / "out"
    command = ["run", str(file), "--out", str(out), "--no-report"]
    command += ["-S", "cairn.models.worker.generate.temperature=0"]

    assert main(command) == 0
    assert main(["report", str(out)]) == 0

    cheap_label = f"{CHEAP} (temperature=0)"
    rows = {row.arm: row for row in read_rows(out / "runs.csv")}
    assert rows["cairn"].model == f"reasoner={STRONG}; worker={cheap_label}"
    assert {row.status for row in rows.values()} == {"solved"}
    spending = rows["cairn"].spending | rows["direct"].spending
    bills = {
        STRONG: (strong, DEAR_PRICE),
        cheap_label: (cheap, LOW_PRICE),
        direct["name"]: (alone, DEAR_PRICE),
    }
    assert spending.keys() == bills.keys()
    for label, (ledger, price) in bills.items():
        assert spending[label].total_tokens == ledger.delivered_tokens > 0
        assert spending[label].cost_usd == pytest.approx(dollars(ledger, price), abs=1e-6)
    both = dollars(strong, DEAR_PRICE) + dollars(cheap, LOW_PRICE)
    assert rows["cairn"].cost_usd == pytest.approx(both, abs=1e-6)
    assert f"${both:,.2f}" in capsys.readouterr().out
    summary = json.loads((out / "report" / "summary.json").read_text())
    page = (out / "report" / "report.html").read_text()
    reported = summary["arms"]["cairn"]["models"] | summary["arms"]["direct"]["models"]
    assert [reported[label]["roles"] for label in bills] == [["reasoner"], ["worker"], []]
    for label, bill in bills.items():
        assert reported[label]["mean_cost_usd"] == pytest.approx(dollars(*bill), abs=1e-6)
        assert label in page and wording.dollars(dollars(*bill)) in page
    assert "on cost per solve" in str(summary["headlines"]).partition("solve rate")[0]

    assert all("finish_reason" in str(each.request["tools"]) for each in strong.entries)
    assert all("finish_intent" in str(each.request["tools"]) for each in cheap.entries)
    assert {(e.request["temperature"], e.request["seed"]) for e in cheap.entries} == {(0, 1)}
    assert json.loads((out / "provenance.json").read_text())[rows["cairn"].provenance]["sent"] == {
        STRONG: {"model": "big", "temperature": 0.5, "seed": 1},
        cheap_label: {"model": "small", "temperature": 0, "seed": 1},
    }
    recorded = yaml.safe_load((out / "experiment.yaml").read_text())["record"]["models"]
    assert recorded[cheap_label]["price"]["tiers"]["0"].items() >= LOW_PRICE.items()

    asked = len(strong.entries)
    assert main(["run", str(out), "--no-report"]) == 0  # The stored file means the same.
    assert len(strong.entries) == asked
    capsys.readouterr()
    assert main([*command, "--dry-run", "--epochs", "2", "--pilot", str(out)]) == 0
    estimate = both + dollars(alone, DEAR_PRICE)
    assert f"for ${estimate:,.2f}" in " ".join(capsys.readouterr().out.split())


def test_a_model_without_a_price_leaves_the_runs_dollars_blank(serve, tmp_path):
    strong, _ = serve("strong"), serve("cheap")
    settings = with_workers(CHEAP, price=DEAR_PRICE)

    with pytest.raises(Refusal, match=f"A dollar cap needs the price of {CHEAP}"):
        run(tmp_path, **settings, total_dollars=5)
    assert not strong.entries
    row = run(tmp_path, **settings).row

    assert (row.status, row.cost_usd, row.spending[CHEAP].cost_usd) == ("solved", None, None)
    assert row.spending[STRONG].cost_usd == pytest.approx(dollars(strong, DEAR_PRICE), abs=1e-6)


def test_a_cancelled_call_is_estimated_at_its_own_models_price_and_caps_count_all(serve, tmp_path):
    serve("strong"), serve("cheap", script=["no_usage"])
    flat = {"input": 1e6, "output": 1e6}
    free = {"input": 0, "output": 0}

    row = run(
        tmp_path, **with_workers({"name": CHEAP, "price": flat}, price=free), run_dollars=1
    ).row

    assert row.end_reason == "cost_cap"
    assert row.cost_usd == row.spending[CHEAP].cancelled_tokens_estimate > 0
    assert row.spending[STRONG].cancelled_tokens_estimate == 0


@pytest.mark.parametrize("fault", ["key", "context"])
def test_one_models_answers_dont_vouch_for_another(serve, tmp_path, monkeypatch, fault):
    strong, _ = serve("strong"), serve("cheap", context=10)
    if fault == "key":
        monkeypatch.setenv("CHEAP_API_KEY", "sk-a-wrong-key")

    with pytest.raises(Refusal, match=f"(?s)Can't use {CHEAP}.*{fault}"):
        run(tmp_path, **with_workers(CHEAP))

    assert strong.delivered
    assert not read_rows(tmp_path / "runs.csv")


JUDGED = """
from inspect_ai import Task, task
from inspect_ai.dataset import Sample
from inspect_ai.model import GenerateConfig
from inspect_ai.scorer import model_graded_qa

@task
def judged():
    config, sample = GenerateConfig(top_p=0.25), Sample("What is 6 times 7?", target="42")
    return Task([sample], scorer=model_graded_qa(), config=config)
"""


@pytest.mark.parametrize(
    "arm",
    [{"name": "react"}, {"name": "generate"}, {"name": "direct", "loop": "react"}],
    ids=["agent", "solver", "loop"],
)
def test_someone_elses_agent_has_its_arms_model_and_the_experiments_grader(serve, tmp_path, arm):
    def answer(request):
        offered = "submit_answer" in str(request.get("tools")) and arm["name"] != "generate"
        return calls("submit_answer", answer="42") if offered else says("42")

    judge, own = serve("strong", lambda request: says("GRADE: C")), serve("cheap", answer)
    (file := tmp_path / "judged.py").write_text(JUDGED)
    arms = [arm | {"model": {"name": CHEAP, "generate": {"temperature": 0}}}]
    settings = {"suites": str(file), "model": STRONG, "generate": {"temperature": 1}}

    row = run(tmp_path / "out", arms=arms, attempts=2, **settings).row

    assert (row.status, row.total_tokens) == ("solved", own.delivered_tokens)
    assert all("GRADE" in str(each.request["messages"]) for each in judge.entries)
    assert {(e.request["temperature"], e.request["top_p"]) for e in own.entries} == {(0, 0.25)}


def test_a_dollar_cap_stops_an_agent_that_calls_an_unpriced_model_by_itself(serve, tmp_path):
    strong, unpriced = serve("strong"), serve("cheap")
    arms = [{"name": "react", "settings": {"model": CHEAP}}]

    with pytest.raises(Refusal, match=f"{CHEAP}, which has no price"):
        run(tmp_path, model=STRONG, price=DEAR_PRICE, arms=arms, total_dollars=5)

    assert (len(strong.entries), len(unpriced.delivered)) == (0, 1)


def test_a_dry_run_gives_listed_prices_before_there_is_a_key(tmp_path, monkeypatch, capsys):
    for name in ("OPENAI_API_KEY", "OPENAI_BASE_URL"):
        monkeypatch.delenv(name, raising=False)
    command = ["run", "--dry-run", "--tasks", "power", "--out", str(tmp_path)]

    assert main([*command, "--model", "openai/gpt-5", "-S", "cairn.model="]) == 2
    assert main([*command, "--model", "openai/gpt-5"]) == 0

    said = " ".join(capsys.readouterr().out.split())
    assert said.index("Not ready to run") < said.index("openai/gpt-5 cost $1.25 in")


def test_an_arm_with_more_slots_than_lives_cant_join_arms_that_had_fewer(tmp_path):
    run(tmp_path)
    with pytest.raises(Refusal, match=r"lives of a run.* was 20, now 32"):
        run(tmp_path, arms=["direct", {"name": "cairn", "slots": 32}])


def test_inspect_knows_a_name_as_the_running_arms_model(tmp_path):
    told = set()

    def script(request, session):
        told.add((label_of(session.model), get_model_info(str(session.model)).context_length))

    sizes = {"small": 50_000, "large": 90_000}
    arms = [
        {"name": "direct", "label": label, "model": {"label": label, "context_tokens": size}}
        for label, size in sizes.items()
    ]
    run(tmp_path, script, arms=arms)

    assert told == set(sizes.items())


def test_a_changed_model_is_a_changed_experiment(tmp_path):
    def with_model(**arm):
        return run(tmp_path, arms=[{"name": "direct", "label": "a", **arm}], epochs=1)

    with_model(model={"name": "sim/cheap", "price": LOW_PRICE})

    with pytest.raises(Refusal, match="arm a was direct with sim/cheap, now direct\\."):
        with_model()
    with pytest.raises(Refusal, match="model sim/cheap: price was"):
        with_model(model={"name": "sim/cheap", "price": DEAR_PRICE})


def test_a_folder_keeps_its_prices_when_the_list_changes(tmp_path):
    first = run(tmp_path).row
    file = tmp_path / "experiment.yaml"
    stored = yaml.safe_load(file.read_text())
    tiers = stored["record"]["models"]["sim/scripted"]["price"]["tiers"]
    tiers["0"] = {part: 2 * rate for part, rate in tiers["0"].items()}
    file.write_text(yaml.safe_dump(stored))

    old, new = run(tmp_path, epochs=2).rows

    assert old == first
    assert new.cost_usd == pytest.approx(2 * first.cost_usd, rel=0.02)
