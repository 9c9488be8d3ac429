"""What has been spent of a budget. One ledger can serve several schedules in turn."""

from itertools import count

from gadfly_core.types import OUTPUT_TOKENS, Budget, Observation


class Ledger:
    """`cap` is the largest that any call has. `set_aside` counts the calls kept for a grader."""

    def __init__(self, budget: Budget) -> None:
        self.budget = budget
        self.made = self.out = self.tokens = self.longest = self.set_aside = 0
        self.cap = budget.output_tokens_per_call or OUTPUT_TOKENS
        self.job_numbers = count()

    @property
    def allowance(self) -> int:
        """How many calls may start now. Each call that is out counts as spending its whole cap."""
        budget = self.budget
        calls = budget.calls - self.made
        if budget.tokens is not None:
            calls = min(calls, (budget.tokens - self.tokens) // self.cap)
        return calls - self.out - self.set_aside

    @property
    def exhausted(self) -> str:
        """Why the allowance is nothing."""
        budget = self.budget
        if budget.tokens is None or budget.calls - self.made <= self.allowance:
            return f"the budget of {budget.calls:,} calls is spent"
        return (
            f"{self.tokens:,} of {budget.tokens:,} output tokens are spent, "
            f"and a call may take {self.cap:,}"
        )

    def ended(self, observation: Observation | None) -> None:
        self.out -= 1
        if observation is not None:
            self.made += 1
            spent = observation.usage.get("output_tokens", -1)
            self.longest = max(self.longest, spent)
            self.tokens += spent if spent >= 0 else self.cap
