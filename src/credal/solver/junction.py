"""The posterior of every variable of a precise network."""

import numpy as np

from credal._budget import Budget
from credal.arrays import Floats
from credal.solver._model import Model
from credal.solver._plan import Plan
from credal.solver._problem import Problem
from credal.solver._propagation import Propagation
from credal.solver._relevance import Relevance
from credal.solver.coarse import NoMember
from credal.solver.planning import best_plan

PASSES = 4  # a propagation costs about this many eliminations
PIECE_WORK = 30_000  # to set up one more tree, beside the work that its budget counts
SMALL_TREE = 2_000_000  # operations


def all_posteriors(model: Model, allowed: dict[int, tuple[int, ...]], budget: Budget) -> Floats:
    """The probabilities of all states, variable after variable."""
    plans = [_plan(model, allowed, tuple(range(model.count)), budget)]
    if plans[0].operations > SMALL_TREE or 16 * plans[0].entries > budget.memory_left:
        plans = _pieces(model, allowed, plans[0], budget) or plans
    posteriors = np.empty(sum(map(model.size_of, range(model.count))))
    while plans:
        if not Propagation(plans.pop(), budget).write_marginals(posteriors):
            raise NoMember
    return posteriors


def _plan(
    model: Model, allowed: dict[int, tuple[int, ...]], kept: tuple[int, ...], budget: Budget
) -> Plan:
    relevance = Relevance(model, (), allowed, budget, kept)
    if relevance.is_impossible:
        raise NoMember
    return best_plan(Problem(relevance, budget), budget, PASSES)


def _pieces(
    model: Model, allowed: dict[int, tuple[int, ...]], whole: Plan, budget: Budget
) -> list[Plan] | None:
    """A tree for each leaf and its ancestors, if that is cheaper.

    Unobserved leaves marry their parents, which can make the one tree for all far larger.
    """
    plans, covered, start, operations = [], set[int](), budget.work, 0.0
    has_room = 16 * whole.entries < budget.memory_left
    for variable in reversed(model.parents_first()):
        if variable not in covered:
            plans.append(plan := _plan(model, allowed, (variable,), budget))
            covered.update(own for own, _, _ in plan.problem.graph())
            operations += plan.operations + PIECE_WORK
            if has_room and operations + (budget.work - start) > whole.operations:
                return None
    return plans
