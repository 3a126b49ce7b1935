"""pyAgrum's aggregators and noisy-ORs, as gates and noisy nodes.

Its Python classes do not tell their kind, so a node is known by rows that tell the kinds apart.
"""

import itertools
import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from credal.arrays import Floats, Ints
from credal.extras import require
from credal.model.gates import Gate
from credal.model.node import Node, States
from credal.model.noisy import NoisyMax
from credal.tolerances import KEPT_SUM_ERROR

ALL_ROWS = 2**12  # up to here, every row is compared
RANDOM_ROWS = 1000


def recognised(table: Any) -> Node | None:
    """The node for a table that pyAgrum computes on demand, if it is of a kind that credal has."""
    *parents, name = reversed(table.names)
    if not parents or table.memoryFootprint() >= 8 * math.prod(table.shape):
        return None
    *labels, states = (tuple(own.labels()) for own in reversed(table.variablesSequence()))
    inputs = dict(zip(parents, labels, strict=True))
    cases = _telling_cases([len(own) for own in labels])
    rows = _rows_at(table, cases, len(states))
    return (
        _gate(name, states, inputs, cases, rows)
        or _extreme(name, states, inputs, cases, rows)
        or _noisy_or(name, states, inputs, table, cases, rows)
    )


def _telling_cases(sizes: Sequence[int]) -> Ints:
    """Parent configurations: all alike, all but one, all but two, and some at random."""
    if math.prod(sizes) <= ALL_ROWS:
        return np.array(list(itertools.product(*map(range, sizes))))
    one, rng = np.eye(len(sizes), dtype=int), np.random.default_rng(0)
    alike = [np.full_like(one[:1], value) for value in range(max(sizes))]
    but_one = [
        np.where(one, value + step, value) for value in range(max(sizes)) for step in (-1, 1)
    ]
    but_two = [one[at] + one[:at] for at in range(len(sizes))]
    drawn = rng.integers(sizes, size=(RANDOM_ROWS, len(sizes)))
    drawn *= rng.random(drawn.shape) < rng.random((RANDOM_ROWS, 1))
    return np.asarray(np.vstack([*alike, *but_one, *but_two, drawn]).clip(0, np.subtract(sizes, 1)))


def _rows_at(table: Any, cases: Ints, size: int) -> Floats:
    at, rows = require("pyagrum", "pyagrum").Instantiation(table), np.empty((len(cases), size))
    before = np.zeros_like(cases[0])
    for case, row in zip(cases[:, ::-1], rows, strict=True):
        for parent in np.flatnonzero(case != before).tolist():
            at.chgVal(parent + 1, int(case[parent]))
        for state in range(size):
            at.chgVal(0, state)
            row[state] = table.get(at)
        before = case
    return rows


def _always(rows: Floats, states: Ints) -> bool:
    return np.array_equal(rows, states[:, None] == np.arange(rows.shape[1]))


def _gate(
    name: str, states: States, inputs: dict[str, States], cases: Ints, rows: Floats
) -> Node | None:
    """pyAgrum's gates fire into their second state, so by De Morgan its OR is an "and" here."""
    if len(states) != 2:
        return None
    values = np.arange(max(map(len, inputs.values())))
    for counts in [*(values != value for value in values), values == 0]:
        counted = {own: list(itertools.compress(of, counts)) for own, of in inputs.items()}
        for rule, holds in (("and", counts[cases].all(1)), ("or", counts[cases].any(1))):
            if all(counted.values()) and _always(rows, 1 - holds):
                return Gate(name, rule, counted, states)
    return None


def _extreme(
    name: str, states: States, inputs: dict[str, States], cases: Ints, rows: Floats
) -> Node | None:
    """MAX or MIN, of the states' positions. A result past the last state is the last."""
    last = len(states) - 1
    for found, weakest in ((cases.max(1), 0), (cases.min(1), last)):
        if _always(rows, np.minimum(found, last)):
            links: dict[str, dict[object, object]] = {
                parent: {
                    state: np.arange(len(states)) == min(at, last)
                    for at, state in enumerate(own)
                    if min(at, last) != weakest
                }
                for parent, own in inputs.items()
            }
            return NoisyMax(name, states, links, ranking=states if weakest else states[::-1])
    return None


def _noisy_or(
    name: str, states: States, inputs: dict[str, States], table: Any, cases: Ints, rows: Floats
) -> Node | None:
    """A parent acts in its second state, and the effect is the second state."""
    if len(states) != 2 or min(map(len, inputs.values())) < 2:
        return None
    leak, *alone = _rows_at(table, np.eye(len(inputs) + 1, len(inputs), -1, int), 2)
    if not 0 < leak[0] <= 1:
        return None
    misses = (np.array(alone)[:, 0] / leak[0]).clip(0, 1)
    spared = leak[0] * np.where(cases == 1, misses, 1).prod(1)
    # A noisy-OR takes the effect as one less its absence; a rare logit's effect has more digits.
    if (rows[:, 1] != 1 - rows[:, 0]).any() or not np.allclose(
        rows[:, 0], spared, KEPT_SUM_ERROR, 0
    ):
        return None
    links: dict[str, dict[object, object]] = {
        parent: {own[1]: [miss, 1 - miss]}
        for (parent, own), miss in zip(inputs.items(), misses, strict=True)
    }
    return NoisyMax(name, states, links, leak, states[::-1])
