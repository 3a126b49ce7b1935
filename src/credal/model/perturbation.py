"""Widening each entry of a network by a factor, or by a distance."""

import math
from collections.abc import Iterable
from numbers import Real

from credal.errors import ModelError
from credal.model.network import Network
from credal.model.rows import Rows
from credal.model.widening import widened


def perturb(
    net: Network,
    *,
    ratio: float | None = None,
    distance: float | None = None,
    nodes: Iterable[str] | None = None,
) -> Network:
    """The network in which each entry p may lie in [p / ratio, p * ratio], or near p.

    A row that is imprecise already has its bounds widened. A `Gate` stays as it is. Of a noisy
    node, the links and the leak are widened.

    Parameters
    ----------
    net : Network
        The network to widen.
    ratio : float, optional
        A factor of at least 1. Rare events stay rare, and zeros stay zero.
    distance : float, optional
        In its place, how far each entry may move, from 0 to 1.
    nodes : str or iterable of str, optional
        The variables to widen, by default all.

    Returns
    -------
    Network
        The widened network, whose rows are intervals.

    Raises
    ------
    ModelError
        If not just one of `ratio` and `distance` is given, or it is out of range.
    QueryError
        If `nodes` names an unknown variable.

    Examples
    --------
    >>> import credal
    >>> row = credal.perturb(credal.example("asia"), ratio=2)["asia"].rows[0]
    >>> row.lower.tolist(), row.upper.tolist()
    ([0.005, 0.98], [0.02, 0.995])
    """
    if (ratio is None) == (distance is None):
        raise ModelError("give either a ratio or a distance")
    factor, shift = 1.0 if ratio is None else ratio, 0.0 if distance is None else distance
    if not isinstance(factor, Real) or not 1 <= factor < math.inf:
        raise ModelError(f"the ratio must be a finite number of at least 1, not {ratio!r}")
    if not isinstance(shift, Real) or not 0 <= shift <= 1:
        raise ModelError(f"the distance must lie between 0 and 1, not {distance!r}")

    def widen(rows: Rows) -> Rows:
        lower, upper = rows.ends
        return Rows.of_intervals((lower / factor - shift).clip(0), upper * factor + shift)

    return widened(net, nodes, None if (factor, shift) == (1, 0) else widen)
