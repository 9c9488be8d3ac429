"""What to type to go on after a stop."""

import shlex
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from itertools import count
from pathlib import Path

from gadfly_coord.console import signals, terminal
from gadfly_core.errors import noted
from gadfly_core.schedule import Ledger


@contextmanager
def resumable(how: str) -> Iterator[None]:
    """Say `how` to go on, if a full disk or a second signal ends the block."""
    try:
        yield
    except OSError as error:
        noted(error, "No further call was made.", how)
        raise
    except signals.Interrupted:
        terminal.say_lines([how])
        raise


def resuming_command(ledger: Ledger, flags: Mapping[str, object]) -> str:
    """This command, with these `flags` and `--resume`."""
    words = _command_with(ledger, flags)
    return f"To go on: {shlex.join(words if '--resume' in words else [*words, '--resume'])}"


def retrying_command(ledger: Ledger, records: Path) -> str:
    """This command, into a new file, so that the failed calls are made again."""
    names = (records.with_stem(f"{records.stem}-{number}") for number in count(2))
    out = next(name for name in names if not name.exists())
    words = _command_with(ledger, {"--out": out, "--kept": records})
    words = [word for word in words if word not in ("--resume", "--retry-openings")]
    return f"To go on: {shlex.join([*words, '--retry-openings'])}"


def _command_with(ledger: Ledger, given: Mapping[str, object]) -> list[str]:
    """Any limit that would stop it again at once is raised."""
    flags, budget = dict(given), ledger.budget
    if (cap := ledger.cap_needed or ledger.cap) > ledger.cap:
        flags["--output-tokens"] = cap
    if budget.tokens is not None and ledger.tokens + cap > budget.tokens:
        flags["--token-budget"] = max(min(budget.calls, ledger.planned) - ledger.made, 2) * cap
    # The same sum again goes further, unless it cannot cover a call and its grade.
    if ledger.is_short_of_dollars and not ledger.made:
        flags["--spend"] = f"{max(10 * ledger.dearest, 0.01):.2f}"
    words = [terminal.program(), *("--out" if word == "-o" else word for word in sys.argv[1:])]
    for flag, value in flags.items():
        if flag in words:
            words[words.index(flag) + 1] = str(value)
        else:
            words += [flag, str(value)]
    return words
