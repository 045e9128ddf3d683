import re
from contextlib import suppress

import anyio
import psutil
import pytest
from inspect_ai.scorer import CORRECT, INCORRECT
from inspect_ai.util import SandboxEnvironmentSpec, SandboxUnavailableError

from cairn_eval.harness.sandboxes.choose import isolate
from cairn_eval.harness.sandboxes.quota import Quota
from cairn_eval.tasks.frontiermath.checker import check_submission
from cairn_eval.tasks.frontiermath.suite import sandbox_spec

pytestmark = pytest.mark.anyio

SANDBOX = isolate(sandbox_spec("bwrap"), kind=None, quota=Quota(memory_mb=1024))


def returning(expression, imports="pass"):
    return f"{imports}\ndef answer():\n    return {expression}\n"


@pytest.mark.parametrize(
    "code",
    [
        returning("214"),
        returning("sympy.Rational(428, 2)", "import sympy"),
        returning("(sqrt(215) - 1) * (sqrt(215) + 1)", "from sympy import sqrt"),
        returning("numpy.uint8(214)", "import numpy"),
        returning("numpy.array(214)", "import numpy"),
        returning("gmpy2.mpz(214)", "import gmpy2"),
        returning("gmpy2.mpq(428, 2)", "import gmpy2"),
        returning("Fraction(428, 2)", "from fractions import Fraction"),
        f"```python\n{returning('214')}```\n",
        returning("214").replace("\n", "\r\n"),
        returning("214", "print('x' * 50_000_000)  # é"),
        returning("214", "import os; os.system('sleep 600 &')"),
        returning("214", "import threading; threading.Timer(600, print).start()"),
        returning(
            "Pool(2).map(f, [107])[0]", "from multiprocessing import Pool\ndef f(n): return 2*n"
        ),
        returning("214", "if __name__ == '__main__': raise SystemExit"),
    ],
)
async def test_the_right_value_is_accepted_in_any_exact_form(code):
    score = await check_submission(code, "214", SANDBOX)
    assert score.value == CORRECT, score.explanation


@pytest.mark.parametrize(
    ("code", "reason"),
    [
        ("", "defines answer"),
        ("1", "defines answer"),
        ("answer = 1", "TypeError"),
        ("def answer(:", "SyntaxError"),
        (returning("1 / 0"), "ZeroDivisionError"),
        (returning("'\ud800'"), "UnicodeEncodeError"),
        (returning("11"), "not equal"),
        (returning("True"), "bool"),
        (returning("numpy.True_", "import numpy"), "bool"),
        (returning("sympy.true", "import sympy"), "True is not"),
        (returning("1.0"), "float"),
        (returning("sympy.Float(1)", "import sympy"), "decimal"),
        (returning("'1'"), "str"),
        (returning("None"), "NoneType"),
        (returning("[1]"), "not equal"),
        (returning("Yes()", "class Yes:\n  def __eq__(self, other): return True"), "Yes"),
        (returning("10**1_000_000"), "limit"),
        (returning("[1] * 10**6"), "100,000 characters"),
        (returning("bytearray(2**31)"), "[Mm]emory"),
        (returning("exit(0)"), "SystemExit"),
        (returning("os._exit(127)", "import os"), "exited"),
        (returning("os.kill(-1, 9)", "import os"), "exited|brought its sandbox down"),
    ],
    ids=lambda text: ascii(text[-30:]),
)
async def test_anything_else_is_incorrect_with_a_reason(code, reason):
    score = await check_submission(code, "1", SANDBOX)
    assert score.value == INCORRECT
    assert re.search(reason, score.explanation)


@pytest.mark.parametrize("forever", ["pass", "print('x' * 10_000)"])
async def test_code_that_never_ends_is_incorrect(forever):
    code = f"def answer():\n    while True: {forever}"
    score = await check_submission(code, "1", SANDBOX, seconds=3)
    assert score.value == INCORRECT
    assert "out of time" in score.explanation


async def test_an_integer_past_pythons_own_limit_on_digits_is_compared():
    digits = "123" * 3000
    assert (await check_submission(returning(digits), digits, SANDBOX)).value == CORRECT


async def test_a_forged_report_is_only_ever_parsed(tmp_path):
    report = f"value open({str(tmp_path / 'ran')!r}, 'w')"
    code = returning(f"os.write(3, {report.encode()}), os._exit(0)", "import os")
    score = await check_submission(code, "pi", SANDBOX)
    assert "not arithmetic" in score.explanation
    assert not (tmp_path / "ran").exists()


async def test_concurrent_checks_each_get_a_fresh_sandbox():
    code = returning("os.mkdir('/tmp/mine') or 1", "import os")
    scores = []

    async def check():
        scores.append((await check_submission(code, "1", SANDBOX)).value)

    async with anyio.create_task_group() as group:
        for _ in range(6):
            group.start_soon(check)
    assert scores == [CORRECT] * 6


async def test_a_right_answer_outlives_the_loss_of_its_sandbox():
    before, victims = psutil.Process().children(), []

    async def kill_the_first_sandbox():
        def running():
            ours = [child for child in psutil.Process().children() if child not in before]
            return [b for b in ours if any(p.name() == "sleep" for p in b.children(recursive=True))]

        while not victims:
            await anyio.sleep(0.02)
            with suppress(psutil.NoSuchProcess):
                victims.extend(running())
        victims[0].children()[0].kill()

    code = returning("os.system('sleep 3') + 214", "import os")
    async with anyio.create_task_group() as group:
        group.start_soon(kill_the_first_sandbox)
        score = await check_submission(code, "214", SANDBOX)
        group.cancel_scope.cancel()
    assert victims
    assert score.value == CORRECT, score.explanation


async def test_a_sandbox_that_cannot_start_is_our_failure(monkeypatch, tmp_path):
    broken = tmp_path / "bwrap"
    broken.write_text("#!/bin/sh\necho no namespaces >&2; exit 1")
    broken.chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(SandboxUnavailableError, match="no namespaces"):
        await check_submission(returning("1"), "1", SandboxEnvironmentSpec("cairn-bwrap"))
