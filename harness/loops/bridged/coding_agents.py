"""The coding agents that `--loop` knows by name, from their makers' own packages."""

import sys
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from importlib.util import find_spec
from pathlib import Path

import anyio

from ...errors import Refusal
from ...sandboxes.bwrap.files import python_environment
from ...sandboxes.installer import to_stderr
from .command import CommandAgent

CLAUDE_CODE = "claude-agent-sdk==0.2.205"
MINI_SWE_AGENT = "mini-swe-agent==2.4.6"
# The harness waits out a provider's faults, so an agent must wait for as long as a run may last.
PATIENCE_MS = 2_000_000_000


def codex() -> CommandAgent:
    package = _installed("codex_cli_bin", "Codex", "'cairn-eval[agents]'")
    provider = (
        '{name="cairn", base_url="\'$MODEL_URL\'/v1", wire_api="responses", '
        f"stream_idle_timeout_ms={PATIENCE_MS}, request_max_retries=0, stream_max_retries=0}}"
    )
    return CommandAgent(
        command=f"""CODEX_HOME=$AGENT_HOME exec /opt/agents/codex/bin/codex exec --model cairn \
            --dangerously-bypass-approvals-and-sandbox --skip-git-repo-check --ephemeral \
            -c model_provider=cairn -c model_providers.cairn='{provider}' \
            -c model_context_window=$CONTEXT_TOKENS -c features.multi_agent=$SUBAGENTS \
            -c web_search=disabled -c analytics.enabled=false -c features.plugins=false \
            -c features.goals=false -c allow_login_shell=false -c features.shell_snapshot=false \
            -c skills.bundled.enabled=false - <$PROMPT""",
        files={"/opt/agents/codex": package},
        check="/opt/agents/codex/bin/codex --version",
        noise=r"(?m)^(Chunk ID|Wall time): .*\n",
        subagent=_codex_subagent,
    )


def _codex_subagent(headers: Mapping[str, str]) -> str | None:
    return headers.get("thread-id") if "x-codex-parent-thread-id" in headers else None


def claude_code() -> CommandAgent:
    package = _installed("claude_agent_sdk", "Claude Code, under Anthropic's terms,", CLAUDE_CODE)
    return CommandAgent(
        command=f"""$SUBAGENTS || delegating=,Agent,Task,Workflow
            CLAUDE_CONFIG_DIR=$AGENT_HOME ANTHROPIC_BASE_URL=$MODEL_URL ANTHROPIC_AUTH_TOKEN=none \
            IS_SANDBOX=1 API_TIMEOUT_MS={PATIENCE_MS} CLAUDE_CODE_MAX_RETRIES=0 \
            CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1 CLAUDE_CODE_DISABLE_EXPERIMENTAL_BETAS=1 \
            CLAUDE_CODE_DISABLE_AUTO_MEMORY=1 CLAUDE_CODE_AUTO_COMPACT_WINDOW=$CONTEXT_TOKENS \
            ENABLE_TOOL_SEARCH=false exec /opt/agents/claude-code/claude --print \
            --dangerously-skip-permissions --no-session-persistence \
            --disallowedTools WebSearch,WebFetch$delegating <$PROMPT""",
        files={"/opt/agents/claude-code": package / "_bundled"},
        check="/opt/agents/claude-code/claude --version",
        subagent=lambda headers: headers.get("x-claude-code-agent-id"),
    )


def mini_swe_agent() -> CommandAgent:
    """It runs on the sandbox's Python, so its packages are installed apart from ours, once."""
    with ThreadPoolExecutor(1) as thread:  # The caller may have an event loop running.
        folder = thread.submit(anyio.run, python_environment, (MINI_SWE_AGENT,), to_stderr).result()
    version = f"{sys.version_info.major}.{sys.version_info.minor}"
    # Not on PYTHONPATH, where the task's own programs would find these packages.
    start = "import sys; sys.path.insert(0, '/opt/agents/mini'); import minisweagent.run.mini as m"
    return CommandAgent(
        command=f"""MSWEA_GLOBAL_CONFIG_DIR=$AGENT_HOME MSWEA_CONFIGURED=true \
            MSWEA_COST_TRACKING=ignore_errors LITELLM_LOCAL_MODEL_COST_MAP=True \
            OPENAI_BASE_URL=$MODEL_URL/v1 OPENAI_API_KEY=none \
            exec python{version} -I -S -c "{start}; m.app(args=[*sys.argv[2:], '--task', \
            open(sys.argv[1]).read()])" $PROMPT --model openai/cairn --yolo --exit-immediately \
            --cost-limit 0 --output $AGENT_HOME/trajectory.json \
            -c mini.yaml -c model.model_kwargs.timeout={PATIENCE_MS // 1000}""",
        files={"/opt/agents/mini": folder / f"lib/python{version}/site-packages"},
        check=f"python{version} --version",
    )


CODING_AGENTS: dict[str, Callable[[], CommandAgent]] = {
    "codex": codex,
    "claude-code": claude_code,
    "mini-swe-agent": mini_swe_agent,
}


def _installed(module: str, name: str, requirement: str) -> Path:
    """The package's folder. No program of the same name elsewhere on the host is ever used."""
    found = find_spec(module)
    if not found or not found.origin:
        raise Refusal(f"Install {name} with `{sys.executable} -m pip install {requirement}`.")
    return Path(found.origin).parent
