"""Agents and the owner act at random. A small model of claims says what must be refused."""

from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, precondition, rule

from cairn_eval.graph.errors import ClaimEnded, Conflict, GraphError, WrongStatus
from cairn_eval.graph.records import Claim
from cairn_eval.graph.store import Store
from cairn_eval.graph.yaml_snapshot import YamlSnapshot
from tests.graph.clock import Clock

LEASE = 10
picks = st.integers(0, 7)


def pick(items, number):
    """Favours the latest, where the live claims and unfinished intents are."""
    return items[-1 - number**2 // 8 % len(items)]


@dataclass
class Agent:
    claim: Claim
    expires_at: float
    state: str = "live"
    facts: list = field(default_factory=list)
    accepted: list = field(default_factory=list)


class Project(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.folder, self.clock = TemporaryDirectory(), Clock()
        self.store = Store(Path(self.folder.name, "graph"), clock=self.clock)
        self.graph = self.store.create_project(title="t", origin="o", goal="g")
        self.yaml = YamlSnapshot(self.graph)
        self.before = self.graph.snapshot()
        self.agents, self.status = [], "active"
        self.facts, self.intents, self.unfinished = ["origin"], [], set()
        self.revision, self.reviewed = 1, 0

    def teardown(self):
        self.store.close()
        self.folder.cleanup()

    def holder(self, intent):
        return next((a for a in self.agents if (a.state, a.claim.intent) == ("live", intent)), None)

    def revoke(self, intent):
        if agent := self.holder(intent):
            agent.state = "ended"

    def attempt(self, action, refusal):
        """Do what must succeed, or else raise `refusal` and change nothing."""
        if not refusal:
            return action()
        with pytest.raises(refusal):
            action()
        assert self.graph.snapshot() == self.before
        return None

    def unless_active(self):
        return self.status != "active" and WrongStatus

    def submit(self, agent, tool, arguments, refusal=None):
        key = f"key{len(agent.accepted)}"
        refusal = (agent.state != "live" and ClaimEnded) or self.unless_active() or refusal
        reply = self.attempt(lambda: self.graph.call(agent.claim, tool, arguments, key), refusal)
        if reply:
            agent.accepted.append((tool, arguments, key, reply))
        return reply

    def claim(self, intent):
        name = f"s{len(self.agents)}"
        taken = self.holder(intent) or (intent and intent not in self.unfinished)
        claim = self.attempt(
            lambda: (
                self.graph.claim_intent(intent, name, LEASE)
                if intent
                else self.graph.claim_review(name, LEASE)
            ),
            self.unless_active() or (taken and Conflict),
        )
        if claim:
            assert claim.revision == self.revision
            self.agents.append(Agent(claim, self.clock.now + LEASE))

    def agent(self, role, number):
        return pick([agent for agent in self.agents if agent.claim.role == role], number)

    @initialize()
    def start(self):
        self.claim(None)
        self.create_intent(0, [0])
        self.claim("i001")
        self.submit_fact(0)

    @rule(number=picks)
    def claim_intent(self, number):
        self.claim(pick(self.intents, number))

    @rule()
    def claim_review(self):
        self.claim(None)

    @rule(number=picks, cited=st.lists(picks, min_size=1, max_size=2))
    def create_intent(self, number, cited):
        sources = [pick(self.facts, each) for each in cited]
        arguments = {"sources": sources, "description": "work", "priority": cited[0]}
        repeated = len(set(sources)) < len(sources) and GraphError
        if reply := self.submit(
            self.agent("reasoner", number), "create_intent", arguments, repeated
        ):
            self.intents.append(reply["intent_id"])
            self.unfinished.add(reply["intent_id"])

    @rule(number=picks)
    def submit_fact(self, number):
        agent = self.agent("worker", number)
        if reply := self.submit(agent, "submit_fact", {"description": "found"}):
            agent.facts.append(reply["fact_id"])
            self.facts.append(reply["fact_id"])
            self.revision += 1

    @rule(number=picks, cited=picks)
    def finish_intent(self, number, cited):
        agent, fact = self.agent("worker", number), pick(self.facts, cited)
        foreign = fact not in agent.facts and GraphError
        if self.submit(agent, "finish_intent", {"fact_id": fact}, foreign):
            agent.state = "finished"
            self.unfinished.remove(agent.claim.intent)

    @rule(number=picks, target_intent=picks)
    def drop_intent(self, number, target_intent):
        intent = pick(self.intents, target_intent)
        arguments = {"intent_id": intent, "reason": "no"}
        ended = intent not in self.unfinished and Conflict
        if self.submit(self.agent("reasoner", number), "drop_intent", arguments, ended):
            self.unfinished.remove(intent)
            self.revoke(intent)

    @rule(number=picks, complete=st.booleans())
    def end_review(self, number, complete):
        agent = self.agent("reasoner", number)
        tool, arguments = (
            ("complete_project", {"sources": self.facts[-1:]})
            if complete
            else ("finish_reason", {"outcome": "planned"})
        )
        if self.submit(agent, tool, {"description": "decided", **arguments}):
            agent.state, self.reviewed = "finished", agent.claim.revision
            self.status = "completed" if complete else "active"

    @rule(number=picks, which=picks, altered=st.booleans())
    def retry(self, number, which, altered):
        agent = pick([agent for agent in self.agents if agent.accepted], number)
        tool, arguments, key, reply = pick(agent.accepted, which)
        if altered:
            text = next(name for name, value in arguments.items() if isinstance(value, str))
            arguments = {**arguments, text: "something else"}
        refusal = (agent.state == "ended" and ClaimEnded) or (altered and Conflict)
        again = self.attempt(lambda: self.graph.call(agent.claim, tool, arguments, key), refusal)
        assert again == (None if refusal else reply)
        assert self.graph.snapshot() == self.before

    @rule(number=picks)
    def heartbeat(self, number):
        agent = pick(self.agents, number)
        self.attempt(
            lambda: self.graph.heartbeat(agent.claim), agent.state == "ended" and ClaimEnded
        )
        agent.expires_at = self.clock.now + LEASE

    @rule(number=picks)
    def release(self, number):
        agent = pick(self.agents, number)
        self.graph.release(agent.claim)
        if agent.state == "live":
            agent.state = "ended"

    @rule(seconds=st.sampled_from([4, 7]))
    def wait(self, seconds):
        self.clock.now += seconds
        for agent in self.agents:
            if agent.state == "live" and agent.expires_at < self.clock.now:
                agent.state = "ended"

    @precondition(lambda self: self.status == "active")
    @rule()
    def stop(self):
        self.graph.set_status("stopped")
        self.status = "stopped"
        for intent in (None, *self.intents):
            self.revoke(intent)

    @rule()
    def resume_reopen_or_hint(self):
        if self.status == "stopped":
            self.graph.set_status("active")
        elif self.status == "completed":
            self.facts.append(self.graph.reopen("wrong", "checker").id)
        else:
            self.graph.add_hint("note", "me")
        self.revision += self.status != "stopped"
        self.status = "active"

    @invariant()
    def the_graph_agrees_with_the_model(self):
        project = self.graph.project()
        assert (project.status, project.revision) == (self.status, self.revision)
        assert project.reviewed_revision == self.reviewed
        unfinished = self.graph.unfinished_intents()
        assert {each.id for each in unfinished} == self.unfinished
        assert unfinished == sorted(unfinished, key=lambda each: (-each.priority, each.id))
        holders = {each.id: each.worker for each in unfinished if each.state == "held"}
        holders |= {None: project.reviewer.worker} if project.reviewer else {}
        assert holders == {a.claim.intent: a.claim.worker for a in self.agents if a.state == "live"}

    @invariant()
    def the_graph_is_acyclic_and_only_grows(self):
        now = self.graph.snapshot()
        assert [fact.id for fact in now.facts if fact.id != "goal"] == self.facts
        assert now.facts[: len(self.before.facts)] == self.before.facts
        for old, new in zip(self.before.intents, now.intents, strict=False):
            assert (old.id, old.sources, old.description) == (new.id, new.sources, new.description)
            assert old == new or old.unfinished or old.to == "goal"
        made_by = {fact.id: fact.intent or "" for fact in now.facts}
        for intent in now.intents:
            assert all(made_by[source] < intent.id for source in intent.sources)
            assert intent.to in (None, "goal") or made_by[intent.to] >= intent.id
        assert sum(each.to == "goal" for each in now.intents) == (self.status == "completed")
        self.before = now

    @invariant()
    def the_kept_snapshot_equals_a_fresh_one(self):
        assert self.yaml.text() == YamlSnapshot(self.graph).text()


TestProject = Project.TestCase
TestProject.settings = settings(max_examples=100, stateful_step_count=50)
