"""The arguments and flags that `draft` and `sweep` both take."""

from pathlib import Path
from typing import Annotated

from typer import Argument

from gadfly_coord.options import flag

Document = Annotated[
    Path, Argument(metavar="DOCUMENT", help="A prompt or policy, as Markdown or plain text.")
]
Inputs = Annotated[
    Path, flag("--inputs", "FILE", "The cases: CSV, TSV, JSON Lines, or text with one a line.")
]
Column = Annotated[str | None, flag("--column", "NAME", "The cases' column. Default: text.")]
Labels = Annotated[str, flag("--labels", "a,b,c", "The answers that the reader may give.")]
Instruction = Annotated[
    str | None, flag("--instruction", "TEXT", "What the reader is asked about each case.")
]
Reader = Annotated[
    str | None, flag("--reader", "JSON|FILE", "The frames' `battery` object. Default: embedded.")
]
Grain = Annotated[
    str, flag("--grain", "GRAIN", "What a span is: line, sentence, paragraph or section.")
]
Quorum = Annotated[
    int | None, flag("--quorum", "N", "Calls for each trial. Default: 1 for embedded, else 7.")
]
Agree = Annotated[
    int | None, flag("--agree", "N", "How many of them must agree. Default: two thirds.")
]
