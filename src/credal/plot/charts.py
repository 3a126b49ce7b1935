"""Charts of bounds."""

import itertools
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Unpack

import numpy as np

from credal.analysis.explanation import Explanation
from credal.analysis.neighbourhoods import Neighbourhoods
from credal.arrays import Floats
from credal.errors import QueryError
from credal.inference.bounds import COLUMNS, Bounds, Bracket, Probability
from credal.inference.limits import DEFAULT_TIME_LIMIT, Limits, documents_limits
from credal.inference.marginals import Marginals
from credal.inference.query import query
from credal.inference.question import Evidence, Target, check_network
from credal.inference.results import StateIntervals
from credal.inference.variational import Estimates
from credal.model.network import Network
from credal.plot.style import DARK, GREY, LIGHT, WARM, new_axes, picture, shortened

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MOST_BARS = 120
MOST_BANDS = 10

Intervals = StateIntervals | Bracket | Marginals | Estimates


def _labels(result: StateIntervals, most: int) -> list[str]:
    if len(result) > most:
        raise QueryError(f"this picture can show {most} states, not {len(result):,}")
    return [shortened(", ".join(s) if isinstance(s, tuple) else s, 36) for s in result]


def _bars(result: Intervals) -> tuple[list[str], Sequence[StateIntervals | Bracket]]:
    """A label for each bar, and the results that hold their ends."""
    if isinstance(result, Bracket):
        return [""], [result]
    if isinstance(result, StateIntervals):
        return _labels(result, MOST_BARS), [result]
    if not isinstance(result, Marginals | Estimates):
        raise QueryError(f"intervals cannot draw a {type(result).__name__}")
    labels: list[str] = []
    for name, part in result.items():
        labels += [f"{shortened(name, 24)} = {state}" for state in _labels(part, MOST_BARS)]
        if len(labels) > MOST_BARS:
            raise QueryError(f"this picture can show {MOST_BARS} states; draw one variable")
    return labels, list(result.values())


def _bar_axes(labels: list[str], title: str, width: float = 7) -> "Axes":
    axes = new_axes(width, 1.7 + 0.3 * len(labels), title)
    axes.set_yticks(range(len(labels)), labels, fontsize=9)
    axes.set_ylim(max(len(labels), 1) - 0.4, -0.6)
    return axes


@picture
def intervals(result: Intervals) -> "Axes":
    """Each state's guaranteed interval, and within it the part that members attain.

    Parameters
    ----------
    result : Bounds, Marginals, Bracket, Estimate or Estimates
        An answer for one variable, for all, or for one number. An estimate has no attained part.

    Returns
    -------
    matplotlib.figure.Figure
        The picture.

    Raises
    ------
    QueryError
        If there are over 120 states, or the result is of another kind.
    MissingExtra
        If Matplotlib is not installed.

    Examples
    --------
    >>> import credal
    >>> net = credal.contaminate(credal.example("asia"), 0.05)
    >>> credal.plot.intervals(credal.query(net, "lung")).axes[0].get_xlabel()
    'probability'
    """
    labels, parts = _bars(result)
    axes, places = _bar_axes(labels, result._title()), np.arange(len(labels))

    def ends(name: str) -> Floats:
        return np.concatenate([getattr(part, name) for part in parts], axis=None)

    lower, upper = ends("lower"), ends("upper")
    is_guaranteed = isinstance(parts[0], Bounds | Bracket)
    label = "guaranteed" if is_guaranteed else "an estimate, with no guarantee"
    axes.barh(places, upper - lower, 0.6, lower, color=LIGHT, edgecolor=DARK, lw=0.8, label=label)
    if is_guaranteed:
        low, high = ends("inner_lower"), ends("inner_upper")
        axes.barh(places, high - low, 0.3, low, color=DARK, label="attained")
    if isinstance(result, Bracket) and not isinstance(result, Probability):
        axes.use_sticky_edges = False
        axes.set_xlabel("value")
    else:
        right = min(1.0, 1.25 * upper.max()) or 1.0
        axes.set(xlim=(-0.01 * right, 1.01 * right), xlabel="probability")
    axes.figure.legend(loc="outside lower center", ncols=2, frameon=False)
    return axes


@picture
def tornado(explanation: Explanation, *, rows: bool = False, top: int = 15) -> "Axes":
    """How far each end of the interval moves in, if one node (or row) is fixed at its centre.

    Parameters
    ----------
    explanation : Explanation
        The answer of `explain`.
    rows : bool, default False
        Whether to show rows in place of nodes.
    top : int, default 15
        How many of the leading parts to show.

    Returns
    -------
    matplotlib.figure.Figure
        The picture.

    Raises
    ------
    MissingExtra
        If Matplotlib is not installed.

    Examples
    --------
    >>> import credal
    >>> net = credal.contaminate(credal.example("asia"), 0.05)
    >>> figure = credal.plot.tornado(credal.explain(net, "lung"))
    >>> [label.get_text() for label in figure.axes[0].get_yticklabels()]
    ['lung', 'smoke']
    """
    shares, whole = (explanation.rows if rows else explanation.nodes)[:top], explanation.interval
    labels = [shortened(share.label, 60) for share in shares]
    axes, places = _bar_axes(labels, explanation._title(), 9), np.arange(len(shares))
    rises = np.array([share.pinched.inner_lower - whole.inner_lower for share in shares]).clip(0)
    falls = np.array([whole.inner_upper - share.pinched.inner_upper for share in shares]).clip(0)
    axes.barh(places, -rises, 0.7, color=WARM, label="the lower bound rises")
    bars = axes.barh(places, falls, 0.7, color=DARK, label="the upper bound falls")
    axes.bar_label(bars, [share.percent for share in shares], padding=4, fontsize=8, color=GREY)
    axes.axvline(0, color="black", lw=0.8)
    axes.use_sticky_edges = False
    axes.margins(x=0.2)
    axes.xaxis.set_major_formatter(lambda value, _: f"{abs(value):.3g}")
    axes.set_xlabel(
        f"change if the {'row' if rows else 'node'} is fixed, and its share of the width"
    )
    axes.figure.legend(loc="outside lower center", ncols=2, frameon=False)
    return axes


@picture
@documents_limits
def against_epsilon(
    net: Network,
    target: Target,
    evidence: Evidence | None = None,
    epsilons: Iterable[float] | None = None,
    *,
    by: str = "contamination",
    nodes: Iterable[str] | None = None,
    keep_zeros: bool = False,
    **limits: Unpack[Limits],
) -> "Axes":
    """Each state's bounds as the contamination, the ratio or the distance grows.

    The queries share `time_limit` evenly. The other limits are for each.

    Parameters
    ----------
    net : Network
        The network.
    target : str or list of str
        A variable, or several for their joint states.
    evidence : mapping, optional
        For each observed variable a state, a list that means one of these, or a `Likelihood`.
    epsilons : iterable of float, optional
        The sizes, by default 11 from 0 to 0.2, or ratios from 1 to 10.
    by : {"contamination", "ratio", "distance"}, default "contamination"
        How the network is widened, as for `robustness`. Ratios get a logarithmic axis.
    nodes, keep_zeros : optional
        As for `contaminate`.
    {limits}

    Returns
    -------
    matplotlib.figure.Figure
        The picture.

    Raises
    ------
    QueryError
        If a name is unknown, an argument is invalid, or there are over 10 states.
    ModelError
        If a ratio is below 1, or another size is not between 0 and 1.
    ImpossibleEvidence
        If no member gives the evidence a positive probability.
    MissingExtra
        If Matplotlib is not installed.

    Examples
    --------
    >>> import credal
    >>> figure = credal.plot.against_epsilon(credal.example("asia"), "lung", epsilons=[0, 0.1])
    >>> figure.axes[0].get_ylabel()
    'guaranteed bounds'
    """
    check_network(net)
    family = Neighbourhoods(net, by, nodes, keep_zeros)
    usual = np.geomspace(1, 10, 11) if by == "ratio" else np.linspace(0, 0.2, 11)
    steps = sorted(usual.tolist() if epsilons is None else epsilons)
    if not steps:
        raise QueryError("there must be one or more epsilons")
    limits["time_limit"] = limits.get("time_limit", DEFAULT_TIME_LIMIT) / len(steps)
    wider = (family.around(net, step) for step in steps)
    first = query(next(wider), target, evidence, **limits)
    labels, results = _labels(first, MOST_BANDS), [first]
    results += [query(wide, target, evidence, **limits) for wide in wider]
    ends = np.array([[getattr(result, name).ravel() for name in COLUMNS] for result in results])
    axes, handles = new_axes(7, 4.5, first._title()), []
    for number, (lower, low, high, upper) in enumerate(ends.T):
        colour = f"C{number}"
        handles.append(axes.fill_between(steps, lower, upper, color=colour, alpha=0.25, lw=0))
        for line, style in zip((lower, upper, low, high), itertools.chain("--", "::"), strict=True):
            axes.plot(steps, line, style, color=colour, marker="." if style == "-" else "", lw=1.2)
    dotted = "" if all(result.gap < 1e-3 for result in results) else " (dotted: attained)"
    axes.set_xscale("log" if by == "ratio" else "linear")
    axes.set_xlabel("contamination ε" if by == "contamination" else by)
    axes.set(ylabel=f"guaranteed bounds{dotted}", ylim=(-0.02, 1.02))
    labels = [f" {label}" for label in labels]  # a legend may hide a label that starts with _
    axes.figure.legend(handles, labels, loc="outside lower center", ncols=2, frameon=False)
    return axes
