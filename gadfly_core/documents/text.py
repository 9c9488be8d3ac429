"""A document's or a table's bytes as text, however an editor or a spreadsheet saved them."""

from math import inf
from typing import BinaryIO

from gadfly_core._support.files import read_capped
from gadfly_core.errors import UsageError

# In order of preference, with the most disorder that each may show. The detector's own ranking
# reads a short file's pound sign, or a drawing of a folder tree in UTF-8, as other letters.
_MOST_CHAOS = {"utf_8": inf, "utf_32": inf, "utf_16": inf, "cp1252": 0.5}


def read_document(stream: BinaryIO, name: str) -> str:
    """The text, with no byte order mark and with `\\n` for every line end."""
    from charset_normalizer import from_bytes

    data = read_capped(stream, name, UsageError)
    order = list(_MOST_CHAOS)
    matches = from_bytes(data, cp_isolation=order, threshold=inf, preemptive_behaviour=False)
    fitting = (one for one in matches if one.chaos <= _MOST_CHAOS[one.encoding])
    found = min(fitting, key=lambda one: order.index(one.encoding), default=None)
    if found is None or "\0" in str(found):
        raise UsageError(
            f"{name} is not text in UTF-8, UTF-16 or Windows-1252",
            "Save or export it as plain text in UTF-8.",
        )
    return with_newlines(str(found))


def with_newlines(text: str) -> str:
    return text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
