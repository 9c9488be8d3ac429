"""A trim, for the terminal: any trouble, the diff, and what the calls showed."""

from gadfly_coord.render.layout import BOLD, DIM, GREEN, RED, YELLOW, Layout, Styled
from gadfly_core.search.trimming.result import TrimResult

_STYLES = {"-": RED, "+": GREEN, "@": DIM}


def trim_text(result: TrimResult, out: Layout) -> str:
    troubles = [line for one in result.troubles for line in out.paragraph(one.text, style=YELLOW)]
    diff = [out.line(Styled(line, _STYLES.get(line[0], ""))) for line in result.diff]
    summary = [*out.paragraph(f"{result.sweep.name}: {result.headline}", style=BOLD)]
    summary += [line for text in result.sentences for line in out.paragraph(text)]
    return "\n\n".join(filter(None, map("\n".join, [troubles, diff, summary]))) + "\n"
