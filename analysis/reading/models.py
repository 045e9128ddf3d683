"""Which models an arm had, and what each of them spent."""

import re
from dataclasses import dataclass

import pandas as pd

from ...harness.record.spending import Spent, by_model

_ROLE = re.compile(r"(?:^|; )([\w*-]+)=")


@dataclass(frozen=True)
class ModelUse:
    roles: list[str]
    """Empty if it plays them all, or if only a tool called it."""
    mean_tokens: float | None
    """A run, as is the cost. Either is None if any run lacks the figure."""
    mean_cost_usd: float | None


def roles_of(cast: str) -> dict[str, str]:
    """Each role's model, from `ROLE=MODEL; ROLE=MODEL`. A model for all roles names none."""
    before, *parts = _ROLE.split(cast)
    return {"": cast} if before else dict(zip(parts[::2], parts[1::2], strict=True))


def model_uses(cast: str, runs: pd.DataFrame) -> dict[str, ModelUse]:
    """Of each model in `cast`, and any other that was called in these runs of one arm."""
    roles = roles_of(cast)
    whole = runs[runs["by_model"] == ""]
    parts = [
        (model, spent.total_tokens, spent.cost_usd)
        for cell in runs.loc[runs["by_model"] != "", "by_model"]
        for model, spent in by_model(cast, cell, Spent()).items()
    ]
    parts += [(cast, *spent) for spent in zip(whole["tokens"], whole["cost"], strict=True)]
    spending = pd.DataFrame(parts, columns=["model", "tokens", "cost"])
    # A run that called no model names none.
    spending = spending[spending["tokens"] != 0]

    def mean(model: str, figure: str) -> float | None:
        amounts = spending.loc[spending["model"] == model, figure]
        is_known = len(runs) and amounts.notna().all() and (len(amounts) or whole.empty)
        return float(amounts.sum() / len(runs)) if is_known else None

    called = [model for model in spending["model"].unique() if model != cast]
    return {
        model: ModelUse(
            [role for role, own in roles.items() if role and own == model],
            mean(model, "tokens"),
            mean(model, "cost"),
        )
        for model in dict.fromkeys([*roles.values(), *called])
    }
