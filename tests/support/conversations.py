"""A request with every part that a wire carries, and one call that sends it."""

from gadfly_core import Prompt
from gadfly_core.batteries.chat import Chat
from gadfly_core.types import Request
from tests.support.fakes.bench import frame_for

SYSTEM = "You handle refunds.\n\nNever refund after 30 days."
LOOK_UP = {
    "name": "look_up",
    "description": "Find an order.",
    "parameters": {"type": "object", "properties": {"why": {}, "order": {"type": "integer"}}},
}


def _call(order):
    function = {"name": "look_up", "arguments": f'{{"order": {order}}}'}
    return {"id": f"call_{order}", "type": "function", "function": function}


TURNS = [
    {"role": "user", "content": "Où sont orders 7 and 8?"},
    {"role": "assistant", "content": "Let me look.", "tool_calls": [_call(7), _call(8)]},
    {"role": "tool", "tool_call_id": "call_7", "content": "sent"},
    {"role": "tool", "tool_call_id": "call_8", "content": "lost"},
    {"role": "assistant", "content": None, "tool_calls": [_call(9)]},
    {"role": "tool", "tool_call_id": "call_9", "content": "no such order"},
    {"role": "assistant", "content": "Order 8 is lost."},
    {"role": "user", "content": "Refund it."},
]
REQUEST = Request([{"role": "system", "content": SYSTEM}, *TURNS], [LOOK_UP])


def send(fake, request=REQUEST, *, cap=64, battery=None, **options):
    return (battery or Chat()).observe(frame_for(fake, **options), Prompt("", "", request), cap)
