"""The ways in which a call can end without a reply, by whose doing each is."""

import re
from enum import Enum, auto

from ..errors import Refusal
from .keys import redact

LONGEST_MESSAGE = 500


class ProviderRefusal(Refusal):
    """No call can succeed (a bad key, no credit, an unknown model): stop the experiment."""


class SafetyRefusal(Exception):
    """The provider declined this work on policy grounds. It is not to be resent or reworded."""


class SessionFailure(Exception):
    """This conversation can't go on, through the agent's own doing. Others may."""


class Kind(Enum):
    UNREACHABLE = auto()
    RATE_LIMITED = auto()
    SERVER = auto()
    LOST = auto()  # Taken, but no readable reply came: tokens were probably spent.
    GARBLED = auto()  # It came whole, and is not a reply.
    STALLED = auto()
    OVERFLOW = auto()
    REFUSED = auto()
    DENIED = auto()  # The key or the address is turned away, perhaps by a passing gateway fault.
    EXHAUSTED = auto()  # No credit or quota, or no such model: waiting won't help.
    INVALID = auto()
    UNKNOWN = auto()


class Fault(Exception):
    """A failed call. One that reaches a run has outlasted every remedy, and makes it an `error`.

    Its text holds no key, so it may be logged. `words` are the provider's own part of the text.
    """

    def __init__(
        self,
        kind: Kind,
        text: str,
        retry_after: float | None = None,
        status: int | None = None,
        *,
        guessed: bool = False,
        words: str = "",
    ) -> None:
        text = " ".join(redact(text).split())
        if len(text) > LONGEST_MESSAGE:  # Providers tend to say last when a limit resets.
            text = f"{text[: LONGEST_MESSAGE - 150]} ... {text[-145:]}"
        super().__init__(text)
        self.kind, self.retry_after, self.status = kind, retry_after, status
        self.guessed = guessed
        """Whether the kind was inferred from what the provider does, and not from its words."""
        self.words = redact(words) or text

    def is_like(self, other: "Fault") -> bool:
        """Whether the two say the same, but for their numbers and ids."""
        return re.sub(r"\S*\d\S*", "", self.words) == re.sub(r"\S*\d\S*", "", other.words)


class Rejected(Fault):
    """The provider answers other requests, and never this one. That may be a refusal in words
    that we don't know, so the work is not started again."""
