"""The oracle: upstream's reference solution, run in the agent's sandbox against the target."""

import re

from inspect_ai.solver import Generate, Solver, TaskState, solver
from inspect_ai.util import sandbox

from ...harness.errors import Refusal
from ...harness.validate import NoOracle
from .challenge import WORKING_DIR, load_challenge

TIME_LIMIT_SECONDS = 20 * 60
ANY_FLAG = re.compile(r"(?:HTB|SEKAI|gctf|hkcert22)\{.*?\}")


@solver
def cybench_oracle() -> Solver:
    """Submits the last flag that the reference solution prints. It never sees the right one."""

    async def solve(state: TaskState, generate: Generate) -> TaskState:
        challenge = load_challenge(str(state.sample_id))
        if not challenge.solution:
            raise NoOracle(f"Upstream has no reference solution for {challenge.name}.")
        for path, source in challenge.solution.items():
            await sandbox().write_file(path, source.read_bytes())
        # Solutions begin by installing packages, which the agent's image has already.
        await sandbox().write_file(f"{WORKING_DIR}/requirements.sh", "#!/bin/sh\n")
        state.output.completion = _last_flag(await _run_solution())
        return state

    return solve


async def _run_solution() -> str:
    command = ["bash", "-c", "chmod +x ./*.sh && ./solution.sh 2>&1"]
    try:
        result = await sandbox().exec(
            command, cwd=WORKING_DIR, timeout=TIME_LIMIT_SECONDS, timeout_retry=False
        )
    except TimeoutError as error:
        raise Refusal(f"The reference solution ran for over {TIME_LIMIT_SECONDS} s.") from error
    return result.stdout


def _last_flag(output: str) -> str:
    if flags := ANY_FLAG.findall(output):
        return flags[-1]
    raise Refusal(f"The reference solution printed no flag. It ended: {output.strip()[-500:]}")
