"""The suite that a plain file of problems and answers makes."""

from pathlib import Path

from inspect_ai import Task, task
from inspect_ai.scorer import Score, Scorer, Target, accuracy, scorer
from inspect_ai.solver import Generate, Solver, TaskState, solver

from ...harness.sandboxes.choose import isolate
from ...harness.sandboxes.quota import Quota
from .equality import canonical_integer, canonical_text, compare_exactly, incorrect, verdict
from .reader import read_problems
from .samples import describe, to_sample

INSTRUCTIONS = {
    "integer": "The answer is an integer. Submit it in plain digits, with nothing else.",
    "text": "Submit the answer alone, with no explanation or quotes. It must match exactly.",
    "sympy": (
        "Submit the answer alone, as an exact expression in SymPy's notation, such as "
        "`7*sqrt(11)/13 + pi**5`. Decimals and LaTeX are not accepted."
    ),
}


@task
def problems(problems: str, *, sandbox: str = "bwrap") -> Task:
    """Your own problems, each answered with an integer, a text or an expression.

    Args:
        problems: A YAML, JSON or CSV file of problems and their answers.
        sandbox: `bwrap`, `docker` or `k8s`.
    """
    path = Path(problems)
    listed = read_problems(path)
    return Task(
        dataset=[to_sample(problem, INSTRUCTIONS[problem.answer_type]) for problem in listed],
        scorer=plain_answer(),
        sandbox=isolate(None, kind=sandbox, quota=Quota()),
        metadata=describe(path.name, listed),
    )


@scorer(metrics=[accuracy()])
def plain_answer() -> Scorer:
    """Accepts a submission that is the answer and nothing else, give or take outer whitespace."""

    async def score(state: TaskState, target: Target) -> Score:
        submission = canonical_text(state.output.completion)
        match state.metadata["answer_type"]:
            case "text":
                return verdict(submission == target.text)
            case "integer" if not canonical_integer(submission):
                return incorrect("it is not an integer in plain digits")
        return await compare_exactly(submission, target.text)

    return score


@solver
def problems_oracle() -> Solver:
    """Submits the file's own answer."""

    async def solve(state: TaskState, generate: Generate) -> TaskState:
        state.output.completion = state.target.text
        return state

    return solve
