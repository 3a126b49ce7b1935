"""How a precise model's posterior depends on its entries."""

import numpy as np

from credal._budget import Budget
from credal.arrays import Floats
from credal.solver import parameters
from credal.solver.elimination._derivatives import Differentiation, move_to
from credal.solver.elimination._elimination import Elimination
from credal.solver.elimination.planning import best_plan
from credal.solver.numerics._real import Number
from credal.solver.problem._model import Model
from credal.solver.problem._presolve import Presolve
from credal.solver.problem._problem import Problem
from credal.solver.solve import Settings, Task, is_rest_possible
from credal.solver.statistics import NoMember, Status


def unpruned_problem(task: Task, skeleton: Model, budget: Budget) -> Problem:
    """The task with all the nodes, states and rows that any values of its free entries would need.

    `skeleton` has the model's graph, and only the tables that are fixed. Presolve by the zeros of
    the others would drop entries whose derivatives are not zero.
    """
    presolve = Presolve(skeleton, task.targets, task.allowed, budget)
    move_to(presolve, task.model)
    return Problem(presolve, budget)


def all_derivatives(
    task: Task, skeleton: Model, cell: int, settings: Settings
) -> tuple[float, Floats]:
    """A cell's posterior, and its derivative by each entry, with the row kept in proportion."""
    budget, statistics, count = settings.budget, settings.statistics, int(task.model.entries[-1])
    settings.hold(8 * count, "the derivatives by so many entries")
    actual = Presolve(task.model, task.targets, task.allowed, budget)
    if actual.is_impossible or not is_rest_possible(actual, budget):
        raise NoMember
    problem = unpruned_problem(task, skeleton, budget)
    statistics.lap("presolve")
    plan = best_plan(problem, budget, parameters.DERIVATIVE_PASSES)
    statistics.lap("planning")
    derivatives = np.zeros(count)
    if (posterior := Differentiation(plan, budget).differentiate(cell, derivatives)) is None:
        raise NoMember
    _note(settings, problem, plan.width)
    return posterior, derivatives


def weighed_posterior(problem: Problem, count: int, settings: Settings) -> tuple[Number, Floats]:
    """The probability of a problem's evidence, and that of each cell given it, or else zeros."""
    plan, posterior = best_plan(problem, settings.budget, 1), np.zeros(count)
    total, live = Elimination(plan, settings.budget).solve(problem.centre)
    if live is not None:
        posterior[problem.cells] = live
    _note(settings, problem, plan.width)
    return total, posterior


def _note(settings: Settings, problem: Problem, width: int) -> None:
    statistics = settings.statistics
    statistics.problems += 1
    statistics.note_size(problem.node_count, 0, width)
    statistics.note_gap(0.0, "elimination", Status.CONVERGED)
    statistics.lap("elimination")
