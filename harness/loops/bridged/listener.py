"""Takes agents' HTTP requests inside a sandbox, and passes them out over its standard streams.

This file runs in the sandbox, alone, on the standard library of Python 3.6 or later. It prints its
port, and then a line of JSON for each request. Each line that it reads is the reply to one. It
exits when its input closes.
"""

import itertools
import json
import queue
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from socketserver import ThreadingMixIn

numbers = itertools.count()
waiting = {}
printing = threading.Lock()


class Server(ThreadingMixIn, HTTPServer):
    daemon_threads = True
    request_queue_size = 512

    def handle_error(self, request: object, client_address: object) -> None:
        """An agent that is stopped hangs up."""


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, format: str, *args: object) -> None:
        pass

    def read_body(self) -> bytes:
        if "chunked" not in self.headers.get("Transfer-Encoding", ""):
            return self.rfile.read(int(self.headers.get("Content-Length", 0)))
        sizes = iter(lambda: int(self.rfile.readline().split(b";")[0], 16), 0)
        body = b"".join(self.rfile.read(size + 2)[:-2] for size in sizes)
        self.rfile.readline()
        return body

    def do_POST(self) -> None:
        body = self.read_body().decode(errors="replace")
        number, replies = next(numbers), queue.Queue()
        waiting[number] = replies
        headers = {name.lower(): value for name, value in self.headers.items()}
        line = json.dumps({"number": number, "path": self.path, "headers": headers, "body": body})
        with printing:
            print(line, flush=True)
        reply = replies.get()
        content = reply["body"].encode(errors="replace")
        self.send_response(reply["status"])
        self.send_header("Content-Type", reply["type"])
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        self.wfile.write(content)


if __name__ == "__main__":
    Path("/proc/self/comm").write_text("cairn-relay")  # Out of the way of `pkill python`.
    server = Server(("127.0.0.1", 0), Handler)
    print(server.server_port, flush=True)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    for reply in map(json.loads, sys.stdin):
        waiting.pop(reply["number"], queue.Queue()).put(reply)
