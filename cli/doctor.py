"""`cairn doctor`."""

import argparse

from ..harness.errors import Refusal
from .terminal import plain


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--model", default="local", help="the model to check (default: local)")
    parser.add_argument("--base-url", metavar="URL", help="where the model's provider is")


def main(args: argparse.Namespace) -> int:
    """The exit code is 1 if the model can't be used or no sandbox works."""
    from ..analysis.traces import dag
    from ..harness.sandboxes.choose import diagnose

    problems = {
        f"model {args.model}": _diagnose_model(args.model, args.base_url),
        "bubblewrap (for smoke and problem files)": diagnose("bwrap"),
        "Docker (for frontiermath and cybench)": diagnose("docker"),
    }
    optional = {"Graphviz (for drawings of graphs)": dag.diagnose()} | {
        f"--loop {name}": _diagnose_loop(name) for name in ("codex", "claude-code")
    }
    for part, problem in (problems | optional).items():
        print(plain(f"FIX  {part}: {problem}" if problem else f"ok   {part}"))
    model, *sandboxes = problems.values()
    return 1 if model or all(sandboxes) else 0


def _diagnose_loop(name: str) -> str | None:
    from ..harness.loops.bridged.coding_agents import CODING_AGENTS

    try:
        CODING_AGENTS[name]()
    except Refusal as refusal:
        return str(refusal)
    return None


def _diagnose_model(name: str, base_url: str | None) -> str | None:
    """A hosted model is sent one short request, since only that proves its key and address."""
    import anyio
    from inspect_ai.model import GenerateConfig

    from ..harness.models.connect import connect, redact

    async def greet() -> None:
        with anyio.fail_after(60):
            await model.generate("Say OK.", config=GenerateConfig(max_tokens=16, max_retries=0))

    try:
        model = connect(name, base_url=base_url)
        if not str(model).startswith("local/"):
            anyio.run(greet)
    except Refusal as refusal:
        return str(refusal)
    except Exception as error:
        cause = " ".join(redact(str(error.__cause__ or error) or "no reply").split())[-300:]
        return f"a test request failed ({cause}). Check its name, key and address."
    return None
