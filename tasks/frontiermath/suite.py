"""FrontierMath: Epoch AI's twelve public problems, or a set of your own in the same format."""

from pathlib import Path

from inspect_ai import Task, task
from inspect_ai.scorer import Score, Scorer, Target, accuracy, scorer
from inspect_ai.solver import Generate, Solver, TaskState, solver
from inspect_ai.util import SandboxEnvironmentSpec

from ...harness.sandboxes.choose import current_quota, isolate, prepare
from ...harness.sandboxes.configs import BwrapConfig
from ...harness.sandboxes.installer import to_stderr
from ...harness.sandboxes.quota import Quota
from ..problems.equality import warm_up
from ..problems.reader import read_problems
from ..problems.samples import describe, tell_user, to_sample
from .checker import RUN_SECONDS, check_submission

PUBLIC_PROBLEMS = Path(__file__).with_name("problems.yaml")
PUBLIC_NAME = "Epoch AI's public FrontierMath problems, model-restated"
LIBRARIES = {
    "galois": "0.5.0",
    "gmpy2": "2.3.2",
    "mpmath": "1.3.0",
    "networkx": "3.6.1",
    "numpy": "2.4.6",
    "pyadic": "0.3.0",
    "scipy": "1.17.1",
    "sympy": "1.14.0",
}

_RETURNS = {"integer": "an integer", "sympy": "an exact SymPy expression in closed form"}
_INSTRUCTIONS = """\
Submit Python source code that defines a function `answer()`, which takes no arguments and returns \
the answer as {returns}. Floats are not accepted. For example:

def answer():
    return 2 + 3

The code runs for at most {seconds} seconds, in a new sandbox without your files, so do long \
computations beforehand and return their result. Both sandboxes have {libraries}, and no network."""


@task
def frontiermath(
    *,
    problems: str | None = None,
    columns: dict[str, str] | str | None = None,
    skip_unreadable: bool = False,
    sandbox: str = "docker",
) -> Task:
    """Research mathematics, answered with Python that defines `answer()`.

    Args:
        problems: A file of problems to use instead of the public twelve.
        columns: The column of that file that holds each field, such as `{"answer": "gold"}`.
        skip_unreadable: Leave out the problems whose answers can't be read.
        sandbox: `docker`, `bwrap` or `k8s`, for the agent and the checker alike.
    """
    path = Path(problems) if problems else PUBLIC_PROBLEMS
    found = read_problems(path, list(_RETURNS), columns=columns, skip_unreadable=skip_unreadable)
    tell_user(path.name, found)
    return Task(
        dataset=[to_sample(each, _instructions(each.answer_type)) for each in found.problems],
        setup=prepare_checker(sandbox),
        scorer=answer_function(sandbox),
        sandbox=sandbox_spec(sandbox),
        metadata=describe(path.name if problems else PUBLIC_NAME, found),
    )


@scorer(metrics=[accuracy()])
def answer_function(sandbox: str) -> Scorer:
    """Accepts code whose `answer()` returns exactly the reference."""

    async def score(state: TaskState, target: Target) -> Score:
        spec = isolate(sandbox_spec(sandbox), kind=None, quota=current_quota())
        return await check_submission(state.output.completion, target.text, spec)

    return score


@solver
def prepare_checker(sandbox: str) -> Solver:
    """Readies the checker before the clock starts, whatever sandbox the agent has."""

    async def solve(state: TaskState, generate: Generate) -> TaskState:
        await prepare(sandbox_spec(sandbox), to_stderr)
        await warm_up()
        return state

    return solve


@solver
def frontiermath_oracle() -> Solver:
    """Submits code that returns the known answer."""

    async def solve(state: TaskState, generate: Generate) -> TaskState:
        if state.metadata["answer_type"] == "integer":
            code = f"def answer():\n    return {state.target.text}\n"
        else:
            value = _as_python(state.target.text)
            code = f"from sympy import *\n\ndef answer():\n    return {value}\n"
        state.output.completion = code
        return state

    return solve


def sandbox_spec(kind: str) -> SandboxEnvironmentSpec:
    """A sandbox of this kind with the libraries that Epoch AI gives its models."""
    pins = tuple(f"{name}=={version}" for name, version in LIBRARIES.items())
    spec = SandboxEnvironmentSpec("cairn-bwrap", BwrapConfig(python_packages=pins))
    return isolate(spec, kind=kind, quota=Quota())


def _instructions(answer_type: str) -> str:
    return _INSTRUCTIONS.format(
        returns=_RETURNS[answer_type], seconds=RUN_SECONDS, libraries=", ".join(LIBRARIES)
    )


def _as_python(expression: str) -> str:
    import sympy

    from ..problems.maths.sympy_notation import parse

    return sympy.srepr(parse(expression))
