"""How the scripted model plays a lone agent, a reasoner and a worker."""

import re

from .request import Call, Request, call
from .skill import Skill, assigned, assignment

COMBINE = "Add up the parts' results, and submit the sum."


def alone(skill: Skill) -> list[Call]:
    return skill.advance(skill.parts) or [skill.submit()]


def first(skill: Skill) -> list[Call]:
    """A lone agent that can call for a team. It does when it sees several parts, or must."""
    if len(skill.missing) < 2 and skill.request.offers("bash"):
        return alone(skill)
    my_part = assignment(*skill.missing[:1]) or COMBINE
    findings = skill.report(skill.parts) if skill.results else ""
    return [call("split", findings=findings, my_part=my_part)]


def reasoner(skill: Skill) -> list[Call]:
    """Cairn's and adaptive's. It computes nothing itself, not even the sum."""
    request = skill.request
    if read := _read_snapshot(skill):
        return read
    done = call("finish_reason", description="The open work is covered.", outcome="planned")
    under_way = _under_way(request)
    if COMBINE in under_way:
        return [done]
    facts = sorted(set(re.findall(r"\b(f\d+)\b[^\n]*Part_\d+=", request.text)))
    if skill.missing:
        uncovered = sorted(set(skill.missing) - set(assigned(under_way)))
        intents = [_create_intent(request, ["origin"], assignment(part)) for part in uncovered]
        if len(skill.parts) > 1 and request.takes("create_intent", "last"):
            intents.append(_create_intent(request, facts or ["origin"], COMBINE, last=True))
        return [*intents, done]
    if len(skill.parts) == 1:
        return [skill.submit()] if request.offers("submit_answer") else [done]
    return [_create_intent(request, facts, COMBINE), done]


def worker(skill: Skill) -> list[Call]:
    """Cairn's, which publishes a fact and then needs its id."""
    request = skill.request
    if published := request.results("submit_fact"):
        return [call("finish_intent", fact_id=re.findall(r"f\d+", published[-1])[0])]
    parts = assigned(request.after("Your intent"))
    read = _read_snapshot(skill) if skill.missing and not parts else []
    return read or work_on(skill, parts) or [call("submit_fact", description=skill.report(parts))]


def reporter(skill: Skill) -> list[Call]:
    parts = own_parts(skill)
    return work_on(skill, parts) or [call("report", result=skill.report(parts))]


def own_parts(skill: Skill) -> list[int]:
    return assigned(skill.request.after("Your part:"))


def work_on(skill: Skill, parts: list[int]) -> list[Call]:
    """Any worker's next move, or none if it is time to report. With no parts, it adds up."""
    if parts:
        return skill.advance(parts)
    request = skill.request
    can_submit = request.offers("submit_answer") and not request.made("submit_answer")
    return [skill.submit()] if can_submit and not skill.missing else []


def _under_way(request: Request) -> str:
    """The intents that the briefs list or that it created, but for those reported as ended."""
    briefs = "\n".join(request.briefs)
    intents = dict(re.findall(r"^- (i\d+) \(from (.*)", briefs, re.MULTILINE))
    for arguments, result in request.exchanges("create_intent"):
        intents |= dict.fromkeys(re.findall(r"i\d+", result)[:1], arguments["description"])
    ended = set(re.findall(r"^- (i\d+) (?:concluded|dropped):", briefs, re.MULTILINE))
    return "\n".join(text for id, text in intents.items() if id not in ended)


def _create_intent(request: Request, sources: list[str], description: str, **more: bool) -> Call:
    expected = {"expected": "A number."} if request.takes("create_intent", "expected") else {}
    return call("create_intent", sources=sources, description=description, **expected, **more)


def _read_snapshot(skill: Skill) -> list[Call]:
    """The command that gets the results from a graph too large for the prompt, if still needed."""
    request = skill.request
    file = re.match(r"(\S+),", request.after("Read what you need from "))
    if not file or not request.offers("bash"):
        return []
    read = call("bash", command=f"grep Part_ {file[1]}")
    return [] if request.messages[-1].role == "tool" else [read]
