"""One self-contained HTML page, for a run or for a sweep."""

from coordinator.render.page.run import run_page
from coordinator.render.page.sweep import sweep_page

__all__ = ["run_page", "sweep_page"]
