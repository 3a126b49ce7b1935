"""Every structural model that has some arcs and reproduces some data."""

from collections.abc import Collection, Iterable, Sequence

from credal.causal.graph import Graph, name_lists
from credal.causal.groups import Group
from credal.causal.studies import read_experiment, read_observations
from credal.errors import QueryError
from credal.io.datasets.frames import Data
from credal.model.intervention import Do
from credal.model.node import States


class CausalModel:
    """Every structural model with these arcs that reproduces the data's frequencies exactly.

    Ask it questions with `effect` and `counterfactual`.

    Parameters
    ----------
    data : path, frame or dict
        Complete cases, seen without intervention. Each column but the weights is a variable.
    arcs : iterable of (str, str)
        Each is a cause and its direct effect.
    confounded : iterable of lists of str, optional
        Groups of variables with a hidden common cause. Groups that overlap become one.
    experiments : iterable of (mapping, data), optional
        Each is an intervention, and the cases seen under it. They may show only some variables.
    weights : str, optional
        A column of counts or shares, in the data and in every experiment.

    Attributes
    ----------
    states : dict
        Each variable's states: those that `data` shows, even with a weight of zero.

    Raises
    ------
    ModelError
        If the arcs form a cycle, no model fits the data, a group has too many response
        functions, or an experiment's frequencies are not linear in one group's probabilities.
    FormatError
        If a column or a cell is missing, or a weight is no number.
    QueryError
        If an argument has the wrong form.

    Examples
    --------
    >>> import credal
    >>> data = {"X": [0, 0, 1, 1], "Y": [0, 1, 0, 1], "n": [40, 10, 20, 30]}
    >>> credal.CausalModel(data, [("X", "Y")], confounded=[("X", "Y")], weights="n")
    <causal model of 2 variables and 1 arcs; confounded: X, Y>
    """

    def __init__(
        self,
        data: Data,
        arcs: Iterable[Sequence[str]],
        *,
        confounded: Iterable[Collection[str]] = (),
        experiments: Iterable[tuple[Do, Data]] = (),
        weights: str | None = None,
    ) -> None:
        pairs = name_lists(arcs, "the arcs must be a list of (cause, effect) pairs", 2)
        groups = name_lists(confounded, "confounded must be a list of groups of two names or more")
        trials = pairs_in(experiments, "the experiments must be a list of (do, data) pairs")
        if weights is not None and not isinstance(weights, str):
            raise QueryError(f"weights must be the name of a column, not {type(weights).__name__}")
        named = list(dict.fromkeys(name for names in pairs + groups for name in names))
        variables, observed = read_observations(data, named, weights)
        studies = [observed]
        for number, (do, cases) in enumerate(trials, 1):
            studies.append(read_experiment(f"experiment {number}", do, cases, variables, weights))
        self._graph = graph = Graph(variables, pairs)
        self._groups = [Group(graph, members, studies) for members in graph.groups(groups)]
        for group in self._groups:  # only now is every study known to factorise
            group.check()
        self.states: dict[str, States] = dict(zip(graph.names, graph.states, strict=True))

    def __repr__(self) -> str:
        arcs = sum(map(len, self._graph.parents))
        titles = " | ".join(own.responses.title for own in self._groups if len(own.members) > 1)
        confounded = titles and f"; confounded: {titles}"
        return f"<causal model of {len(self.states)} variables and {arcs} arcs{confounded}>"


def pairs_in(given: object, form: str) -> list[tuple[Do, Data]]:
    """Pairs of an intervention and something else. `form` says so, if they are not."""
    if isinstance(given, str) or hasattr(given, "items") or not isinstance(given, Iterable):
        raise QueryError(form)
    pairs = list(given)
    if not all(isinstance(pair, tuple | list) and len(pair) == 2 for pair in pairs):
        raise QueryError(form)
    return pairs
