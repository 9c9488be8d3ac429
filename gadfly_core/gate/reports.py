"""Reading a file of `report --json` documents, however a shell or `jq` saved it."""

import json
import re
from collections.abc import Iterator
from typing import Any, BinaryIO

from gadfly_core._support import limits
from gadfly_core._support.text import decoded
from gadfly_core.errors import RecordsError

REMEDY = "Give what `gadfly report FRAMES RECORDS --json` prints."
# Files joined with `cat` keep their byte order marks.
_BETWEEN = re.compile(r"[\s\ufeff]*")


def read_reports(stream: BinaryIO, name: str) -> list[dict[str, Any]]:
    """The file's JSON objects, which may be a line each, indented, or in an array."""
    data = stream.read()
    text = decoded(data, name, RecordsError, json.detect_encoding(data).upper())
    try:
        values = list(_values(text))
    except json.JSONDecodeError as error:
        where = f"{name}, line {error.lineno}, column {error.colno}"
        raise RecordsError(f"{where}: not JSON ({error.msg})", REMEDY) from None
    except RecursionError:
        raise RecordsError(f"{name}: nested past the limit of {limits.NESTING}", REMEDY) from None
    except ValueError:
        raise RecordsError(f"{name}: a number has too many digits", REMEDY) from None
    if not values:
        raise RecordsError(f"{name} holds no report", REMEDY)
    if not all(isinstance(value, dict) for value in values):
        raise RecordsError(f"{name}: not a report, which is a JSON object", REMEDY)
    return values


def _values(text: str) -> Iterator[Any]:
    decoder, at = json.JSONDecoder(), 0
    while (gap := _BETWEEN.match(text, at)) and gap.end() < len(text):
        value, at = decoder.raw_decode(text, gap.end())
        yield from value if isinstance(value, list) else [value]
