"""What has been spent of a budget. One ledger can serve several schedules in turn."""

from collections import defaultdict
from itertools import count
from math import inf

from gadfly_core._support.phrases import money
from gadfly_core.schedule.crashes import Lost
from gadfly_core.schedule.errands import GRADER, Errand
from gadfly_core.schedule.first_calls import FirstCalls
from gadfly_core.schedule.spend import most_cost
from gadfly_core.types import (
    OUTPUT_TOKENS,
    RECOUNT_FROM,
    RECOUNT_TOKENS,
    REPLY_TOKENS,
    Budget,
    Observation,
    Service,
)


class Ledger:
    """A call that is out counts as taking its whole `cap` of tokens, and the most it could cost.

    `set_aside` counts the calls kept for a grader, and `dollars_due` is the most that the errands
    which wait could cost. `dearest` and `dearest_grade` are the most that was allowed for one.
    `cap_needed` is a better cap, once a call has met this one. `planned` is the most calls in all.
    """

    def __init__(self, budget: Budget) -> None:
        self.budget = budget
        self.made = self.out = self.tokens = self.cap_needed = self.set_aside = 0
        self.dollars = self.dollars_out = self.dollars_due = self.dearest = self.dearest_grade = 0.0
        self.cap = budget.output_tokens_per_call or OUTPUT_TOKENS
        self.planned = budget.calls
        self.job_numbers = count()
        self.first_calls: dict[Service, FirstCalls] = defaultdict(FirstCalls)
        self._most_paid: dict[Service, float] = defaultdict(float)
        self._longest_whole: dict[Service, int] = {}

    @property
    def allowance(self) -> int:
        """How many calls may start now, if each can be paid for."""
        budget = self.budget
        calls = budget.calls - self.made
        if budget.tokens is not None:
            calls = min(calls, (budget.tokens - self.tokens) // self.cap)
        return calls - self.out - self.set_aside

    def can_pay(self, dollars: float) -> bool:
        """Whether the limit would hold, were the calls that are out to cost their most too."""
        limit = self.budget.dollars
        return limit is None or not dollars or self.dollars + self.dollars_out + dollars <= limit

    def can_start(self, service: Service, size: int, dollars: float, grades: int) -> bool:
        """For a trial's call. The errands that wait come first, and its own grades must fit.

        Grades cost far less than they could, so money for one at a time sees them all through.
        Until one has been asked, it is taken to be as dear as the call.
        """
        grade = (self.dearest_grade or dollars) if grades else 0
        has_calls = self.allowance >= grades + self.most_calls(service, size)
        return has_calls and self.can_pay(self.dollars_due + dollars + grade)

    @property
    def calls_left(self) -> int:
        """How many more calls the budget should cover, at what a call has taken so far."""
        return max(int(min(self._calls_left_by_limit().values())), 0)

    @property
    def limit(self) -> str:
        """The limit that will be reached first, in words."""
        left = self._calls_left_by_limit()
        return min(left, key=left.__getitem__)

    @property
    def is_short_of_dollars(self) -> bool:
        """Whether it is money that would run out first, were each call to cost the most."""
        return not self.can_pay(self.allowance * self.dearest)

    @property
    def exhausted(self) -> str:
        """Why no more calls may start."""
        budget = self.budget
        if self.is_short_of_dollars:
            return (
                f"{money(self.dollars)} of {money(budget.dollars or 0)} is spent, and a call may "
                f"cost {money(self.dearest)} if it takes its cap of {self.cap:,} output tokens"
            )
        if budget.tokens is None or budget.calls - self.made <= self.allowance:
            return f"the budget of {budget.calls:,} calls is spent"
        return (
            f"{self.tokens:,} of {budget.tokens:,} output tokens are spent, "
            f"and a call may take {self.cap:,}"
        )

    def foresee(self, service: Service, size: int) -> float:
        """The most that a job of so many bytes could cost."""
        if not service.metered:
            return 0
        # An image by its address may have cost more than its bytes show.
        dollars = max(most_cost(service, size, self.cap), self._most_paid[service])
        self.dearest = max(self.dearest, dollars)
        may_recount = self.most_calls(service, size) > 1
        return dollars + most_cost(service, size, RECOUNT_TOKENS) if may_recount else dollars

    def expect(self, service: Service, errand: Errand) -> None:
        """Keep money for an errand, from when it begins to wait."""
        errand.most_dollars = self.foresee(service, errand.size)
        self.dollars_due += errand.most_dollars
        if errand.role == GRADER:
            self.dearest_grade = max(self.dearest_grade, errand.most_dollars)

    def most_calls(self, service: Service, size: int) -> int:
        """For a prompt of so many bytes. One longer than any that was read whole may take two."""
        return 1 + (service.recounts and size > self._longest_whole.get(service, RECOUNT_FROM))

    def count(self, service: Service, size: int, seen: Observation) -> int:
        """Add an answer, and give the calls that it took."""
        spent = seen.usage.get("output_tokens", -1)
        if spent > self.cap:
            self.cap_needed = max(self.cap_needed, 2 * spent)
        elif spent == self.cap and seen.opening:  # cut short, by how much is not known
            self.cap_needed = max(self.cap_needed, 2 * spent, REPLY_TOKENS)
        self.tokens += spent if spent >= 0 else self.cap
        calls = 1
        if service.recounts:
            if type(seen) is Lost:  # the next worker knows nothing of the server yet
                self._longest_whole.pop(service, None)
            elif not seen.opening and self.most_calls(service, size) > 1:
                self._longest_whole[service] = size
            if "recounts" in seen.usage:
                calls, self.tokens = 2, self.tokens + min(self.cap, RECOUNT_TOKENS)
        self.made += calls
        return calls

    def pay(self, service: Service, dollars: float) -> None:
        self.dollars += dollars
        self._most_paid[service] = max(self._most_paid[service], dollars)

    def _calls_left_by_limit(self) -> dict[str, float]:
        def left(limit: float | None, spent: float, most: float) -> float:
            if limit is None:
                return inf
            if (spare := limit - spent - most) < 0:
                return 0
            return 1 + spare * self.made / spent if spent else inf

        budget = self.budget
        return {
            f"{budget.calls:,} calls": budget.calls - self.made,
            f"{budget.tokens or 0:,} output tokens": left(budget.tokens, self.tokens, self.cap),
            money(budget.dollars or 0): left(budget.dollars, self.dollars, self.dearest),
        }
