"""Printing figures as the Markdown tables that the docs hold."""

from collections.abc import Iterable


def show(title: str, rows: Iterable[list[object]]) -> None:
    head, *body = rows
    lines = [f"| {' | '.join(map(str, row))} |" for row in (head, ["---"] * len(head), *body)]
    print(title, "", *lines, "", sep="\n", flush=True)
