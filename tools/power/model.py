"""A model that plays a list of steps, and checks that each call in a request has exactly one result."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from shell import Line

Step = list[tuple[str, dict[str, str]]]


class Model(ThreadingHTTPServer):
    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.steps: list[Step] = []
        self.rejections: list[str] = []
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def reply_to(self, messages: list[Line]) -> Line:
        asked = [call["id"] for message in messages for call in message.get("tool_calls") or []]
        answered = [message["tool_call_id"] for message in messages if message["role"] == "tool"]
        if asked != answered:
            self.rejections.append(f"The model got the calls {asked} with the results {answered}.")
        done = sum(bool(message.get("tool_calls")) for message in messages)
        if done >= len(self.steps):
            return {"delta": {"content": "Done."}, "finish_reason": "stop"}
        calls = [{"index": index, "id": f"call-{done}-{index}", "type": "function", "function": {"name": name, "arguments": json.dumps(given)}}
                 for index, (name, given) in enumerate(self.steps[done])]
        return {"delta": {"tool_calls": calls}, "finish_reason": "tool_calls"}


class Handler(BaseHTTPRequestHandler):
    server: Model

    def do_POST(self) -> None:
        try:
            request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            choice = {"index": 0, **self.server.reply_to(request["messages"])}
            body = f"data: {json.dumps({'choices': [choice]})}\n\ndata: [DONE]\n\n".encode()
            self.send_response(200)
            self.send_header("Content-Type", "text/event-stream")
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)
        except (ConnectionError, json.JSONDecodeError):
            pass  # the power went in the middle of the request

    def log_message(self, *_: object) -> None:
        pass
