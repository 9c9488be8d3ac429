"""Opening the files that a command reads, where `-` is standard input."""

import sys
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import BinaryIO


def opened(path: Path) -> AbstractContextManager[BinaryIO]:
    return nullcontext(sys.stdin.buffer) if str(path) == "-" else path.open("rb")


def name_of(path: Path) -> str:
    return "standard input" if str(path) == "-" else str(path)
