"""A file's bytes as text."""

import codecs
from pathlib import Path
from typing import BinaryIO

from gadfly_core._support.files import read_capped
from gadfly_core.errors import GadflyError, UsageError, brief

_MARKS = {  # the longest first: UTF-32's starts as UTF-16's does
    codecs.BOM_UTF32_LE: "UTF-32",
    codecs.BOM_UTF32_BE: "UTF-32",
    codecs.BOM_UTF8: "UTF-8",
    codecs.BOM_UTF16_LE: "UTF-16",
    codecs.BOM_UTF16_BE: "UTF-16",
}
_SAVE_IT = "Save it as UTF-8."
_OR_NAME_IT = "Save it as UTF-8, or name its encoding, such as --encoding windows-1252."


def file_text(path: Path, encoding: str | None = None, name: str = "") -> str:
    with path.open("rb") as stream:
        return read_text(stream, name or str(path), encoding)


def read_text(stream: BinaryIO, name: str, encoding: str | None = None) -> str:
    """Of a document, cases or tools, whose encoding the user may name."""
    return decoded(read_capped(stream, name, UsageError), name, UsageError, encoding, _OR_NAME_IT)


def decoded(
    data: bytes,
    name: str,
    refusal: type[GadflyError],
    encoding: str | None = None,
    remedy: str = _SAVE_IT,
) -> str:
    """The text, with `\\n` for every line end. A byte order mark overrules `encoding`."""
    marked = (known for mark, known in _MARKS.items() if data.startswith(mark))
    encoding = next(marked, encoding or "UTF-8")
    try:
        text = with_newlines(data.decode(encoding))
    except LookupError:
        raise refusal(
            f"{brief(encoding)} is not an encoding", "Give a name such as windows-1252."
        ) from None
    except UnicodeDecodeError as error:
        line = with_newlines(data[: error.start].decode(encoding, "replace")).count("\n") + 1
        raise refusal(f"{name}, line {line}: not {encoding} text", remedy) from None
    if "\0" in text:
        raise refusal(f"{name} is not plain text in {encoding}: it has a zero byte", remedy)
    return text


def with_newlines(text: str) -> str:
    return text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
