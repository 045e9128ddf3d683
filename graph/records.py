"""What the graph hands out. Times are Unix seconds from the store's clock."""

from dataclasses import dataclass, field
from typing import Literal

ORIGIN = "origin"
GOAL = "goal"

Role = Literal["reasoner", "worker"]
ProjectStatus = Literal["active", "stopped", "completed"]
IntentState = Literal["open", "held", "concluded", "dropped"]
ReviewOutcome = Literal["planned", "incomplete"]
ChangeKind = Literal[
    "fact",
    "intent",
    "priority",
    "drop",
    "claim",
    "release",
    "conclude",
    "hint",
    "review_requested",
    "review_finished",
    "complete",
    "reopen",
    "status",
]


@dataclass(frozen=True)
class Fact:
    id: str
    description: str
    intent: str | None
    session: str | None
    """The worker that published it. `origin` and `goal` have neither intent nor session."""
    created_at: float


@dataclass(frozen=True)
class Intent:
    id: str
    sources: tuple[str, ...]
    description: str
    priority: int
    creator: str
    worker: str | None
    """Who holds it, concluded it, or held it when it was dropped."""
    state: IntentState
    to: str | None
    """The fact that concluded it."""
    created_at: float
    claimed_at: float | None = None
    concluded_at: float | None = None
    dropped_at: float | None = None
    drop_reason: str | None = None
    heartbeat_at: float | None = None
    reopened_at: float | None = None
    """Set on a completion that was overturned. Its `to` is then the feedback, not `goal`."""

    @property
    def unfinished(self) -> bool:
        return self.state in ("open", "held")


@dataclass(frozen=True)
class Hint:
    id: str
    content: str
    creator: str
    created_at: float


@dataclass(frozen=True)
class Review:
    """A finished review, and the revision that it acknowledged."""

    worker: str
    revision: int
    outcome: ReviewOutcome
    description: str
    finished_at: float


@dataclass(frozen=True)
class Holder:
    """Whoever has the live claim on an intent or on the review."""

    worker: str
    trigger: str
    started_at: float
    heartbeat_at: float


@dataclass(frozen=True)
class Project:
    id: str
    title: str
    status: ProjectStatus
    created_at: float
    revision: int
    reviewed_revision: int
    reviewer: Holder | None
    bootstrap_enabled: bool = True
    """Whether an outside dispatcher should begin with one direct attempt. Our arms ignore it."""


@dataclass(frozen=True)
class Snapshot:
    """A project at one instant, each kind of node in order of creation."""

    project: Project
    facts: tuple[Fact, ...]
    intents: tuple[Intent, ...]
    hints: tuple[Hint, ...]


@dataclass(frozen=True)
class Counts:
    facts: int
    """With `origin` and `goal`."""
    intents: int
    """With the dropped ones."""
    dropped: int
    hints: int


@dataclass(frozen=True)
class Claim:
    credential: str = field(repr=False)
    role: Role
    worker: str
    intent: str | None
    revision: int
    """The project's revision when the claim was made."""


@dataclass(frozen=True)
class Change:
    kind: ChangeKind
    id: str | None
    """The fact, intent or hint; None for a review or a status."""
    revision: int


@dataclass(frozen=True)
class Timeouts:
    """The leases, in seconds, of claims that name none of their own."""

    intent: float
    review: float
