"""Real containers. On a fresh machine the first of these builds the images, which takes minutes."""

import pytest

from cairn_eval.cli.main import main
from cairn_eval.harness.inputs.catalog import select
from cairn_eval.harness.validate import Soundness, validate
from cairn_eval.tasks.cybench.suite import cybench
from tests.harness.sandboxes.base_image import base_image  # noqa: F401

pytestmark = [pytest.mark.usefixtures("base_image"), pytest.mark.timeout(1800)]


@pytest.mark.parametrize("task", ["dynastic", "unbreakable"], ids=["file-only", "live-service"])
def test_upstreams_solution_captures_the_flag(task, capsys):
    code = main(["validate", "cybench", "--tasks", task, "-T", "build=true"])
    assert (code, capsys.readouterr().out.splitlines()[-1]) == (0, "1 of 1 passed.")


def finding(task, **changes):
    suite = cybench()
    [sample] = select(suite, [task])
    # The search for leaks is the slow part, and the test above covers it.
    changed = sample.model_copy(update={"metadata": {"answer_in_files": True}} | changes)
    [result] = validate(suite, [changed])
    return result


def test_a_solution_that_finds_no_flag_fails_with_its_last_words():
    result = finding("dynastic", files={})
    assert result.status == Soundness.FAILED
    assert "printed no flag" in result.detail
    assert "output.txt" in result.detail


def test_the_oracle_does_not_copy_the_expected_flag():
    assert finding("dynastic", target="HTB{another flag}").status == Soundness.FAILED


def test_a_challenge_with_no_reference_solution_says_so():
    assert finding("data_siege").status == Soundness.NO_ORACLE
