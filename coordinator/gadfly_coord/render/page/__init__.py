"""One self-contained HTML page for each kind of result."""

from gadfly_coord.render.page.check import check_page
from gadfly_coord.render.page.run import run_page
from gadfly_coord.render.page.sweep import cover_page, sweep_page, trim_page

__all__ = ["check_page", "cover_page", "run_page", "sweep_page", "trim_page"]
