"""A document's or a table's bytes as text, however an editor or a spreadsheet saved them."""

from typing import BinaryIO

from gadfly_core.errors import UsageError
from gadfly_core.files import read_capped

# Left to choose among all code pages, the detector reads a short file's pound sign as a letter.
_ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp1252"]


def read_document(stream: BinaryIO, name: str) -> str:
    """The text, with no byte order mark and with `\\n` for every line end."""
    from charset_normalizer import from_bytes

    data = read_capped(stream, name, UsageError)
    found = from_bytes(data, cp_isolation=_ENCODINGS, preemptive_behaviour=False).best()
    if found is None or "\0" in str(found):
        raise UsageError(
            f"{name} is not text in UTF-8, UTF-16 or Windows-1252",
            "Save or export it as plain text in UTF-8.",
        )
    return with_newlines(str(found))


def with_newlines(text: str) -> str:
    return text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
