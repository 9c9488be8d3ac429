"""Which call comes next, and the record of each answer. Nothing here does I/O or reads a clock."""

from gadfly_core.schedule.account import Account
from gadfly_core.schedule.crashes import Lost
from gadfly_core.schedule.frame_calls import RunOptions
from gadfly_core.schedule.ledger import Ledger
from gadfly_core.schedule.scheduler import Schedule

__all__ = ["Account", "Ledger", "Lost", "RunOptions", "Schedule"]
