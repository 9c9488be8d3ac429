"""An evaluator for the `local-json` battery. Start it with: python examples/evaluator.py [PORT]

To make your own, copy this file and replace `decide`. It needs only the standard library.
"""

import json
import re
import sys
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

PORT = 8765


def decide(instructions: str, prompt: str) -> str:
    """Stands in for a model: it holds an order's age against the first refund window it finds."""
    policy, _, case = prompt.rpartition("\n\n---\n\n")
    window = re.search(r"within (\d+) days", policy)
    ages = dict(re.findall(r"Order (\d+) arrived (\d+) days ago", policy))
    order = re.search(r"order (\d+)", case, re.IGNORECASE)
    if not (window and order and order[1] in ages):
        return "unclear"
    return "grant" if int(ages[order[1]]) <= int(window[1]) else "deny"


class Handler(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        # The request also has `schema`, the form of the answer, and `max_tokens`.
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        answer = {"label": decide(request["instructions"], request["input"])}
        reply = {
            "answer": answer,
            "text": json.dumps(answer),
            "usage": {"output_tokens": 1},
            "served": "example-evaluator@1",
        }
        body = json.dumps(reply).encode()
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_request(self, *_: object) -> None:
        """A run makes too many calls to print a line for each."""


class Server(ThreadingHTTPServer):
    request_queue_size = 128  # Gadfly may make 64 calls at once


if __name__ == "__main__":
    port = int(sys.argv[1]) if sys.argv[1:] else PORT
    with Server(("127.0.0.1", port), Handler) as server, suppress(KeyboardInterrupt):
        print(f"Listening on http://127.0.0.1:{server.server_port}/judge", flush=True)
        server.serve_forever()
