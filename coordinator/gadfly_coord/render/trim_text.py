"""A trim, for the terminal: any trouble, the diff, and what the calls showed."""

from gadfly_coord.render.layout import BOLD, DIM, GREEN, RED, Layout, Styled, blocks
from gadfly_core.search.trimming.result import TrimResult

_STYLES = {"-": RED, "+": GREEN, "@": DIM}


def trim_text(result: TrimResult, out: Layout) -> str:
    diff = [out.line(Styled(line, _STYLES.get(line[0], ""))) for line in result.diff]
    summary = [*out.paragraph(f"{result.sweep.name}: {result.headline}", style=BOLD)]
    summary += [line for text in result.sentences for line in out.paragraph(text)]
    return blocks(out.warnings(one.text for one in result.troubles), diff, summary)
