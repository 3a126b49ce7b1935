"""Variable elimination with transparent variables: Algorithm 1 of Cano et al."""

import heapq
import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from credal._budget import Budget, OutOfMemory
from credal.arrays import Floats
from credal.errors import QueryError, nearest
from credal.inference.method import Method
from credal.inference.narrowing import uses_in
from credal.inference.potentials import NONE, Potentials, Source, TablePotentials, TreePotentials
from credal.inference.question import Question
from credal.inference.results import Estimate
from credal.inference.rewriting import choose_tables, expand_canonical
from credal.trees import KINDS, check_threshold

RERATED_DEGREE = 32  # a variable in more potentials than this is rated again only at its turn


class TreeEstimate(Estimate):
    """An estimate, with the number of nodes in the largest tree that was held."""

    def __init__(self, question: Question, lower: Floats, upper: Floats, peak_nodes: int) -> None:
        super().__init__(question, lower, upper)
        self.peak_nodes = peak_nodes

    def to_dict(self) -> dict[str, Any]:
        """The fields, as plain values that JSON can hold."""
        return {**super().to_dict(), "peak_nodes": self.peak_nodes}


@dataclass(frozen=True)
class TreeElimination(Method[TreeEstimate]):
    """A `method` for `query`: variable elimination on probability trees (Cano et al.).

    Its work grows with the number of combinations of vertices.

    Parameters
    ----------
    kind : {"binary", "standard", "table"}, default "binary"
        How potentials are held. Tables have no splits to prune, so they ignore `threshold`.
    threshold : float, default 0
        At zero the answer is exact. Above it each tree is pruned, and bounds may err either way.
    reorder : bool, default True
        Whether a tree is reordered before it is pruned.

    Raises
    ------
    QueryError
        If the kind is unknown, or the threshold is not a number of at least 0.

    Examples
    --------
    >>> import credal
    >>> net = credal.contaminate(credal.example("asia"), 0.05)
    >>> method = credal.TreeElimination("binary", threshold=1e-5)
    >>> credal.query(net, "lung", method=method).upper.round(4).tolist()
    [0.1023, 0.9498]
    """

    kind: str = "binary"
    threshold: float = 0.0
    reorder: bool = True

    def __post_init__(self) -> None:
        kinds = (*KINDS, "table")
        if self.kind not in kinds:
            raise QueryError(f"no kind of tree is {self.kind!r}; {nearest(self.kind, kinds)}")
        check_threshold(self.threshold)

    def estimate(self, question: Question, budget: Budget) -> TreeEstimate:
        """Answer for `query`, which calls this.

        Parameters
        ----------
        question : Question
            The checked network, target and evidence.
        budget : Budget
            The time and memory allowed.

        Returns
        -------
        Estimate
            The answer.

        Raises
        ------
        LimitExceeded
            If there is no answer within the budget.
        """
        expanded = choose_tables(question).then(expand_canonical).question
        if any(len(places) > 1 for places in uses_in(expanded).values()):
            raise QueryError("tree elimination tries only vertices, and shared rows need more")
        sizes = [len(node.states) for node in expanded.net]
        sources = _sources(expanded, sizes, budget)
        target = _one_target(question, sizes, sources, budget)
        potentials: Potentials[Any]
        if self.kind == "table":
            potentials = TablePotentials(sizes, budget)
        else:
            binary = self.kind == "binary"
            potentials = TreePotentials(
                sizes, sources, binary, self.threshold, self.reorder, budget
            )
        bounds = _eliminate(potentials, sources, sizes, target, self.threshold > 0, budget)
        if bounds is None:
            raise question.impossible()
        return TreeEstimate(question, *bounds, potentials.peak_nodes)


def _sources(question: Question, sizes: list[int], budget: Budget) -> list[Source]:
    """The rows of every node that is not barren, less those that the evidence rules out."""
    net, allowed = question.net, question.allowed
    fixed = {v: s[0] for v, s in allowed.items() if len(s) == 1 and v not in question.targets}
    todo = list(dict.fromkeys([*question.targets, *allowed]))
    seen = set(todo)
    sources, room = [], budget.memory_left
    for variable in todo:
        node = net.nodes[variable]
        parents = [net.index(name) for name in node.parents]
        todo += [parent for parent in parents if parent not in seen]
        seen.update(parents)
        rows = np.zeros(1, int)
        for parent in parents:
            states = np.array([fixed[parent]]) if parent in fixed else np.arange(sizes[parent])
            rows = np.add.outer(rows * sizes[parent], states).ravel()
        vertices = []
        is_point = (node.rows.lower == node.rows.upper).all(1)
        for row in rows.tolist():
            budget.check()
            points = node.rows.lower[row : row + 1] if is_point[row] else node.rows[row].vertices
            room -= points.nbytes
            if room < 0:
                raise OutOfMemory("the memory limit was reached")
            vertices.append(points)
        axes = [*(parent for parent in parents if parent not in fixed), variable]
        sources.append(Source(axes, vertices, fixed.get(variable)))
    for variable, states_allowed in allowed.items():
        if variable not in fixed:
            indicator = np.isin(np.arange(sizes[variable]), states_allowed)
            sources.append(Source([variable], [indicator[None].astype(float)]))
    return sources


def _one_target(question: Question, sizes: list[int], sources: list[Source], budget: Budget) -> int:
    """The target. For a joint one, a new variable whose states are its configurations."""
    if len(question.targets) == 1:
        return question.targets[0]
    joint = len(sizes)
    sizes.append(math.prod(question.shape))
    if 8 * sizes[joint] * sum(question.shape) > budget.memory_left:
        raise OutOfMemory("the memory limit was reached")
    parts = np.unravel_index(np.arange(sizes[joint]), question.shape)
    for target, part in zip(question.targets, parts, strict=True):
        agrees = [(part == state)[None].astype(float) for state in range(sizes[target])]
        sources.append(Source([target, joint], agrees))
    return joint


def _eliminate(
    potentials: Potentials[Any],
    sources: list[Source],
    sizes: list[int],
    target: int,
    prunes: bool,
    budget: Budget,
) -> tuple[Floats, Floats] | None:
    """Sum out every variable but the target, always the one that leaves the least behind."""
    held: dict[int, object] = {}
    scopes: list[set[int]] = []
    choices: list[float] = []  # the logarithm of each potential's number of vertex choices
    holders: dict[int, set[int]] = {target: set()}

    def hold(potential: object, scope: set[int], log_choices: float) -> bool:
        # A potential of transparent variables alone cancels in the posterior, unless it is zero.
        for variable in scope:
            holders.setdefault(variable, set()).add(len(scopes))
        if scope:
            held[len(scopes)] = potential
            scopes.append(scope)
            choices.append(log_choices)
        return not potentials.is_zero(potential)

    def cost(variable: int) -> float:
        scope = set().union(*(scopes[holder] for holder in holders[variable])) - {variable}
        return sum(choices[h] for h in holders[variable]) + sum(math.log(sizes[v]) for v in scope)

    for source in sources:
        log_choices = sum(math.log(len(points)) for points in source.vertices)
        if not hold(potentials.build(source), source.scope, log_choices):
            return None
    queue = sorted((cost(variable), variable) for variable in holders if variable != target)
    while queue:
        budget.check()
        rated, variable = heapq.heappop(queue)
        if variable not in holders:
            continue
        if cost(variable) > rated + 1e-9:
            heapq.heappush(queue, (cost(variable), variable))
            continue
        if len(holders) == 2 and not prunes and holders[variable] & holders[target]:
            # With nothing to prune, the largest tree of all need not be stored.
            return potentials.bounds(list(held.values()), target, variable)
        merged = sorted(holders.pop(variable))
        scope = set().union(*(scopes[holder] for holder in merged)) - {variable}
        for holder in merged:
            for other in scopes[holder] - {variable}:
                holders[other].remove(holder)
        result = potentials.sum_out([held.pop(holder) for holder in merged], variable)
        if not hold(result, scope, sum(choices[holder] for holder in merged)):
            return None
        for other in scope - {target}:
            if len(holders[other]) <= RERATED_DEGREE:
                heapq.heappush(queue, (cost(other), other))
    return potentials.bounds(list(held.values()), target, NONE)
