"""Compares texts by their words. No model is called, so it costs an arm no tokens."""

import re
from collections import Counter
from collections.abc import Sequence
from math import log


def same_work(one: str, other: str) -> bool:
    """Equal but for case, spacing and a full stop. `x+1` and `x-1` are different work."""
    return one.casefold().rstrip(". \n").split() == other.casefold().rstrip(". \n").split()


def best_matches(query: str, texts: Sequence[str], limit: int) -> list[str]:
    """The texts that share words with `query`, best first. Rare words count for most."""
    wanted = _words(query)
    shared = [wanted & _words(text) for text in texts]
    frequency = Counter(word for words in shared for word in words)
    scores = [sum(log(1 + len(texts) / frequency[word]) for word in words) for words in shared]
    ranked = sorted(zip(scores, texts, strict=True), key=lambda pair: -pair[0])
    return [text for score, text in ranked[:limit] if score]


def _words(text: str) -> set[str]:
    return set(re.findall(r"\w+", text.casefold()))
