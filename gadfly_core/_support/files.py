"""Finding and reading JSON files, however they were saved, and writing a file whole."""

import json
import os
import sys
from collections import Counter
from collections.abc import Iterator
from contextlib import AbstractContextManager, nullcontext
from itertools import count
from pathlib import Path
from typing import Any, BinaryIO

from gadfly_core._support import limits
from gadfly_core.errors import GadflyError, UsageError, place

# An object takes many times its size in the file, so their number is capped as they are read.
_MOST_OBJECTS = limits.INPUTS + 2 * limits.SPANS


def opened(path: Path) -> AbstractContextManager[BinaryIO]:
    """The file, or standard input for `-`."""
    return nullcontext(sys.stdin.buffer) if str(path) == "-" else path.open("rb")


def name_of(path: Path) -> str:
    return "standard input" if str(path) == "-" else str(path)


def frame_files(path: Path) -> list[Path]:
    """The file itself, or a folder's frames in name order."""
    if not path.is_dir():
        return [path]
    if inside := sorted(filter(_is_frame_file, path.iterdir())):
        return inside
    raise UsageError(
        f"the folder {path} holds no frame",
        "Frames are the *.json files directly in it.",
        f"Did you mean {path / 'frames'}?" if (path / "frames").is_dir() else "",
    )


def _is_frame_file(path: Path) -> bool:
    return path.suffix.lower() == ".json" and not path.name.startswith(".") and not path.is_dir()


def read_capped(stream: BinaryIO, name: str, refusal: type[GadflyError]) -> bytes:
    """All of a frame's or a document's bytes, or a refusal if there are too many."""
    if len(data := stream.read(limits.FILE_BYTES + 1)) > limits.FILE_BYTES:
        limit = limits.FILE_BYTES // limits.MIB
        raise refusal(f"{name} is over the limit of {limit} MiB", "Split it into parts.")
    return data


def parse_json(data: bytes | str, name: str, refusal: type[GadflyError], line: int = 1) -> Any:
    """The JSON value in `data`, which starts on `line`. A refusal says where the fault is."""
    objects = count()
    repeats: list[Any] = []

    def noting_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        if next(objects) > _MOST_OBJECTS:
            limit = f"{limits.INPUTS:,} inputs or {limits.SPANS:,} spans"
            raise refusal(f"{name} is over the limit of {limit}", "Split it into parts.")
        members = dict(pairs)
        if len(members) < len(pairs):
            repeats[:] = members, Counter(key for key, _ in pairs).most_common(1)[0][0]
        return members

    try:
        value = json.loads(data, object_pairs_hook=noting_repeats)
        if repeats:
            where = place([*next(_paths_to(repeats[0], value)), repeats[1]])
            raise refusal(f"{name}: {where}: this key is repeated", "Keep one of the two.")
        return value
    except json.JSONDecodeError as error:
        raise refusal(
            f"{name}, line {line - 1 + error.lineno}, column {error.colno}: not JSON ({error.msg})",
            "JSON takes straight double quotes, and no comments or trailing commas.",
        ) from None
    except UnicodeDecodeError as error:
        line += error.object.count(b"\n", 0, error.start)
        raise refusal(f"{name}, line {line}: not UTF-8 text", "Save the file as UTF-8.") from None
    except RecursionError:
        raise refusal(f"{name}: nested past the limit of {limits.NESTING}", "Flatten it.") from None
    except MemoryError:
        raise refusal(f"{name} does not fit in memory", "Split it into parts.") from None
    except GadflyError:
        raise
    except ValueError:
        raise refusal(f"{name}: a number has too many digits", "Write it as a string.") from None


def _paths_to(wanted: object, value: object) -> Iterator[tuple[str | int, ...]]:
    if value is wanted:
        yield ()
    elif isinstance(value, dict | list):
        for step, member in value.items() if isinstance(value, dict) else enumerate(value):
            for path in _paths_to(wanted, member):
                yield (step, *path)


def write_whole(path: Path, data: bytes) -> None:
    """A crash leaves the old file or the new one, and never half of it."""
    path.parent.mkdir(parents=True, exist_ok=True)
    part = path.with_name(f".{path.name}.{os.getpid()}")
    part.write_bytes(data)
    part.replace(path)
