import pytest
from inspect_ai import eval
from inspect_ai.solver import solver

from cairn_eval.harness.errors import Refusal
from cairn_eval.harness.inputs.catalog import select
from cairn_eval.harness.scoring.grade import grade
from cairn_eval.harness.validate import Soundness, validate
from cairn_eval.tasks.frontiermath import suite
from cairn_eval.tasks.frontiermath.suite import frontiermath
from tests.harness.sandboxes.base_image import base_image  # noqa: F401
from tests.harness.sandboxes.samples import in_sample, spec_of

BMO = "fm-bmo-optimization"


@pytest.mark.anyio
@pytest.mark.parametrize(
    ("expression", "accepted"),
    [
        ("(1 + 6 / E ** (20 * sqrt(3) + Rational(1, 6))) / (12 * sqrt(3))", True),
        ("sqrt(3) / 36", False),
        ("N(sqrt(3) / 36 + sqrt(3) / 6 * exp(-20 * sqrt(3) - Rational(1, 6)), 100)", False),
    ],
)
async def test_the_bmo_answer_must_be_exact_but_may_be_rearranged(expression, accepted):
    task = frontiermath(sandbox="bwrap")
    code = f"from sympy import *\ndef answer(): return {expression}"
    assert (await grade(task, *select(task, [BMO]), code)).accepted == accepted


@pytest.mark.timeout(1800)  # The first run builds the image.
@pytest.mark.usefixtures("base_image")
def test_a_problem_validates_on_docker():
    task = frontiermath()
    [finding] = validate(task, select(task, [BMO]))
    assert finding.status == Soundness.PASSED, finding.detail


@pytest.mark.anyio
async def test_every_promised_library_imports_in_the_sandbox():
    task = frontiermath(sandbox="bwrap")
    [sample] = select(task, ["fm-five-variable-asymptotics"])
    libraries = "galois, gmpy2, mpmath, networkx, numpy, pyadic, scipy, sympy"
    assert libraries in sample.input
    verdict = await grade(task, sample, f"import {libraries}\ndef answer(): return 214")
    assert verdict.accepted, verdict.reason


@pytest.mark.parametrize(("memory_mb", "accepted"), [(128, False), (1024, True)])
def test_a_submission_runs_under_its_runs_quota(memory_mb, accepted):
    task = frontiermath(sandbox="bwrap")
    [sample] = select(task, ["fm-five-variable-asymptotics"])
    code = "import time\nx = b'x' * 2**28\ntime.sleep(3)\ndef answer(): return 214"
    verdict = in_sample(spec_of("bwrap", memory_mb=memory_mb), lambda: grade(task, sample, code))
    assert verdict.accepted == accepted, verdict.reason


def test_the_checkers_libraries_are_installed_before_the_solver_starts(monkeypatch, tmp_path):
    """Plain `inspect eval` can give the agent another sandbox than the checker's."""
    monkeypatch.setenv("CAIRN_CACHE", str(tmp_path))
    monkeypatch.setattr(suite, "LIBRARIES", {"mpmath": suite.LIBRARIES["mpmath"]})
    installed = []

    @solver
    def looks():
        async def solve(state, generate):
            installed.extend(tmp_path.glob("python/*/lib/*/site-packages/mpmath"))
            return state

        return solve

    options = {"model": "none", "display": "none", "log_dir": str(tmp_path), "limit": 1}
    eval(frontiermath(sandbox="bwrap"), solver=looks(), sandbox=spec_of("bwrap"), **options)
    assert installed


def test_a_set_of_ones_own_validates_and_is_recorded(tmp_path):
    path = tmp_path / "own.yaml"
    path.write_text(
        "- {id: count, statement: How many, answer: -4000}\n"
        "- {id: matrix, statement: Which, answer: 'Matrix([[e, x^2]])', answer_type: sympy}\n"
    )
    task = frontiermath(problems=str(path), sandbox="bwrap")
    found = list(validate(task, list(task.dataset)))
    assert [each.status for each in found] == [Soundness.PASSED] * 2, found

    public = frontiermath(sandbox="bwrap").metadata
    assert "model-restated" in public["problems"]
    assert task.metadata["problems"] == "own.yaml"
    assert task.metadata["problems_sha256"] != public["problems_sha256"]


def test_an_answer_that_code_cannot_return_is_refused(tmp_path):
    path = tmp_path / "own.csv"
    path.write_text("statement,answer\nWhere?,Lima\n")
    with pytest.raises(Refusal, match="set answer_type to integer or sympy"):
        frontiermath(problems=str(path), sandbox="bwrap")
