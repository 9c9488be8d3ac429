"""One self-contained HTML page, for a run or for a sweep."""

from gadfly_coord.render.page.run import run_page
from gadfly_coord.render.page.sweep import sweep_page

__all__ = ["run_page", "sweep_page"]
