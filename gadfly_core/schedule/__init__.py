"""Which call comes next, and the record of each answer. Nothing here does I/O or reads a clock."""

from gadfly_core.schedule.crashes import Lost
from gadfly_core.schedule.ledger import Ledger
from gadfly_core.schedule.scheduler import Schedule
from gadfly_core.schedule.work import Choices

__all__ = ["Choices", "Ledger", "Lost", "Schedule"]
