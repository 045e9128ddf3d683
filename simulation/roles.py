"""How the scripted model plays a lone agent, a reasoner and a worker."""

import re

from .request import Call, call
from .skill import Skill, assigned, assignment

COMBINE = "Add up the parts' results, and submit the sum."


def alone(skill: Skill) -> list[Call]:
    return [skill.step(skill.missing[0]) if skill.missing else skill.submit()]


def reasoner(skill: Skill) -> list[Call]:
    request = skill.request
    if read := _read_snapshot(skill):
        return read
    done = call("finish_reason", description="The open work is covered.", outcome="planned")
    under_way = "\n".join(re.findall(r"^- i\d+ \(from .*", request.briefs[0], re.MULTILINE))
    if request.made("create_intent") or COMBINE in under_way:
        return [done]
    if skill.missing:
        return [
            *(
                call("create_intent", sources=["origin"], description=assignment(part))
                for part in skill.missing
                if part not in assigned(under_way)
            ),
            done,
        ]
    if len(skill.parts) == 1:
        return [skill.submit()]
    facts = re.findall(r"\b(f\d+)\b[^\n]*Part_\d+=", request.text)
    return [call("create_intent", sources=sorted(set(facts)), description=COMBINE), done]


def worker(skill: Skill) -> list[Call]:
    request = skill.request
    if published := request.results("submit_fact"):
        return [call("finish_intent", fact_id=re.findall(r"f\d+", published[-1])[0])]
    parts = assigned(request.briefs[0].rpartition("Your intent")[2])
    todo = [part for part in parts if part in skill.missing]
    if not request.offers("bash"):
        found = skill.report(part for part in parts if part not in todo)
        return [call("submit_fact", description=found or "Time ran out before a result.")]
    if todo:
        return [skill.step(todo[0])]
    if parts:
        return [call("submit_fact", description=skill.report(parts))]
    if not skill.missing:
        return [skill.submit()]
    return _read_snapshot(skill) or [call("submit_fact", description="Some results are missing.")]


def _read_snapshot(skill: Skill) -> list[Call]:
    """The command that gets the results from a graph too large for the prompt, if still needed."""
    request = skill.request
    file = re.search(r"Read what you need from (\S+),", request.briefs[0])
    if file and request.offers("bash") and not request.made("bash"):
        return [call("bash", command=f"grep Part_ {file[1]}")]
    return []
