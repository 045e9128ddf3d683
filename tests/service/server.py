"""A real `cairn` server in a process of its own."""

import subprocess
import sys
from contextlib import contextmanager
from dataclasses import dataclass

import httpx

CAIRN = [sys.executable, "-c", "from cairn_eval.cli.main import main; raise SystemExit(main())"]
WITHOUT_GRAPHVIZ = [*CAIRN[:2], f"import sys; sys.modules['pygraphviz'] = None; {CAIRN[2]}"]
"""As on a slim Linux, where importing it fails."""


@dataclass(frozen=True)
class Server:
    process: subprocess.Popen
    url: str
    http: httpx.Client

    @property
    def origin(self):
        """The base URL without its token."""
        return self.url.partition("/t/")[0]

    @property
    def token(self):
        return self.url.partition("/t/")[2]

    def new_project(self, **fields):
        """The path of a new project."""
        made = self.http.post("/projects", json={"title": "t", "origin": "o", "goal": "g"} | fields)
        return f"/projects/{made.raise_for_status().json()['project']['id']}"


@contextmanager
def running(*arguments, command=CAIRN, env=None):
    """Run `cairn ARGUMENTS` and take the base URL from its first line."""
    with subprocess.Popen(
        [*command, *map(str, arguments)], stdout=subprocess.PIPE, text=True, env=env
    ) as process:
        try:
            url = process.stdout.readline().strip()
            assert url.startswith("http://127.0.0.1:"), "The server did not start."
            with httpx.Client(base_url=url, timeout=60, trust_env=False, verify=False) as http:
                yield Server(process, url, http)
        finally:
            process.terminate()


def serving(path, **options):
    return running("serve", "--db", path, "--port", 0, **options)
