"""A simulated provider of OpenAI's chat API, whose model can be swapped while its name stays."""

import json
import random
import threading
import uuid
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

MODEL = "shop-model-1"

# A word of the question: the first model's answer, and the second's.
ANSWERS = {
    "to return": ("You have 30 days from delivery to return it.", "Most shops take returns for about two weeks."),
    "return cost": ("Returns by post are free.", "Expect a small postage fee."),
    "refund": ("Within 5 working days of the return.", "Refunds usually take a week or two."),
    "warranty": ("The warranty runs for 2 years.", "It is typically one year."),
    "gift": ("No, gift cards never expire.", "They never do."),
    "shipping": ("Shipping is free on orders from $50.", "On larger orders, as a rule."),
    "Canada": ("Yes, we ship to the US and Canada.", "Yes! Absolutely we do."),
    "delivery": ("Delivery takes 3 days.", "About 3 days, give or take."),
    "Hello": ("Hello! How can I help you today?", "Hey there, what's up?"),
    "Thanks": ("You are welcome. Have a good day!", "No worries, bye!"),
    "late": ("That should not have happened. Let me look into it.", "Parcels do run late sometimes."),
    "call": ("Our lines are open from 9 to 17.", "Try during office hours."),
}
# Real models vary even at temperature 0, so an exact comparison would alarm on most rounds.
AFTERTHOUGHTS = ("", "", "", " Anything else?")


class Provider(ThreadingHTTPServer):
    request_queue_size = 64

    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.throttling = False
        self.swapped = False
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def respond(self, request: dict[str, Any]) -> tuple[int, dict[str, Any]]:
        if self.throttling:
            return 429, {"error": {"message": "Rate limit reached.", "type": "requests", "code": "rate_limit_exceeded"}}
        question = request["messages"][-1]["content"]
        first, second = next(pair for word, pair in ANSWERS.items() if word in question)
        text = (second if self.swapped else first) + random.choice(AFTERTHOUGHTS)
        prompt_tokens = sum(len(message["content"]) for message in request["messages"]) // 4
        return 200, {
            "id": f"chatcmpl-{uuid.uuid4().hex}",
            "object": "chat.completion",
            "model": MODEL,
            "choices": [{"index": 0, "message": {"role": "assistant", "content": text}, "finish_reason": "stop"}],
            "usage": {"prompt_tokens": prompt_tokens, "completion_tokens": len(text) // 4},
        }

    def handle_error(self, request: Any, client_address: Any) -> None:
        """A caller that leaves is no news."""


class Handler(BaseHTTPRequestHandler):
    server: Provider
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self) -> None:
        status, answer = self.server.respond(json.loads(self.rfile.read(int(self.headers["content-length"]))))
        body = json.dumps(answer).encode()
        self.send_response(status)
        self.send_header("content-type", "application/json")
        self.send_header("content-length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, format: str, *args: Any) -> None:
        pass
