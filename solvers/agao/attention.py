"""Scores the steps that have yet to run. The three terms are AGAO's; the formula is ours."""

from collections import Counter
from collections.abc import Mapping
from math import exp

from ..team.steps import Step

MAX_RELEVANCE = 5
COLDEST = 0.2


def attention(relevance: Mapping[Step, int], resources_left: float) -> dict[Step, float]:
    """Each step's share of what is left. The shares add up to 1.

    Args:
        relevance: How much each step bears on the goal, with the steps in the plan's order.
        resources_left: The fraction of the tokens that is not spent or promised. As it falls,
            attention narrows to the best steps.
    """
    ancestors: dict[Step, set[Step]] = {}
    for step in relevance:
        ancestors[step] = set(step.after).union(*(ancestors.get(each, ()) for each in step.after))
    dependents = Counter(each for needed in ancestors.values() for each in needed)
    temperature = max(resources_left, COLDEST)
    weights = {
        step: exp((goal / MAX_RELEVANCE + dependents[step] / len(relevance)) / temperature)
        for step, goal in relevance.items()
    }
    total = sum(weights.values())
    return {step: weight / total for step, weight in weights.items()}
