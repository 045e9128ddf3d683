import csv
import shutil
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import pytest
from uv import find_uv_bin

ROOT = Path(__file__).parent.parent


@pytest.mark.download
def test_a_wheel_works_outside_the_checkout_beside_a_users_own_tasks_py(tmp_path):
    source, env, home = tmp_path / "source", tmp_path / "env", tmp_path / "home"
    shutil.copytree(ROOT, source, ignore=shutil.ignore_patterns(".*", "experiments", "__pycache__"))
    venv.create(env, symlinks=True)
    install = [find_uv_bin(), "pip", "install", "--no-deps", "--python", env / "bin/python", source]
    subprocess.run(install, check=True)
    shutil.rmtree(source)
    (packages,) = env.glob("lib/*/site-packages")
    assert [each.name for each in packages.iterdir() if each.is_dir() and "." not in each.name] == [
        "cairn_eval"
    ]
    # The dependencies are borrowed. A path in a .pth file doesn't bring the editable install.
    (packages / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    home.mkdir()
    (home / "tasks.py").write_text("raise SystemExit('the user\\'s own tasks.py was imported')")

    arguments = ["run", "--model", "sim", "--tasks", "branches-2x2", "--out", "out"]
    path = f"{Path(sys.executable).parent}:/usr/bin:/bin"
    subprocess.run(
        [env / "bin/cairn", *arguments], cwd=home, env={"PYTHONPATH": ".", "PATH": path}, check=True
    )

    with (home / "out/runs.csv").open() as file:
        assert [row["status"] for row in csv.DictReader(file)] == ["solved", "solved"]
    assert (home / "out/report/report.html").exists()
