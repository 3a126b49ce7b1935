"""Rows from which only one entry is taken. The least or the greatest of that entry says all."""

import numpy as np

from credal.inference.question import Question
from credal.model.network import Network
from credal.model.node import Node
from credal.model.rows import Rows


def is_separate(node: Node) -> bool:
    """Whether it is a table whose rows are each chosen apart from all others."""
    return type(node) is Node and not (node.rows.ties or node.rows.tables)


def as_intervals(question: Question) -> Question:
    """The targets' and the observed nodes' rows, as their attainable bounds."""
    net, fixed = question.net, {*question.targets, *_observed(question)}
    nodes = (
        node.with_rows(Rows(*node.rows.ends))
        if variable in fixed and is_separate(node) and node.rows.shaped
        else node
        for variable, node in enumerate(net)
    )
    return question._replace(net=Network(nodes))


def at_ends(event: Question, is_upper: bool) -> Question:
    """An event with the same lower probability, or upper, whose observed nodes are precise.

    The solver closes it several times sooner.
    """
    nodes = list(event.net)
    for variable, state in _observed(event).items():
        if not (node := nodes[variable]).is_precise and is_separate(node):
            taken, size = node.rows.ends[is_upper][:, state, None], len(node.states)
            table = np.where(np.arange(size) == state, taken, (1 - taken) / (size - 1))
            nodes[variable] = node.with_rows(Rows(table, table))
    return event._replace(net=Network(nodes))


def _observed(question: Question) -> dict[int, int]:
    return {variable: own[0] for variable, own in question.allowed.items() if len(own) == 1}
