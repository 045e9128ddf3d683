"""Marks an answer that is not accepted, but that a person should look at."""

from inspect_ai.scorer import INCORRECT, Score


def for_review(reason: str) -> Score:
    return Score(value=INCORRECT, explanation=f"for review: {reason}", metadata={"review": True})


def needs_review(score: Score) -> bool:
    return (score.metadata or {}).get("review") is True
