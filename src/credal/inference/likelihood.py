"""Evidence that weighs a variable's states, and the observed child that stands for it."""

import math
from collections.abc import Mapping, Sequence
from numbers import Real
from typing import Any

import numpy as np

from credal.errors import QueryError
from credal.model.node import Node, state_index
from credal.model.rows import Rows

MOST_SPREAD = 1e307  # a weight that is further below the largest would lose digits when scaled
SHOWN_WEIGHTS = 6


class Likelihood:
    """One variable's evidence: how likely what was seen is, in each of its states.

    Only the weights' ratios matter. They multiply the prior, and do not replace it.

    Parameters
    ----------
    weights : mapping
        For every state, a number of at least 0, or a (low, high) pair. Each interval's weight
        is chosen apart from the others.

    Attributes
    ----------
    weights : dict
        Each state's (low, high) pair.

    Raises
    ------
    QueryError
        If a weight is negative or not finite, a pair is reversed, or two positive weights differ
        by a factor of over 1e307.

    Examples
    --------
    >>> import credal
    >>> blurred = credal.Likelihood({"yes": (0.6, 0.8), "no": 0.2})
    >>> credal.query(credal.example("asia"), "lung", {"xray": blurred})
    P(lung | xray~(yes: 0.6..0.8, no: 0.2))
    state  lower     upper
    yes    0.133379  0.162826
    no     0.837174  0.866621
    Exact.
    """

    def __init__(self, weights: Mapping[Any, float | Sequence[float]]) -> None:
        if not hasattr(weights, "items"):
            raise QueryError("a Likelihood must map states to weights, as in {'yes': 4, 'no': 1}")
        self._weights = {state: _ends(state, weight) for state, weight in weights.items()}
        positive = [end for ends in self._weights.values() for end in ends if end]
        if positive and max(positive) / min(positive) > MOST_SPREAD:
            raise QueryError(f"positive weights may differ by a factor of at most {MOST_SPREAD:g}")

    @property
    def weights(self) -> dict[Any, tuple[float, float]]:
        """Each state's (low, high) pair."""
        return dict(self._weights)

    def __eq__(self, other: object) -> bool:
        return self._weights == other._weights if isinstance(other, Likelihood) else NotImplemented

    def __hash__(self) -> int:
        return hash(frozenset(self._weights.items()))

    def __repr__(self) -> str:
        pairs = self._weights.items()
        return f"Likelihood({ {state: a if a == b else (a, b) for state, (a, b) in pairs} })"


def _ends(state: object, weight: object) -> tuple[float, float]:
    given = weight.tolist() if isinstance(weight, np.ndarray | np.generic) else weight
    ends = given if isinstance(given, tuple | list) else (given, given)
    if len(ends) != 2 or not all(isinstance(end, Real) for end in ends):
        raise QueryError(
            f"the weight of {state!r} must be a number or a (low, high) pair, not {weight!r}"
        )
    if not all(0 <= end <= float(np.finfo(float).max) for end in ends):
        raise QueryError(f"the weight of {state!r} must be finite and at least 0, not {weight!r}")
    if ends[0] > ends[1]:
        raise QueryError(f"the weight of {state!r} has its low end above its high one: {weight!r}")
    return abs(float(ends[0])), abs(float(ends[1]))


def observed_child(name: str, node: Node, likelihood: Likelihood) -> Node:
    """A child of `node` whose first state is as likely as the weights say."""
    given = likelihood.weights
    by_position = {state_index(node.name, node.states, state): given[state] for state in given}
    if len(by_position) < len(given):
        raise QueryError(f"the likelihood of {node.name!r} gives a state two weights")
    for position, state in enumerate(node.states):
        if position not in by_position:
            raise QueryError(f"the likelihood of {node.name!r} lacks a weight for {state!r}")
    ends = np.array([by_position[position] for position in range(len(node.states))])
    low, high = np.ldexp(ends, -scale_exponent(likelihood)).T
    lower, upper = np.stack([low, 1 - high], 1), np.stack([high, 1 - low], 1)
    return Node(name, ["seen", "unseen"], Rows(lower, upper), [node.name])


def scale_exponent(likelihood: Likelihood) -> int:
    """The power of two by which the observed child's probabilities are below the weights."""
    # A power of two changes no digit. The largest lands in (1/2, 1], so few samples are rejected.
    fraction, exponent = math.frexp(max(high for _, high in likelihood.weights.values()))
    return exponent - (fraction == 0.5)


def describe_weights(variable: str, likelihood: Likelihood) -> str:
    """The evidence as a title has it, cut short if it is long."""
    parts = [
        f"{state}: {'..'.join(dict.fromkeys(f'{end:g}' for end in ends))}"
        for state, ends in likelihood.weights.items()
    ]
    if len(parts) > SHOWN_WEIGHTS:
        parts[SHOWN_WEIGHTS:] = [f"and {len(parts) - SHOWN_WEIGHTS} more"]
    return f"{variable}~({', '.join(parts)})"
