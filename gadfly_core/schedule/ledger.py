"""What has been spent of a budget. One ledger can serve several schedules in turn."""

from itertools import count

from gadfly_core.types import Budget, Observation


class Ledger:
    def __init__(self, budget: Budget) -> None:
        self.budget = budget
        self.made = self.out = self.tokens = self.longest = 0
        self.job_numbers = count()

    @property
    def allowance(self) -> int:
        """How many calls may start now. Each call that is out counts as spending its whole cap."""
        budget = self.budget
        calls = budget.calls - self.made
        if budget.tokens is not None:
            calls = min(calls, (budget.tokens - self.tokens) // budget.output_tokens_per_call)
        return calls - self.out

    @property
    def exhausted(self) -> str:
        """Why the allowance is nothing."""
        budget = self.budget
        if self.made >= budget.calls:
            return f"the budget of {budget.calls:,} calls is spent"
        return (
            f"{self.tokens:,} of {budget.tokens:,} output tokens are spent, "
            f"and a call may take {budget.output_tokens_per_call:,}"
        )

    def ended(self, observation: Observation | None) -> None:
        self.out -= 1
        if observation is not None:
            self.made += 1
            spent = observation.usage.get("output_tokens", -1)
            self.longest = max(self.longest, spent)
            self.tokens += spent if spent >= 0 else self.budget.output_tokens_per_call
