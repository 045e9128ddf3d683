import ast
import tomllib
from graphlib import TopologicalSorter
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
LAYERS = "cli viewer service analysis simulation solvers tasks harness graph".split()  # noqa: SIM905


def imports(file):
    """The first name of each module that `file` imports, ours as their layer."""
    package = file.relative_to(ROOT).parts[:-1]
    for node in ast.walk(ast.parse(file.read_text())):
        if isinstance(node, ast.Import):
            yield from (alias.name.split(".")[0] for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            base = package[: len(package) - node.level + 1] if node.level else ()
            yield [*base, *(node.module or node.names[0].name).split(".")][0]


def imported_by(layer):
    return {name for file in (ROOT / layer).rglob("*.py") for name in imports(file)}


@pytest.mark.parametrize("layer", LAYERS)
def test_imports_are_relative_and_point_down(layer):
    assert not imported_by(layer) & {"cairn_eval", *LAYERS[: LAYERS.index(layer)]}


def test_solvers_and_tasks_never_import_each_other():
    assert "harness" in imported_by("solvers")
    assert "tasks" not in imported_by("solvers")


def test_the_graph_knows_no_model_sandbox_or_http_and_the_analysis_no_inspect():
    assert not imported_by("graph") & {"inspect_ai", "docker", "fastapi", "starlette", "mcp"}
    users = [f.name for f in (ROOT / "analysis").rglob("*.py") if "inspect_ai" in imports(f)]
    assert users == ["inspect_logs.py"]


def files_imported_by(file):
    """Our own, wherever in the file the import stands."""
    for node in ast.walk(ast.parse(file.read_text())):
        if isinstance(node, ast.ImportFrom) and node.level:
            module = file.parents[node.level - 1].joinpath(*(node.module or "").split("."))
            named = [module, *(module / alias.name for alias in node.names)]
            yield from filter(Path.is_file, (path.with_suffix(".py") for path in named))


def test_no_files_import_each_other_in_a_circle():
    files = [file for layer in LAYERS for file in (ROOT / layer).rglob("*.py")]
    imported = {file: set(files_imported_by(file)) for file in files}

    assert ROOT / "harness/session.py" in imported[ROOT / "harness/run.py"]
    TopologicalSorter(imported).prepare()  # It raises, and names the circle.


def test_every_package_is_in_the_wheel():
    listed = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["setuptools"]["packages"]
    found = [file.parent for layer in LAYERS for file in (ROOT / layer).rglob("__init__.py")]

    assert sorted(listed) == sorted(
        ".".join(["cairn_eval", *folder.relative_to(ROOT).parts]) for folder in found
    )
