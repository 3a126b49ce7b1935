"""The posterior bounds of a target."""

from credal._budget import Budget
from credal.errors import QueryError
from credal.inference.method import Method
from credal.inference.question import (
    DEFAULT_MEMORY_LIMIT,
    DEFAULT_TIME_LIMIT,
    DEFAULT_TOLERANCE,
    Evidence,
    Target,
    check_limits,
    parse_question,
)
from credal.inference.results import Estimate
from credal.inference.tree_elimination import TreeElimination
from credal.model.network import Network


def query(
    net: Network,
    target: Target,
    evidence: Evidence | None = None,
    *,
    method: Method | None = None,
    tolerance: float = DEFAULT_TOLERANCE,
    time_limit: float = DEFAULT_TIME_LIMIT,
    memory_limit: int = DEFAULT_MEMORY_LIMIT,
    threads: int | None = None,
) -> Estimate:
    """The lower and upper probability of each state of `target`, given `evidence`."""
    check_limits(tolerance, time_limit, memory_limit, threads)
    budget = Budget(time_limit, memory_limit)
    question = parse_question(net, target, evidence)
    method = method or TreeElimination()
    if not isinstance(method, Method):
        raise QueryError(f"method must be an object such as TreeElimination(), not {method!r}")
    return method.estimate(question, budget)
