"""Arms whose models differ: a dear reasoner with cheap workers, beside the dear model alone."""

import json

import pandas as pd
import pytest

from cairn_eval.analysis.compare import analyse
from cairn_eval.analysis.reading.models import roles_of
from cairn_eval.analysis.report.summary import summarise
from tests.analysis.made_up import run

CHEAP = "cheap (reasoning_effort=low)"


def mixed(worker_cost=0.25):
    spent = {
        "dear": {"total_tokens": 250, "cost_usd": 0.25},
        CHEAP: {"total_tokens": 4750, "cost_usd": worker_cost},
    }
    team = {"model": f"reasoner=dear; worker={CHEAP}", "by_model": json.dumps(spent)}
    cost = worker_cost and 0.25 + worker_cost
    rows = [run(n, "direct", model="dear", cost_usd=1) for n in range(12)]
    rows += [run(n, "cairn", tokens=5000, cost_usd=cost, **team) for n in range(12)]
    return pd.DataFrame(rows)


def test_dollars_lead_and_neither_tokens_nor_coordination_get_the_credit():
    summary = summarise(analyse(mixed()))
    _, baseline, verdict, models, first, *_ = summary["headlines"]
    assert baseline == "direct: It runs on dear, at $1.00 and 1k tokens a run."
    assert verdict.startswith("cairn against direct, on 12 tasks: it costs less per solve (0.50")
    assert "tokens" not in verdict
    assert verdict.endswith("Their models differ, so this does not show what coordination does.")
    assert models == (
        "  It runs on dear as reasoner, at $0.25 and 250 tokens a run; "
        f"and {CHEAP} as worker, at $0.25 and 4.75k tokens a run."
    )
    assert first.startswith("  Cost per solve")
    comparison = summary["comparisons"]["cairn"]
    assert (comparison["same_models"], comparison["matched_budgets"]) == (False, [])


def test_a_model_without_a_price_leaves_the_others_dollars_and_no_verdict_on_spending():
    summary = summarise(analyse(mixed(worker_cost=None)))
    assert summary["arms"]["cairn"]["models"] == {
        "dear": {"roles": ["reasoner"], "mean_tokens": 250, "mean_cost_usd": 0.25},
        CHEAP: {"roles": ["worker"], "mean_tokens": 4750, "mean_cost_usd": None},
    }
    assert "no verdict on cost" in summary["headlines"][2]
    assert summary["comparisons"]["cairn"]["best_of"] is None


def test_the_embedded_model_in_any_role_withholds_time():
    assert not analyse(mixed().replace({"model": {"worker=": "worker=local/"}}, regex=True)).timed


@pytest.mark.parametrize("model", ["a/b", CHEAP, "a/b (x=1, y=2)"])
def test_a_models_settings_are_not_taken_for_roles(model):
    assert roles_of(model) == {"": model}
    assert roles_of(f"lead={model}; subagent=c") == {"lead": model, "subagent": "c"}
