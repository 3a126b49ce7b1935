"""Bounds on one number: the probability of an event, or the expectation of a function."""

import math
from collections.abc import Mapping
from functools import partial, reduce
from typing import Any, Unpack

import numpy as np
from numpy.typing import ArrayLike

from credal.arrays import Floats
from credal.errors import ImpossibleEvidence, QueryError
from credal.inference.answering import answer
from credal.inference.bounds import Bracket, Probability
from credal.inference.limits import Limits, Progress, documents_limits, start_clock
from credal.inference.question import (
    Allowed,
    Evidence,
    Question,
    Target,
    parse_event,
    parse_evidence,
    parse_question,
)
from credal.inference.rewriting import Rewritten, event_as_target
from credal.model import missingness
from credal.model.network import Network
from credal.solver.problem.objectives import Event, Functions

BYTES_PER_VALUE = 80
MOST_EVENT_CELLS = 256  # a larger event is tested by a chain of added nodes, not by one table

Values = Mapping[Any, Any] | ArrayLike


@documents_limits
def probability(
    net: Network,
    event: Evidence,
    evidence: Evidence | None = None,
    *,
    progress: Progress | None = None,
    **limits: Unpack[Limits],
) -> Probability:
    """Bounds on the probability of an event.

    Parameters
    ----------
    net : Network
        The network.
    event : mapping
        A state, or a list of states, for each of some variables: `{"A": "x", "B": ["y", "z"]}`.
    evidence : mapping, optional
        For each observed variable a state, a list that means one of these, or a `Likelihood`.
    {progress}
    {limits}

    Returns
    -------
    Probability
        The bounds, which are zero for an event that cannot occur.

    Raises
    ------
    QueryError
        If a name is unknown, or an argument is invalid.
    ImpossibleEvidence
        If no member gives the evidence a positive probability.
    Interrupted
        On Ctrl-C. Its `result` is the answer so far.

    Examples
    --------
    >>> import credal
    >>> net = credal.contaminate(credal.example("asia"), 0.05)
    >>> credal.probability(net, {"lung": "yes", "tub": "no"})
    P(lung=yes, tub=no)
    lower      upper
    0.0470175  0.103358
    Exact.
    """
    settings = start_clock(**limits)
    wanted, given = parse_event(net, event), parse_evidence(net, evidence)
    question = Question(net, (), False, wanted)
    asked, indicator, title = Rewritten(question), np.ones(1), question.describe_evidence()
    if given.allowed:
        asked, indicator = _as_target(given, wanted)
        title += f" | {asked.question.describe_evidence()}"
    note = missingness.note(given.net, (*wanted, *given.allowed))
    make = partial(Probability, f"P({title})", note=note)
    try:
        return answer(asked, Event(indicator), settings, make, progress)
    except ImpossibleEvidence:
        if given.allowed:
            raise
    # An event that cannot occur is worth nothing in any member.
    return answer(question._replace(allowed={}), Event(np.zeros(1)), start_clock(), make)


def _as_target(question: Question, wanted: Allowed) -> tuple[Rewritten, Floats]:
    """A question, and the event's indicator over its cells."""
    nodes = question.net.nodes
    masks = [np.isin(range(len(nodes[v].states)), states) for v, states in wanted.items()]
    if len(masks) == 1 or (0 < len(masks) < 9 and math.prod(map(len, masks)) <= MOST_EVENT_CELLS):
        indicator: Floats = reduce(lambda a, b: np.outer(a, b).ravel(), masks, np.ones(1))
        return Rewritten(question._replace(targets=tuple(wanted), joint=True)), indicator
    return event_as_target(question, wanted), np.array([0.0, 1.0])


@documents_limits
def expectation(
    net: Network,
    target: Target,
    values: Values,
    evidence: Evidence | None = None,
    *,
    progress: Progress | None = None,
    **limits: Unpack[Limits],
) -> Bracket:
    """Bounds on the expectation of a value given to each state.

    Parameters
    ----------
    net : Network
        The network.
    target : str or list of str
        A variable, or several for their joint states.
    values : mapping or array_like
        A finite number for each state of the target, by state or in their order.
    evidence : mapping, optional
        For each observed variable a state, a list that means one of these, or a `Likelihood`.
    {progress}
    {limits}

    Returns
    -------
    Bracket
        The lower and upper expectation.

    Raises
    ------
    QueryError
        If a name is unknown, or an argument is invalid.
    ImpossibleEvidence
        If no member gives the evidence a positive probability.
    LimitExceeded
        If the result cannot fit in `memory_limit`.
    Interrupted
        On Ctrl-C. Its `result` is the answer so far.

    Examples
    --------
    >>> import credal
    >>> net = credal.contaminate(credal.example("asia"), 0.05)
    >>> credal.expectation(net, "lung", {"yes": -100, "no": 0}, {"xray": "yes"})
    E(value of lung | xray=yes)
    lower     upper
    -66.8478  -24.7943
    Exact.
    """
    settings = start_clock(**limits)
    question = parse_question(net, target, evidence)
    function = parse_values(question, values, "the values")
    settings.hold(BYTES_PER_VALUE * len(function), "so many values")
    make = partial(Bracket, f"E(value of {question.describe()})")
    return answer(question, Functions(np.array([function, -function])), settings, make, progress)


def parse_values(question: Question, values: Values, what: str) -> Floats:
    """A number for each cell of a question's target."""
    listed: object = values
    if hasattr(values, "items"):
        given = {question.position(state): value for state, value in values.items()}
        count = math.prod(question.shape)
        if len(given) < count:
            missing = next(s for at, s in enumerate(question.states()) if at not in given)
            raise QueryError(f"{what} lack the state {', '.join(missing)!r}")
        listed = [given[cell] for cell in range(count)]
    try:
        array = np.array(listed, float)
    except (TypeError, ValueError, OverflowError):
        raise QueryError(f"{what} must be numbers") from None
    if array.shape not in (question.shape, (math.prod(question.shape),)):
        raise QueryError(f"{what} must have the shape {question.shape}, not {array.shape}")
    if not (np.abs(array) < 1e300).all():
        raise QueryError(f"{what} must be finite, and below 1e300")
    return array.ravel()
