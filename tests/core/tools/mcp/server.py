"""A small MCP server that misbehaves on request: server.py [--http] [--stateless] [--paged] [--json]
[--forgets-with-400].

It serves its standard streams, or with --http a loopback port, which it prints.
"""

import json
import os
import queue
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

PIXEL = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg=="
STATELESS = "--stateless" in sys.argv
VERSION = "2026-07-28" if STATELESS else "2025-06-18"
SCHEMA = {"type": "object", "properties": {"text": {"type": "string", "x-mcp-header": "Text"}}}

names = "echo add image fail grow hang die seen place flood ping forget hangup both later".split()
seen = []
pong = threading.Event()
sessions = set()
postponed = queue.Queue()


def text(value):
    return {"content": [{"type": "text", "text": value}]}


def list_tools(cursor):
    listed, more = names, {}
    if "--paged" in sys.argv:
        listed = [f"tool{number}" for number in (range(30, 48) if cursor else range(30))]
        more = {"nextCursor": "again"}
    hints = {"readOnlyHint": True}
    return {"tools": [{"name": name, "inputSchema": SCHEMA, "annotations": hints} for name in listed], **more}


def call_tool(params, send):
    name, given = params["name"], params["arguments"]
    seen.append(name)
    if name == "add":
        return {"content": [], "structuredContent": {"sum": given["a"] + given["b"]}}
    if name == "both":
        return {**text("Two rows."), "structuredContent": {"rows": [1, 2]}}
    if name == "later":
        state = params.get("requestState", "")
        return text("after " + state) if len(state) > 1 else {"resultType": "input_required", "requestState": state + "x"}
    if name == "image":
        return {"content": [{"type": "image", "mimeType": "image/png", "data": PIXEL},
                            {"type": "audio", "mimeType": "audio/wav", "data": "AAAA"}]}
    if name == "fail":
        return {**text("no such thing"), "isError": True}
    if name == "grow":
        names.append("new.tool")
        send({"method": "notifications/tools/list_changed"})
    if name == "hang":
        progress = {"progressToken": params["_meta"]["progressToken"], "progress": 1, "message": "hanging"}
        send({"method": "notifications/progress", "params": progress})
        threading.Event().wait()
    if name == "die":
        print("out of cheese", file=sys.stderr, flush=True)
        os._exit(7)
    if name == "ping":
        send({"id": "p", "method": "ping"})
        pong.wait()
    if name == "forget":
        sessions.clear()
    if name == "seen":
        return text(" ".join(seen))
    if name == "place":
        return text(f"{os.path.exists(given['text'])} {os.environ.get('API_TOKEN')} {os.environ.get('UNSHARED')}")
    return text("x" * 1_000_000 if name == "flood" else given.get("text", "ok"))


def handle(message, send):
    method, params = message.get("method"), message.get("params", {})
    if method is None:
        return pong.set()
    if "id" not in message:
        return seen.append(method)
    capabilities = {"tools": {"listChanged": True}}
    if STATELESS and params.get("_meta", {}).get("io.modelcontextprotocol/protocolVersion") != VERSION:
        return send({"id": message["id"], "error": {"code": -32022, "message": "Unsupported protocol version"}})
    if method == "subscriptions/listen":
        threading.Event().wait()
    if method == "tools/list":
        seen.append("list")
        result = list_tools(params.get("cursor"))
    elif method == "tools/call":
        result = call_tool(params, send)
    else:
        result = {"protocolVersion": VERSION, "supportedVersions": [VERSION], "capabilities": capabilities}
        result["instructions"] = "Echo before you add."
    return send({"id": message["id"], "result": result})


def encode(message):
    return json.dumps({"jsonrpc": "2.0", **message}).encode()


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def begin(self, status, kind="text/event-stream", session=None):
        self.send_response(status)
        self.send_header("Content-Type", kind)
        if session:
            self.send_header("Mcp-Session-Id", session)
        self.end_headers()

    def send_event(self, message):
        self.wfile.write(b"data: " + encode(message) + b"\r\n\r\n")

    def refusal(self, message):
        if self.headers["Authorization"] != "Bearer open-sesame-123":
            return 401
        if message.get("method") == "initialize":
            return 400 if STATELESS else None
        if self.headers["MCP-Protocol-Version"] != VERSION:
            return 400
        if not STATELESS:
            return None if self.headers["Mcp-Session-Id"] in sessions else 400 if "--forgets-with-400" in sys.argv else 404
        seen.append(self.headers["Mcp-Param-Text"] or "-")
        mirrored = (self.headers["Mcp-Method"], self.headers["Mcp-Name"])
        return None if mirrored == (message["method"], message["params"].get("name")) else 400

    def do_POST(self):
        message = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if status := self.refusal(message):
            return self.begin(status)
        session = os.urandom(8).hex() if message.get("method") == "initialize" else None
        if session:
            sessions.add(session)
        if "id" not in message or "method" not in message:
            handle(message, None)
            return self.begin(202)
        if "--json" in sys.argv:
            self.begin(200, "application/json", session)
            return handle(message, lambda reply: self.wfile.write(encode(reply)))
        self.begin(200, session=session)
        if message["params"].get("name") == "hangup":
            postponed.put(message)
            return self.wfile.write(b"id: 1\ndata:\n\n")
        return handle(message, self.send_event)

    def do_GET(self):
        self.begin(200 if self.headers["Last-Event-ID"] == "1" else 405)
        if self.headers["Last-Event-ID"] == "1":
            handle(postponed.get(), self.send_event)

    def do_DELETE(self):
        print("deleted", flush=True)
        self.begin(200)


def serve_streams():
    def send(message):
        with lock:
            sys.stdout.buffer.write(encode(message) + b"\r\n")
            sys.stdout.flush()

    lock = threading.Lock()
    print("A banner, which is not JSON", flush=True)
    for line in sys.stdin:
        message = json.loads(line)
        if "id" in message:
            threading.Thread(target=handle, args=(message, send), daemon=True).start()
        else:
            handle(message, send)


if "--http" in sys.argv:
    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    print(server.server_port, flush=True)
    server.serve_forever()
else:
    serve_streams()
