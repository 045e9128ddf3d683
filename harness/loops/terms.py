"""What an experiment asks of a loop's agent, beside the session's own rules."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Terms:
    own_subagents: bool = False
    is_arm: bool = False
    """Whether the agent is a whole arm. Then what it stops with is submitted for it."""
