"""We share a process with other people's Inspect programs, and an environment with its releases."""

import ast
import csv
import re
import subprocess
import sys
import tomllib
from pathlib import Path

import inspect_ai
import pytest
from inspect_ai.model import Model, _model, get_model
from uv import find_uv_bin

from cairn_eval.harness.inspect_compat.interception import intercepting
from cairn_eval.harness.models.connect import warm
from tests.harness.experiment.test_accounting import reply
from tests.harness.models.talk import Talk, connect_to
from tests.ledger import Ledger
from tests.test_layers import LAYERS, ROOT

THEIR_PACKAGES = ("inspect_ai", "inspect_swe", "k8s_sandbox", "openai", "anthropic")

SNAPSHOT = """
import gc, logging, os, signal, sys, threading
import inspect_ai.agent, inspect_ai.model._assistant_internal

def snapshot():
    state = {
        "gc": (gc.get_freeze_count(), gc.isenabled(), gc.get_threshold()),
        "signals": [signal.getsignal(number) for number in range(1, 32)],
        "logging": (logging.root.level, list(logging.root.handlers)),
        "environment": dict(os.environ),
        "threads": threading.active_count(),
        "limits": (sys.getrecursionlimit(), sys.get_int_max_str_digits()),
    }
    for name, module in list(sys.modules.items()):
        if name.startswith("inspect_ai"):
            for key, value in list(vars(module).items()):
                if callable(value) or key.startswith("_HAS_"):
                    state[name, key] = id(value)
                if isinstance(value, type) and value.__module__ == name:
                    methods = {k: v for k, v in vars(value).items() if callable(v)}
                    state |= {(name, key, k): id(v) for k, v in methods.items() if k[:2] != "__"}
    return state

def changes(before):
    after = snapshot()
    return [key for key in before if after[key] != before[key]]

before = snapshot()
assert ("inspect_ai.model._model", "Model", "generate") in before
import cairn_eval.cli.plugin
print(changes(before), [sdk for sdk in ("openai", "anthropic") if sdk in sys.modules])

from inspect_ai import eval
from cairn_eval.solvers.direct import direct
[log] = eval("cairn_eval/smoke", solver=direct(), model="sim/scripted", limit=1, display="none")
assert log.status == "success"
print([key for key in changes(before) if key == "gc" or isinstance(key, tuple)])
"""


@pytest.mark.slow
def test_loading_our_entry_point_changes_nothing_and_a_run_undoes_its_patches(tmp_path):
    printed = subprocess.check_output([sys.executable, "-c", SNAPSHOT], cwd=tmp_path, text=True)
    assert printed.splitlines() == ["[] []", "[]"]


def is_private(name):
    return name.startswith("_") and not name.endswith("__")


def private_names_of_inspect():
    files = [*Path(inspect_ai.__file__).parent.glob("model/*.py")]
    files += Path(inspect_ai.__file__).parent.glob("log/_transcript.py")
    text = "\n".join(file.read_text() for file in files)
    return set(re.findall(r"(?:def |self\.)(_[a-z]\w+)", text))


def private_uses(source, theirs):
    """Imports of private names, strings that name them, and private attributes of others."""
    tree = ast.parse(source)
    attributes = [node for node in ast.walk(tree) if isinstance(node, ast.Attribute)]
    own = {node.attr for node in attributes if ast.unparse(node.value) in ("self", "cls")}
    own |= {node.name for node in ast.walk(tree) if isinstance(node, ast.FunctionDef)}
    own |= {node.name for node in ast.walk(tree) if isinstance(node, ast.AsyncFunctionDef)}
    yield from (node.attr for node in attributes if node.attr in theirs - own)
    for node in ast.walk(tree):
        paths = []
        if isinstance(node, ast.Import):
            paths = [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom) and not node.level:
            paths = [f"{node.module}.{alias.name}" for alias in node.names]
        elif isinstance(node, ast.Constant) and isinstance(node.value, str):
            paths = [node.value]
        for path in paths:
            package, *parts = path.split(".")
            if path in theirs - own or (package in THEIR_PACKAGES and any(map(is_private, parts))):
                yield path


def test_private_names_are_used_in_one_package_only():
    theirs = private_names_of_inspect()
    uses = {
        file.relative_to(ROOT): found
        for layer in LAYERS
        for file in (ROOT / layer).rglob("*.py")
        if (found := set(private_uses(file.read_text(), theirs)))
    }
    inside = {file for file in uses if file.parent.name == "inspect_compat"}
    assert {"_resolve_config", "_log_model_api", "k8s_sandbox._manager"} <= set().union(
        *(uses[file] for file in inside)
    )
    assert {file: uses[file] for file in uses.keys() - inside} == {}


@pytest.mark.anyio
async def test_a_speed_patch_whose_target_is_gone_is_skipped(monkeypatch):
    record = Model._record_model_interaction
    # As a release would be that had renamed it.
    renamed = type(record)(record.__code__, dict(vars(_model)), argdefs=record.__defaults__)
    monkeypatch.setattr(Model, "_record_model_interaction", renamed)
    monkeypatch.delattr(_model, "_snapshot_messages")
    monkeypatch.setitem(sys.modules, "inspect_ai._util.rich", None)
    with Ledger() as ledger:
        model = connect_to(ledger)
        await warm(model)
        assert (await Talk(model).turn()).text == "Done."
    assert not hasattr(_model, "_snapshot_messages")


def test_calls_are_never_left_uncounted_for_want_of_a_method_to_wrap(monkeypatch):
    generate = type(get_model("mockllm/model")).generate
    monkeypatch.delattr(Model, "compact")
    with pytest.raises(AttributeError), intercepting(None):
        pass
    assert Model.generate is generate


def uv(*arguments, **options):
    return subprocess.run([find_uv_bin(), *arguments, "--quiet"], check=True, **options)


@pytest.mark.download
def test_we_resolve_beside_inspect_evals_and_inspect_swe():
    options = {"input": "inspect-evals>=0.26\ninspect-swe\n", "stdout": subprocess.PIPE}
    resolved = uv("pip", "compile", ROOT / "pyproject.toml", "-", text=True, **options).stdout
    assert "inspect-evals==" in resolved and "inspect-swe==" in resolved


@pytest.mark.download
def test_both_arms_solve_over_http_on_the_oldest_release_that_we_allow(tmp_path):
    needs = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
    [oldest] = re.findall(r"inspect-ai>=([\d.]+)", " ".join(needs))
    # Only Inspect is installed afresh. It comes first on the path, before the pinned release.
    old = tmp_path / "old"
    uv(
        "pip",
        "install",
        "--no-deps",
        "--python",
        sys.executable,
        "--target",
        old,
        f"inspect-ai=={oldest}",
    )
    with Ledger(reply, script=[None, "server_error"]) as ledger:
        env = ledger.env | {
            "PYTHONPATH": str(old),
            "PATH": f"{Path(sys.executable).parent}:/usr/bin:/bin",
        }
        command = [
            "cairn",
            "run",
            "--model",
            ledger.model,
            "--tasks",
            "branches-2x2",
            "--out",
            "out",
        ]
        subprocess.run(command, cwd=tmp_path, env=env, check=True)

    with (tmp_path / "out/runs.csv").open() as file:
        assert [row["status"] for row in csv.DictReader(file)] == ["solved", "solved"]
    assert oldest in (tmp_path / "out/provenance.json").read_text()
