"""One self-contained HTML page, for a run or for a sweep."""

from coordinator.render.page.run import run_page

__all__ = ["run_page"]
