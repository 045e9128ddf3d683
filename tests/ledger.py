"""A model server on loopback that keeps its own account of what it was asked and what it sent.

It speaks OpenAI's chat completions and responses, and Anthropic's messages. In a thread:

    with Ledger(reply, faults=0.2) as ledger:
        model = connect(ledger.model, base_url=ledger.url, args={"api_key": ledger.key})

or in a process of its own, so that its CPU time and memory are not the caller's:

    with ledger_process("package.module:reply", latency=1) as url: ...
"""

import argparse
import json
import pkgutil
import random
import re
import select
import socket
import subprocess
import sys
import threading
import time
import uuid
from collections import deque
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import chain
from pathlib import Path
from urllib.request import urlopen

from tests.ledger_dialects import DIALECTS

KEY = "sk-ledger-0123456789abcdef"
MODEL = "openai-api/ledger/model"
ANTHROPIC_MODEL = "anthropic/claude-sonnet-4-5"

# Status and error body. The provider does no work for these, and charges nothing.
REJECTIONS = {
    "rate_limit": (429, {"type": "rate_limit_error", "message": "Slow down."}),
    "server_error": (500, {"type": "api_error", "message": "Something broke."}),
    "overloaded": (529, {"type": "overloaded_error", "message": "Overloaded"}),
    "overflow": (400, {"code": "1261", "message": "Prompt exceeds max length"}),
}
# The provider does the work, but its count never arrives.
LOSSES = ("dropped", "truncated", "malformed", "no_usage", "stall")
# The count arrives, with a reply that is of no use.
DUDS = ("no_choices", "blank")
PASSING_FAULTS = ("rate_limit", "server_error", "overloaded", *LOSSES, *DUDS)


def says(text):
    return {"role": "assistant", "content": text}


def calls(function, **arguments):
    call = {"name": function, "arguments": json.dumps(arguments)}
    return {
        "role": "assistant",
        "content": None,
        "tool_calls": [
            {"id": f"call_{uuid.uuid4().hex[:12]}", "type": "function", "function": call}
        ],
    }


def finishing(reason):
    """For a `script`: a reply that gives `reason` for its end."""

    def edit(answer):
        if "choices" in answer:
            answer["choices"][0]["finish_reason"] = reason
        else:
            answer["stop_reason"] = reason

    return edit


def count_tokens(value):
    """A stand-in tokenizer, unlike the harness's estimate: runs of letters, digits or marks."""
    return len(re.findall(r"[A-Za-z]{1,7}|\d{1,3}|[^\w\s]{1,3}", json.dumps(value)))


@dataclass
class Entry:
    """One request. `delivered` means that its usage was sent to a client that was listening."""

    fault: str | None
    request_bytes: int
    input: int = 0
    cached: int = 0
    output: int = 0
    delivered: bool = False
    request: dict | None = None

    @property
    def total(self):
        return self.input + self.cached + self.output


class Ledger:
    """The server, and its account.

    Args:
        reply: From a request's JSON to an assistant message, as `says` and `calls` make.
        latency: Seconds before each reply, or a function from the request to them.
        faults: The share of requests that fail, each in one of the ways in `kinds`.
        script: What befalls the first requests: None, a fault's name, (status, error body),
            (status, error body, headers), or a function that edits the reply's JSON. A body that
            is text is sent as a web page.
        context: The most tokens that a request may have.
        overflow: What befalls a request that has more.
        rejects: From a request's JSON to what befalls it, if anything.
        retry_after: The Retry-After header of a rate limit.
        count: The tokenizer.
        streams: What it does when asked for a stream: "yes", "json" (it answers whole anyway),
            "no_usage", or an error as (status, body).
        pace: Seconds between the events of a stream.
        ping: What a stalled stream sends, over and over.
        keep_requests: Whether entries hold their requests.

    A `stall` lasts until the client hangs up, so give the model an `attempt_timeout`.
    """

    key = KEY
    model = MODEL

    def __init__(
        self,
        reply=lambda request: says("Done."),
        *,
        latency=0.0,
        faults=0.0,
        kinds=PASSING_FAULTS,
        seed=0,
        script=(),
        context=None,
        overflow="overflow",
        rejects=lambda request: None,
        retry_after="0",
        count=count_tokens,
        streams="yes",
        pace=0.0,
        ping=None,
        keep_requests=True,
    ):
        self.reply, self.latency, self.context, self.count = reply, latency, context, count
        self.faults, self.kinds, self.script = faults, kinds, deque(script)
        self.retry_after, self.keep_requests = retry_after, keep_requests
        self.overflow, self.rejects = overflow, rejects
        self.streams, self.pace, self.ping = streams, pace, ping
        self.entries = []
        self._random = random.Random(seed)
        self._lock = threading.Lock()
        self._server = _Server(self)
        self.url = f"http://127.0.0.1:{self._server.server_port}/v1"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *exception):
        self._server.shutdown()
        self._server.server_close()

    @property
    def env(self):
        """The variables that point `MODEL` at this server."""
        return {"LEDGER_API_KEY": self.key, "LEDGER_BASE_URL": self.url}

    @property
    def delivered(self):
        return [entry for entry in self.entries if entry.delivered]

    @property
    def undelivered(self):
        """The requests that were worked on, but whose usage never reached the client."""
        return [entry for entry in self.entries if entry.total and not entry.delivered]

    @property
    def delivered_tokens(self):
        return sum(entry.total for entry in self.delivered)

    @property
    def undelivered_tokens(self):
        return sum(entry.total for entry in self.undelivered)

    def next_fault(self):
        with self._lock:
            if self.script:
                return self.script.popleft()
            return self._random.choice(self.kinds) if self._random.random() < self.faults else None


class _Server(ThreadingHTTPServer):
    request_queue_size = 512

    def __init__(self, ledger):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.ledger = ledger


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, format, *args):
        pass

    def handle(self):
        with suppress(ConnectionError):
            super().handle()

    def do_GET(self):
        self._send(200, json.dumps([asdict(entry) for entry in self.server.ledger.entries]))

    def do_POST(self):
        ledger = self.server.ledger
        length = int(self.headers["Content-Length"])
        body = self.rfile.read(length)
        if len(body) < length:
            return None
        request = json.loads(body)
        turns = request.get("messages") or request["input"]
        prompt = ledger.count([request.get("system"), request.get("tools"), turns])
        fault = self._fault(request, prompt)
        entry = Entry(fault, length, request=request if ledger.keep_requests else None)
        if isinstance(fault, tuple) or fault in REJECTIONS:
            ledger.entries.append(entry)
            return self._reject(*REJECTIONS[fault] if isinstance(fault, str) else fault)

        message = says("") if fault in (*DUDS, "refusal") else ledger.reply(request)
        entry.cached = prompt // 2 if len(turns) > 2 else 0
        entry.input, entry.output = prompt - entry.cached, ledger.count(message)
        ledger.entries.append(entry)
        if fault == "stall" and ledger.ping:
            return self._stream(self._pings(), fault)
        latency = ledger.latency(request) if callable(ledger.latency) else ledger.latency
        if self._hangs_up_within(None if fault == "stall" else latency) or fault == "dropped":
            self.close_connection = True
            return None
        entry.delivered = fault not in LOSSES
        return self._answer(request, message, entry)

    def _fault(self, request, prompt):
        ledger = self.server.ledger
        key = self.headers["X-Api-Key"] or self.headers["Authorization"].removeprefix("Bearer ")
        if key != ledger.key:
            return 401, {"type": "authentication_error", "message": f"Incorrect API key: {key}"}
        if request.get("stream") and isinstance(ledger.streams, tuple):
            return ledger.streams
        if ledger.context and prompt > ledger.context:
            return ledger.overflow
        if rejection := ledger.rejects(request):
            return rejection
        return ledger.next_fault()

    def _hangs_up_within(self, seconds):
        return bool(select.select([self.connection], [], [], seconds)[0])

    def _pings(self):
        while not self._hangs_up_within(0.005):
            yield self.server.ledger.ping

    def _reject(self, status, error, headers=None):
        if status == 429:
            headers = {"Retry-After": self.server.ledger.retry_after} | (headers or {})
        if isinstance(error, str):
            return self._send(status, error, "text/html", headers=headers)
        return self._send(status, json.dumps({"type": "error", "error": error}), headers=headers)

    def _answer(self, request, message, entry):
        ledger, endpoint = self.server.ledger, self.path.partition("?")[0].split("/")[-1]
        write_answer, write_stream = DIALECTS[endpoint]
        answer = write_answer(request, message, entry)
        streams = request.get("stream") and ledger.streams != "json"
        asked_for_usage = endpoint != "completions" or request.get("stream_options", {}).get(
            "include_usage"
        )
        if entry.fault == "no_usage" or (
            streams and (ledger.streams == "no_usage" or not asked_for_usage)
        ):
            del answer["usage"]
            entry.delivered = False
        if callable(entry.fault):
            entry.fault(answer)
        if entry.fault == "malformed":
            self._send(200, '{"id": <html>')
        elif streams:
            self._stream(write_stream(answer), entry.fault)
        else:
            self._send(200, json.dumps(answer), fault=entry.fault)

    def _send(self, status, text, content_type="application/json", fault=None, headers=None):
        body = text.encode()
        self.send_response(status)
        self.send_header("Content-Type", content_type)
        self.send_header("Content-Length", str(len(body)))
        for name, value in (headers or {}).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body[: len(body) // 2] if fault == "truncated" else body)
        if fault == "truncated":
            self.connection.shutdown(socket.SHUT_RDWR)

    def _stream(self, events, fault):
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.send_header("Transfer-Encoding", "chunked")
        self.end_headers()
        for event in events[: len(events) // 2] if fault == "truncated" else chain(events, [""]):
            self.wfile.write(b"%x\r\n%b\r\n" % (len(event.encode()), event.encode()))
            if self.server.ledger.pace:
                time.sleep(self.server.ledger.pace)
        if fault == "truncated":
            self.connection.shutdown(socket.SHUT_RDWR)


@contextmanager
def ledger_process(reply, **options):
    """Serve from a child process and yield its URL. Callables are named as "module:function"."""
    command = [sys.executable, "-m", "tests.ledger", reply, json.dumps(options)]
    with subprocess.Popen(
        command, cwd=Path(__file__).parents[1], stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as process:
        yield process.stdout.readline().decode().strip()


def read_entries(url):
    """The account of a server in another process."""
    with urlopen(url) as response:
        return [Entry(**entry) for entry in json.load(response)]


def main():
    parser = argparse.ArgumentParser(description="Print the URL, and serve until stdin closes.")
    parser.add_argument("reply", type=pkgutil.resolve_name)
    parser.add_argument("options", type=json.loads, nargs="?", default={})
    args = parser.parse_args()
    if "count" in args.options:
        args.options["count"] = pkgutil.resolve_name(args.options["count"])
    with Ledger(args.reply, **{"keep_requests": False} | args.options) as ledger:
        print(ledger.url, flush=True)
        sys.stdin.read()


if __name__ == "__main__":
    main()
