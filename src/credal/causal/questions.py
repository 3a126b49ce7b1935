"""Causal effects and counterfactuals, as questions for the solver."""

import math
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Unpack

import numpy as np

from credal._budget import OutOfTime
from credal.causal.graph import Graph
from credal.causal.mechanisms import mechanism
from credal.causal.model import CausalModel, pairs_in
from credal.causal.worlds import Layout, World
from credal.errors import Interrupted, QueryError
from credal.inference.answering import answer
from credal.inference.bounds import Bracket
from credal.inference.limits import Limits, Progress, documents_limits, start_clock
from credal.inference.question import Evidence, parse_event, parse_question
from credal.inference.rewriting import event_as_target
from credal.inference.witnesses import Solved
from credal.model.intervention import Do, parse_do
from credal.model.network import Network
from credal.solver.problem.objectives import Event, Functions
from credal.solver.solve import Settings
from credal.solver.statistics import Status

DIFFERENCE = np.array([0.0, 2, 0, -2])  # by world, each of which has half the mass, and by event


@documents_limits
def effect(
    model: CausalModel,
    event: Evidence,
    *,
    do: Do,
    versus: Do | None = None,
    progress: Progress | None = None,
    **limits: Unpack[Limits],
) -> Bracket:
    """Bounds on the probability of an event under an intervention, or on a difference of two.

    Parameters
    ----------
    model : CausalModel
        The data and the graph. The data's frequencies are taken as exact.
    event : mapping
        A state, or a list of states, for each of some variables.
    do : mapping
        One state for each variable to set.
    versus : mapping, optional
        Another intervention, under which the event's probability is subtracted. `{}` is none.
    {progress}
    {limits}

    Returns
    -------
    Bracket
        The least and greatest value in any model that fits. An identifiable effect is a point.

    Raises
    ------
    QueryError
        If a name is unknown, or an argument is invalid.
    LimitExceeded
        If the question needs too many response functions.
    Interrupted
        On Ctrl-C. Its `result` is the answer so far.

    Examples
    --------
    >>> import credal
    >>> data = {"X": [0, 0, 1, 1], "Y": [0, 1, 0, 1], "n": [40, 10, 20, 30]}
    >>> model = credal.CausalModel(data, [("X", "Y")], confounded=[("X", "Y")], weights="n")
    >>> credal.effect(model, {"Y": 1}, do={"X": 1}, versus={"X": 0})
    P(Y=1 | do(X=1)) - P(Y=1 | do(X=0))
    lower  upper
    -0.3   0.7
    Exact.
    """
    settings, graph = start_clock(**limits), _graph(model)
    worlds = [_world(graph, own, event) for own in ([do] if versus is None else [do, versus])]
    title = " - ".join(f"P({_describe(graph, world, ' | ')})" for world in worlds)
    if versus is None:
        return _probability(model, title, worlds, None, settings, progress)
    layout = Layout(graph)
    coin, names = layout.add_either(worlds)

    def solve() -> Bracket:
        net = _network(model, layout, worlds, False, settings)
        wanted = {net.index(names[v]): states for v, states in worlds[0].event.items()}
        asked = event_as_target(parse_question(net, coin, None), wanted)
        net = asked.question.net
        asked = asked._replace(question=parse_question(net, [coin, net.nodes[-1].name], None))
        objectives = Functions(np.array([DIFFERENCE, -DIFFERENCE]))
        return answer(asked, objectives, settings, partial(_difference, title), progress)

    return _or_vacuous(solve, title, -1, settings)


@documents_limits
def counterfactual(
    model: CausalModel,
    worlds: Iterable[tuple[Do, Evidence]],
    *,
    given: Evidence | None = None,
    progress: Progress | None = None,
    **limits: Unpack[Limits],
) -> Bracket:
    """Bounds on the probability that, for one case, each event would hold under its intervention.

    Parameters
    ----------
    model : CausalModel
        The data and the graph. The data's frequencies are taken as exact.
    worlds : iterable of (mapping, mapping)
        Each is an intervention, which may be empty, and an event.
    given : mapping, optional
        What was seen in fact, with no intervention. A list of states means one of these.
    {progress}
    {limits}

    Returns
    -------
    Bracket
        The least and greatest probability in any model that fits.

    Raises
    ------
    QueryError
        If a name is unknown, or an argument is invalid.
    ImpossibleEvidence
        If what is `given` has probability zero.
    LimitExceeded
        If the question needs too many response functions.
    Interrupted
        On Ctrl-C. Its `result` is the answer so far.

    Examples
    --------
    >>> import credal
    >>> data = {"X": [0, 0, 1, 1], "Y": [0, 1, 0, 1], "n": [40, 10, 20, 30]}
    >>> model = credal.CausalModel(data, [("X", "Y")], weights="n")
    >>> credal.counterfactual(model, [({"X": 0}, {"Y": 0})], given={"X": 1, "Y": 1})
    P(Y=0 under do(X=0) | X=1, Y=1)
    lower     upper
    0.666667  1
    Exact.
    """
    settings, graph = start_clock(**limits), _graph(model)
    form = "the worlds must be a list of one or more (do, event) pairs"
    if not (asked := [_world(graph, *pair) for pair in pairs_in(worlds, form)]):
        raise QueryError(form)
    title = "; ".join(_describe(graph, world, " under ") for world in asked)
    fact = None
    if seen := parse_event(graph.variables, {} if given is None else given):
        fact = World({}, seen, graph.ancestors(seen))
        title += f" | {_describe(graph, fact, '')}"
    return _probability(model, f"P({title})", asked, fact, settings, progress)


def _difference(title: str, solved: Solved) -> Bracket:
    """A search that is cut short may know only the range of `DIFFERENCE`, from -2 to 2."""
    found = Bracket(title, solved)
    if found.lower < -1 or found.upper > 1:
        found.lower, found.inner_lower, found.inner_upper, found.upper = np.clip(
            [found.lower, found.inner_lower, found.inner_upper, found.upper], -1, 1
        ).tolist()
        gaps = found.inner_lower - found.lower, found.upper - found.inner_upper
        found.gap = found.upper - found.lower if math.isnan(gaps[0]) else max(gaps)
    return found


def _probability(
    model: CausalModel,
    title: str,
    worlds: list[World],
    fact: World | None,
    settings: Settings,
    progress: Progress | None,
) -> Bracket:
    graph = _graph(model)
    layout, events, evidence = Layout(graph), dict[str, tuple[int, ...]](), {}
    if fact:
        layout.add_world(fact)
        evidence = {
            graph.names[v]: [graph.states[v][s] for s in own] for v, own in fact.event.items()
        }
    for world in worlds:
        names = layout.add_world(world)
        for variable, states in world.event.items():
            earlier = events.get(names[variable], states)
            events[names[variable]] = tuple(state for state in states if state in earlier)

    def solve() -> Bracket:
        net = _network(model, layout, [*worlds, fact] if fact else worlds, True, settings)
        wanted = {net.index(name): states for name, states in events.items()}
        asked = event_as_target(parse_question(net, next(iter(events)), evidence), wanted)
        objectives = Event(np.array([0.0, 1.0]))
        return answer(asked, objectives, settings, partial(Bracket, title), progress)

    return _or_vacuous(solve, title, 0, settings)


def _network(
    model: CausalModel, layout: Layout, worlds: Sequence[World], are_joint: bool, settings: Settings
) -> Network:
    groups = [mechanism(group, layout, worlds, are_joint, settings) for group in model._groups]
    return Network([*layout.nodes, *(node for nodes in groups for node in nodes)])


def _or_vacuous(
    solve: Callable[[], Bracket], title: str, least: int, settings: Settings
) -> Bracket:
    """The clock and Ctrl-C may strike while the network is still being built."""
    ends = [least, math.nan, math.nan, 1]
    try:
        return solve()
    except OutOfTime:
        return Bracket.of_ends(title, ends, [], Status.TIME_LIMIT_NO_MEMBER, settings.statistics)
    except Interrupted:
        raise
    except KeyboardInterrupt:
        vacuous = Bracket.of_ends(title, ends, [], Status.INTERRUPTED, settings.statistics)
        raise Interrupted(vacuous) from None


def _graph(model: CausalModel) -> Graph:
    if not isinstance(model, CausalModel):
        raise QueryError(
            f"the first argument must be a CausalModel, not {type(model).__name__};"
            " for a network, use intervene"
        )
    return model._graph


def _world(graph: Graph, do: Do, event: Evidence) -> World:
    setting, wanted = parse_do(graph.variables, do), parse_event(graph.variables, event)
    if not wanted:
        raise QueryError("the event must name a variable, as in {'A': 'yes'}")
    return World(setting, wanted, graph.ancestors(wanted, setting))


def _describe(graph: Graph, world: World, link: str) -> str:
    event = ", ".join(
        f"{graph.names[v]}={'|'.join(graph.states[v][state] for state in states)}"
        for v, states in world.event.items()
    )
    return f"{event}{link}do({graph.describe(world.setting.items())})" if world.setting else event
