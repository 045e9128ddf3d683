"""The dispatcher of the paper's Figure 3: it starts reasoner and worker sessions in free slots."""

from collections import Counter
from collections.abc import Awaitable, Callable

import anyio

from ...graph.records import Intent
from ...harness.run import Run
from ...harness.session import Ending
from ..team.claims import TRIES, drop_after_tries, is_open


class Dispatcher:
    """Woken by changes to the graph and by sessions that end. It never polls.

    Args:
        run: The run whose slots it fills.
        review: Runs one reasoner session.
        explore: Runs one worker session on an intent.
        review_can_wait: Whether waiting intents go first, where the roles would take turns.
    """

    def __init__(
        self,
        run: Run,
        review: Callable[[], Awaitable[Ending | None]],
        explore: Callable[[Intent], Awaitable[Ending | None]],
        review_can_wait: Callable[[], bool] = lambda: False,
    ) -> None:
        self._run, self._graph = run, run.graph
        self._review, self._explore = review, explore
        self._review_can_wait = review_can_wait
        self._changed = anyio.Event()
        self._reviewing = False
        self._exploring: set[str] = set()
        self._reviewed_last = False
        self._tries: Counter[str] = Counter()
        self._failed_reviews = 0
        self._given_up_revision = -1

    async def dispatch(self) -> None:
        """Keep the slots busy until the run ends."""
        self._run.heeds |= {"hint", "intent", "priority", "review"}
        self._graph.subscribe(lambda change: self._changed.set())
        while True:
            self._fill_slots()
            self._changed = anyio.Event()
            await self._changed.wait()

    def _fill_slots(self) -> None:
        unfinished = self._graph.unfinished_intents()
        waiting = [i for i in unfinished if i.state == "open" and i.id not in self._exploring]
        while self._reviewing + len(self._exploring) < self._run.limits.slots:
            # When both roles want the slot they take turns, so that neither starves the other.
            workers_turn = waiting and (self._reviewed_last or self._review_can_wait())
            if self._review_is_due(unfinished) and not workers_turn:
                self._reviewing = self._reviewed_last = True
                self._run.start_soon(self._reasoner)
            elif waiting:
                intent = waiting.pop(0)
                self._exploring.add(intent.id)
                self._reviewed_last = False
                self._run.start_soon(self._worker, intent)
            else:
                return

    def _review_is_due(self, unfinished: list[Intent]) -> bool:
        """However many facts, hints and requests have piled up, they make one review."""
        seen = max(self._graph.reviewed_revision, self._given_up_revision)
        return not self._reviewing and (self._graph.revision > seen or not unfinished)

    async def _reasoner(self) -> None:
        revision = self._graph.revision
        ending = await self._review()
        self._failed_reviews = 0 if ending == "finished" else self._failed_reviews + 1
        if self._failed_reviews >= TRIES:  # The next waits for news, or for the work to run out.
            self._given_up_revision = revision
        self._reviewing = False
        self._changed.set()

    async def _worker(self, intent: Intent) -> None:
        if is_open(self._run, intent):  # It may have been dropped since it was chosen.
            await self._explore(intent)
        self._tries[intent.id] += 1
        if self._tries[intent.id] >= TRIES:
            drop_after_tries(self._run, intent)
        self._exploring.remove(intent.id)
        self._changed.set()
