"""Intervals from two files, one of lower and one of upper bounds."""

import numpy as np

from credal.arrays import Floats
from credal.io.networks.draft import Draft
from credal.model.canonical import Canonical
from credal.model.checks import RowError, distributions
from credal.model.gates import Gate
from credal.model.network import Network
from credal.model.node import Node
from credal.model.rows import Rows
from credal.tolerances import RESCALED_SUM_ERROR


def join(lower: Draft, upper: Draft) -> Network:
    """The network whose rows lie between those of two drafts."""
    for one, other in ((lower, upper), (upper, lower)):
        for name in one.states.keys() - other.states.keys():
            raise other.error(None, f"it lacks the variable {name!r} of {one.file}")
    for name in lower.states:
        with lower.checking(name) as own, upper.checking(name) as definition:
            if lower.states[name] != upper.states[name]:
                raise upper.error(definition.place, f"{name!r} has other states in {lower.file}")
            if own.parents != definition.parents:
                raise upper.error(definition.place, f"{name!r} has other parents in {lower.file}")
    for name in lower.states:
        own, definition = lower.definitions[name], upper.definitions[name]
        if isinstance(own.rows, Canonical) and isinstance(definition.rows, Canonical):
            if own.rows.is_precise and _bound(lower, name) == _bound(upper, name):
                continue
            if isinstance(own.rows, Gate) and isinstance(definition.rows, Gate):
                raise upper.error(definition.place, f"{name!r} is another gate in {lower.file}")
        least, most = _numbers(lower, name), _numbers(upper, name)
        with upper.checking(name):
            rows = _between(least, most)
        lower.definitions[name] = own._replace(rows=rows)
    return lower.network()


def _bound(draft: Draft, name: str) -> Node:
    with draft.checking(name) as definition:
        parent_states = tuple(tuple(draft.real(parent)[1]) for parent in definition.parents)
        return draft.node(name).bound_to(parent_states)


def _numbers(draft: Draft, name: str) -> Floats:
    with draft.checking(name) as definition:
        rows = definition.rows
        if not isinstance(rows, np.ndarray):
            node = _bound(draft, name)
            if not node.is_precise:
                raise draft.error(definition.place, f"{name!r} is imprecise, so it is no bound")
            if isinstance(node, Canonical):
                draft.count_entries(node.entries, definition.place)
            rows = node.rows.lower
        is_bad = ~((rows >= 0) & (rows <= 1 + RESCALED_SUM_ERROR)).all(1)
        if is_bad.any():
            cause = "a bound is not between 0 and 1; pairs of counts are not supported"
            raise RowError(cause, int(is_bad.argmax()))
        return rows


def _between(least: Floats, most: Floats) -> Rows:
    # Crema's files each hold distributions, so there the second state's bounds are swapped.
    is_whole = np.abs(np.array([least.sum(1), most.sum(1)]) - 1).max(0) <= RESCALED_SUM_ERROR
    is_pair = is_whole & ((least == most).all(1) | ((least > most).any(1) & (least.shape[1] == 2)))
    least, most = least.copy(), most.copy()
    if is_pair.any():
        ends = np.array([distributions(least[is_pair]), distributions(most[is_pair])])
        least[is_pair], most[is_pair] = ends.min(0), ends.max(0)
    return Rows.of_intervals(least, most)
