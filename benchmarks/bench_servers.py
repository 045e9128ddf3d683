"""Direct and Cairn through two servers that we didn't write, with our token counts beside theirs.

    python -m benchmarks.bench_servers [--gguf FILE] [--only llama|litellm]

llama.cpp's server runs a real model: by default the smallest SmolLM2, which proves the plumbing
and the counts, and is stopped after a few calls because it solves nothing. A model given with
`--gguf` must solve the task. The LiteLLM proxy speaks Anthropic's dialect in front of the scripted
model, from a throwaway environment. Everything listens on loopback.

Runs have one slot, so that no call is cancelled and every count can agree exactly.
"""

import argparse
import asyncio
import json
import os
import re
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager, suppress
from pathlib import Path
from unittest.mock import patch

import httpx
import yaml
from uv import find_uv_bin

from benchmarks.figure import Figure
from benchmarks.llama_server import CONTEXT_TOKENS
from cairn_eval.harness.models.local.coaching import METHOD, WHEN_TO_SUBMIT
from cairn_eval.harness.models.local.provider import SMALLEST_MODEL
from cairn_eval.harness.models.local.weights import cached_weights
from cairn_eval.simulation.over_http import read_request, write_message
from cairn_eval.simulation.provider import reply_to
from tests.ledger import KEY, ledger_process, read_entries
from tests.runs import run

ARMS = ("direct", "cairn")
LITELLM = "litellm[proxy]==1.108.22"
HERE = Path(__file__).parent


def free_port():
    with socket.socket() as listener:
        listener.bind(("127.0.0.1", 0))
        return listener.getsockname()[1]


@contextmanager
def serving(command, ready_url, log, **options):
    with (
        log.open("w") as output,
        subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=output, stderr=output, **options
        ) as process,
    ):
        try:
            while True:
                assert process.poll() is None, log.read_text()[-3000:]
                with suppress(httpx.HTTPError):
                    httpx.get(ready_url).raise_for_status()
                    break
                time.sleep(0.2)
            yield
        finally:
            process.kill()


def agreement(work, row, against, **theirs):
    for name, count in theirs.items():
        columns = ("input", "cached") if name == "prompt" else (name,)
        ours = sum(int(row[f"{column}_tokens"]) for column in columns)
        what = f"{work} ({row['status']}): {name} tokens"
        yield Figure(what, ours, "tokens", against, count, at_least=1, at_most=1)


def through_llama_cpp(folder, gguf):
    weights = gguf or cached_weights(SMALLEST_MODEL.removeprefix("local/"), print)
    port = free_port()
    url = f"http://127.0.0.1:{port}"
    threads = len(os.sched_getaffinity(0)) if gguf else 1
    command = [sys.executable, "-m", "benchmarks.llama_server", weights, str(port), str(threads)]

    def counted(name):
        return float(
            re.search(rf"^llamacpp:{name} (\S+)", httpx.get(f"{url}/metrics").text, re.M)[1]
        )

    counters = {"input": "prompt_tokens_total", "output": "tokens_predicted_total"}
    env = {"GOMP_SPINCOUNT": "3000"} | os.environ
    with serving(command, f"{url}/health", folder / "llama.log", env=env, cwd=HERE.parent):
        for arm in ARMS:
            before = {name: counted(counter) for name, counter in counters.items()}
            row = run(
                folder / f"llama-{arm}",
                model="openai-api/llama/model",
                base_url=f"{url}/v1",
                generate={
                    "temperature": 0.2,
                    "seed": 0,
                    "max_tokens": 400 if gguf else 64,
                    "parallel_tool_calls": False,
                    "system_message": f"{METHOD} {WHEN_TO_SUBMIT}",
                    "extra_body": {"tool_choice": "required"},
                },
                context_tokens=CONTEXT_TOKENS,
                arms=arm,
                tasks="power",
                slots=1,
                cutoff=1800,
                run_tokens=100_000 if gguf else 6000,
            ).row
            assert row["status"] in (("solved",) if gguf else ("solved", "unsolved")), dict(row)
            theirs = {name: counted(counter) - before[name] for name, counter in counters.items()}
            yield from agreement(f"`{arm}` through llama.cpp", row, "Its `/metrics`", **theirs)


def reply(body):
    """Anthropic's dialect joins the task and the brief, which the scripted model reads apart."""
    system, opening, *rest = body["messages"]
    content = opening["content"]
    text = content if isinstance(content, str) else "\n".join(part["text"] for part in content)
    parts = re.split(r"\n(?=The graph )", text, maxsplit=1)
    messages = [system, *({"role": "user", "content": part} for part in parts), *rest]
    return write_message(reply_to(asyncio.run(read_request(body | {"messages": messages}))))


def through_litellm(folder):
    env, account, port = folder / "env", folder / "account.jsonl", free_port()
    subprocess.run([find_uv_bin(), "venv", "-q", "--python", sys.executable, env], check=True)
    subprocess.run([find_uv_bin(), "pip", "install", "-q", "--python", env, LITELLM], check=True)
    shutil.copy(HERE / "litellm_account.py", folder)
    url = f"http://127.0.0.1:{port}"

    with ledger_process("benchmarks.bench_servers:reply") as backend:
        route = {"model": "hosted_vllm/scripted", "api_base": backend, "api_key": KEY}
        config = {
            "model_list": [{"model_name": "claude-sonnet-4-5", "litellm_params": route}],
            "litellm_settings": {"callbacks": "litellm_account.account", "telemetry": False},
            "general_settings": {"master_key": KEY},
        }
        (folder / "litellm.yaml").write_text(yaml.safe_dump(config))
        command = [env / "bin/litellm", "--config", "litellm.yaml", "--host", "127.0.0.1"]
        variables = {
            "ACCOUNT_FILE": str(account),
            # Or it would fetch these tables as it starts.
            "LITELLM_LOCAL_MODEL_COST_MAP": "True",
            "LITELLM_LOCAL_ANTHROPIC_BETA_HEADERS": "True",
            "LITELLM_LOCAL_AUTOROUTER_PRESETS": "True",
            "LITELLM_LOCAL_BLOG_POSTS": "True",
            "LITELLM_LOCAL_POLICY_TEMPLATES": "True",
        }
        with serving(
            [*command, "--port", str(port)],
            f"{url}/health/liveliness",
            folder / "litellm.log",
            env=variables,
            cwd=folder,
        ):
            for arm in ARMS:
                account.write_text("")
                earlier = len(read_entries(backend))
                row = run(
                    folder / f"litellm-{arm}",
                    model="anthropic/claude-sonnet-4-5",
                    base_url=url,
                    arms=arm,
                    tasks="branches-2x2",
                    slots=1,
                    cutoff=300,
                ).row
                assert row["status"] == "solved", dict(row)
                entries, work = read_entries(backend)[earlier:], f"`{arm}` through LiteLLM"
                prompt, output = map(sum, zip(*logged(account, len(entries)), strict=True))
                yield from agreement(work, row, "Its log", prompt=prompt, output=output)
                cached = sum(entry.cached for entry in entries)
                yield from agreement(work, row, "The server behind it", cached=cached)


def logged(account, calls):
    """The proxy logs a call a moment after it has answered."""
    deadline = time.monotonic() + 30
    while len(lines := account.read_text().splitlines()) < calls and time.monotonic() < deadline:
        time.sleep(0.1)
    return map(json.loads, lines)


def measure(gguf=None, only=None):
    keys = {"LLAMA_API_KEY": KEY, "ANTHROPIC_API_KEY": KEY}
    with tempfile.TemporaryDirectory() as folder, patch.dict(os.environ, keys):
        if only != "litellm":
            yield from through_llama_cpp(Path(folder), gguf)
        if only != "llama":
            yield from through_litellm(Path(folder))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--gguf", type=lambda text: Path(text).resolve(), help="a ChatML model")
    parser.add_argument("--only", choices=["llama", "litellm"])
    for figure in measure(**vars(parser.parse_args())):
        print(figure.row(), flush=True)
