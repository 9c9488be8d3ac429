"""A project: a document, its cases, and who answers them."""

from gadfly_core.project.in_memory import draft, sweep
from gadfly_core.project.model import Project

__all__ = ["Project", "draft", "sweep"]
