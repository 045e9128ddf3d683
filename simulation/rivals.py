"""How the scripted model plays the roles of GAD, DAGent, ReActNet and AGAO."""

import re

from .request import Call, call
from .roles import own_parts, reporter, work_on
from .skill import Skill, assigned, assignment, reported

COMBINE = "Add up the parts' results, and submit the sum."
_OUT_OF_BUDGET = call("block", reason="The budget ran out.")


def gad_node(skill: Skill) -> list[Call]:
    request = skill.request
    is_root = not own_parts(skill)
    parts = own_parts(skill) or skill.parts
    todo = [part for part in parts if part in skill.missing]
    commands = [made["command"] for made in request.made("bash")]
    if len(todo) > 1 and request.offers("decompose") and not request.made("decompose"):
        if not commands:  # A decomposition must cite one.
            return skill.advance(todo[:1]) or [_OUT_OF_BUDGET]
        return [
            *(
                call("add_subtask", name=f"s{n}", goal=goal, acceptance="It is read.", after=[])
                for n, goal in enumerate(skill.shares(todo, request.limit))
            ),
            call("decompose", command=commands[-1], finding=skill.report(parts)),
        ]
    if todo:
        return skill.advance(todo) or [_OUT_OF_BUDGET]
    if is_root and request.made("verify"):
        return skill.submit() or [call("block", reason="The sum is incorrect.")]
    return [call("verify", result=skill.report(parts), checks=commands[-1:])]


def gad_verifier(skill: Skill) -> list[Call]:
    goal, _, result = skill.request.after("Its goal:").partition("Its result:")
    lacking = [part for part in assigned(goal) or skill.parts if part not in reported(result)]
    return [call("verdict", accepted=not lacking, feedback=assignment(*lacking) if lacking else "")]


def dagent_planner(skill: Skill) -> list[Call]:
    request = skill.request
    this_plan = request.text.rpartition("You start anew")[2]
    listed = re.findall(r"^Node (i\d+)\b.*?: (.*)\n(.*)", this_plan, re.MULTILINE)
    found = [node for node, _, outcome in listed if reported(outcome)]
    graded = {made["node"] for made in request.made("grade")}
    grades = [
        call("grade", node=node, grade="success" if node in found else "not_found")
        for node, _, _ in listed
        if node not in graded
    ]
    refused = request.messages[-1].role == "tool"
    if refused or not skill.missing or not request.offers("add_node"):
        return [*grades, call("answer", task=COMBINE, parents=found)]
    tried = {task: node for node, task, _ in listed}
    tasks = skill.shares(skill.missing, request.limit)
    nodes = [call("add_node", task=task, parents=[], refines=tried.get(task, "")) for task in tasks]
    return [*grades, *nodes, call("run_batch")]


def dagent_node(skill: Skill) -> list[Call]:
    parts = own_parts(skill)
    confidence = "low" if set(parts) & set(skill.missing) else "high"
    rest = {"explanation": "", "key_steps": "", "uncertainties": ""}
    hand_in = call("hand_in", answer=skill.report(parts), confidence=confidence, **rest)
    return work_on(skill, parts) or [hand_in]


def reactnet_controller(skill: Skill) -> list[Call]:
    """The parts are independent, so no agent needs a message."""
    roles = skill.shares(skill.parts, skill.request.limit)
    agents = [call("add_agent", name=f"a{n}", role=role) for n, role in enumerate(roles)]
    return [*agents, call("run_workflow")]


def reactnet_agent(skill: Skill) -> list[Call]:
    parts = own_parts(skill)
    brief = next(text for text in reversed(skill.request.briefs) if "Your part:" in text)
    targets = re.findall(r"^Send to (\S+):", brief, re.MULTILINE)
    messages = [call("send", target=target, message=skill.report(parts)) for target in targets]
    return work_on(skill, parts) or [*messages, *reporter(skill)]


def agao_planner(skill: Skill) -> list[Call]:
    tasks = skill.shares(skill.missing, skill.request.limit - 1)
    steps = {f"s{n}": task for n, task in enumerate(tasks)}
    last = f"{COMBINE} {skill.report(skill.parts)}" if skill.results else COMBINE
    return [
        *(call("add_step", name=n, task=task, after=[], relevance=5) for n, task in steps.items()),
        call("add_step", name="sum", task=last, after=list(steps), relevance=5),
        call("run_plan"),
    ]
