"""Searching for a good elimination order."""

from credal._budget import Budget
from credal.solver._orders import greedy_order
from credal.solver._plan import Plan
from credal.solver._problem import Problem
from credal.solver.formulation import Pairs

MOST_ORDERS = 1000
MOST_PLANNING = 150_000_000  # work
CALL_WORK = 3000


def best_plan(
    problem: Problem, budget: Budget, uses: float, for_bounds: bool = False, delays: Pairs = ()
) -> Plan:
    """The cheapest plan found before planning costs more than it could save in so many uses."""
    start = budget.work
    best, least = greedy_order(problem, for_bounds, delays, 0, budget)
    for seed in range(1, MOST_ORDERS):
        is_tight = 8 * least > budget.memory_left
        spent = budget.work - start + seed * CALL_WORK
        if spent > min(max(uses, 50 * is_tight) * least / 4, MOST_PLANNING):
            break
        order, size = greedy_order(problem, for_bounds, delays, seed, budget)
        if size < least:
            best, least = order, size
    return Plan(problem, best, for_bounds, budget)
