"""What takes the place of data sets and images that would have to be downloaded."""

import json
import os
import subprocess
from pathlib import Path
from uuid import uuid4

import inspect_ai.dataset

BASE_IMAGE = "cairn-base"
IMAGE = "cairn-other-tasks"

_DOCKERFILE = f"""FROM {BASE_IMAGE}
RUN apt-get update -q && apt-get install -qy --no-install-recommends git python3-pytest \\
    python-is-python3
WORKDIR /testbed
RUN echo 'def double(n): return n + 2' > sums.py && git init -q && git add . \\
    && git -c user.name=a -c user.email=a@example.com commit -qm Start && git tag base
"""
_TEST_PATCH = """diff --git a/test_sums.py b/test_sums.py
new file mode 100644
--- /dev/null
+++ b/test_sums.py
@@ -0,0 +1,2 @@
+from sums import double
+def test_double(): assert double(5) == 10
"""
_NO_DATE = {"day": "", "month": "", "year": ""}

RECORDS = {
    "openai/gsm8k": {"question": "Six boxes hold seven pens each. How many?", "answer": "#### 42"},
    "allenai/ai2_arc": {
        "id": "melting",
        "question": "What does ice become when it melts?",
        "choices": {"label": ["A", "B", "C"], "text": ["Steam", "Water", "Salt"]},
        "answerKey": "B",
    },
    "EleutherAI/drop": {
        "query_id": "bridge",
        "passage": "The stone bridge was built before the iron one.",
        "question": "Which was built first?",
        "answer": {"number": "", "spans": ["stone bridge"], "date": _NO_DATE},
        "validated_answers": {"number": [], "spans": [], "date": []},
    },
    "openai/openai_humaneval": {
        "task_id": "double",
        "prompt": 'def double(n):\n    """Twice n."""\n',
        "canonical_solution": "    return 2 * n\n",
        "test": "def check(f):\n    assert f(5) == 10\n",
        "entry_point": "double",
    },
    "princeton-nlp/SWE-bench_Verified": {
        "instance_id": "psf__requests-1",
        "repo": "psf/requests",  # Its tests are plain pytest, and its scorer downloads nothing.
        "version": "2.26",
        "problem_statement": "double(5) gives 7.",
        "base_commit": "base",
        "environment_setup_commit": "base",
        "patch": "",
        "test_patch": _TEST_PATCH,
        "FAIL_TO_PASS": '["test_sums.py::test_double"]',
        "PASS_TO_PASS": "[]",
        "hints_text": "",
        "created_at": "",
    },
}
"""One made-up record in the columns of each data set."""

_HARBOR_TASK = {
    "task.toml": f'version = "1.0"\n[environment]\ndocker_image = "{IMAGE}"\n',
    "instruction.md": "Write the word ready to /testbed/status.\n",
    "environment/Dockerfile": f"FROM {IMAGE}\n",
    "solution/solve.sh": "#!/bin/bash\necho ready > /testbed/status\n",
    "tests/test.sh": "#!/bin/bash\ngrep -cx ready /testbed/status > /logs/verifier/reward.txt\n",
}


def install(folder):
    """Write the Harbor task to `folder`, and serve `RECORDS` in place of Hugging Face."""
    for name, text in _HARBOR_TASK.items():
        file = folder / "harbor-task" / name
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(text)

    def one_record(path, sample_fields, **ignored):
        file = folder / f"{uuid4().hex}.json"
        file.write_text(json.dumps([RECORDS[path]]))
        return inspect_ai.dataset.json_dataset(str(file), sample_fields)

    inspect_ai.dataset.hf_dataset = one_record


def build_image():
    """It also serves the tasks that name no image."""
    os.environ["CAIRN_BASE_IMAGE"] = IMAGE
    script = Path(__file__).parents[2] / "scripts" / "build-base-image.sh"
    subprocess.run([script, BASE_IMAGE], check=True, stdout=subprocess.DEVNULL)
    build = ["docker", "build", "-q", "--network=host", "-t", IMAGE, "-"]
    subprocess.run(build, input=_DOCKERFILE.encode(), check=True, stdout=subprocess.DEVNULL)
