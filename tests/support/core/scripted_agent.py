"""An ACP agent that runs the Python of its argument for each prompt, with the names of this file."""

import http.client
import json
import os
import subprocess
import sys
import time  # noqa: F401
import urllib.parse
from pathlib import Path

saved = Path.home() / "session"
loaded = False
connection = None


def send(**message):
    print(json.dumps({"jsonrpc": "2.0", **message}), flush=True)


def update(kind, /, **fields):
    send(method="session/update", params={"sessionId": "s", "update": {"sessionUpdate": kind, **fields}})


def say(text):
    update("agent_message_chunk", content={"type": "text", "text": str(text)})


def sh(command):
    return subprocess.run(command, shell=True, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True).stdout


def report(name, kind="execute", **fields):
    update("tool_call", toolCallId=name, title=name, kind=kind, status="in_progress", **fields)


def finish(name, text="", status="completed"):
    update("tool_call_update", toolCallId=name, status=status, rawOutput=text)


def ask(name):
    options = [{"optionId": kind.upper(), "name": kind, "kind": kind} for kind in ("allow_always", "allow_once", "reject_once")]
    send(id=name, method="session/request_permission", params={"sessionId": "s", "toolCall": {"toolCallId": name}, "options": options})
    for line in sys.stdin:
        if json.loads(line).get("id") == name:
            return json.loads(line)["result"]["outcome"].get("optionId") == "ALLOW_ONCE"
    sys.exit()


def run(command, asks=True):
    report(command, rawInput={"command": command})
    if asks and not ask(command):
        return finish(command, status="failed")
    finish(command, sh(command))


def model(text="Hi", path="/chat/completions", method="POST", key=None, chunked=False, **fields):
    """The status and the text of the answer."""
    global connection
    url = urllib.parse.urlparse(os.environ["URL"])
    connection = connection or http.client.HTTPConnection(url.netloc)
    body = json.dumps({"model": "mock", "stream": True, "messages": [{"role": "user", "content": text}], **fields}).encode()
    connection.request(method, url.path + path, iter([body[:9], body[9:]]) if chunked else body if method == "POST" else None,
                       {"Authorization": "Bearer " + (key or os.environ["KEY"])})
    response = connection.getresponse()
    return response.status, response.read().decode()


for line in sys.stdin:
    message = json.loads(line)
    result = {}
    if message.get("method") == "initialize":
        result = {"protocolVersion": 1, "agentCapabilities": {"loadSession": True}}
    elif message.get("method") == "session/new":
        saved.write_text("")
        result = {"sessionId": "s"}
    elif message.get("method") == "session/load":
        loaded = saved.exists()
        say("replayed")
    elif message.get("method") == "session/prompt":
        prompt = "".join(block.get("text", "") for block in message["params"]["prompt"])
        connection = None
        exec(sys.argv[1])
        result = {"stopReason": "end_turn"}
    if "id" in message and "method" in message:
        send(id=message["id"], result=result)
