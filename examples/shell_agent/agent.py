"""A small command-line agent that knows nothing of cairn: `agent.py BASE_URL < task`."""

import json
import subprocess
import sys
from urllib.request import Request, urlopen

BASH = {
    "name": "bash",
    "description": "Run a command.",
    "parameters": {
        "type": "object",
        "properties": {"command": {"type": "string", "description": "The command."}},
    },
}

messages = [
    {"role": "system", "content": "You solve tasks in a shell."},
    {"role": "user", "content": sys.stdin.read()},
]
while True:
    body = {"model": "any", "messages": messages, "tools": [{"type": "function", "function": BASH}]}
    with urlopen(Request(f"{sys.argv[1]}/chat/completions", json.dumps(body).encode())) as response:
        reply = json.load(response)["choices"][0]["message"]
    messages.append(reply)
    if not reply.get("tool_calls"):
        break
    for call in reply["tool_calls"]:
        command = json.loads(call["function"]["arguments"]).get("command", "")
        ran = subprocess.run(["bash", "-c", command], capture_output=True, text=True)
        output = ran.stdout + ran.stderr
        messages.append({"role": "tool", "tool_call_id": call["id"], "content": output})
