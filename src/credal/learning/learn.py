"""A network from data and a structure."""

from typing import Unpack

from credal.errors import QueryError
from credal.io.datasets.frames import Data
from credal.learning.dataset import Reading, Structure, prepare
from credal.learning.estimators import Estimator, ImpreciseDirichlet
from credal.model.network import Network

DEFAULT_ESTIMATOR = ImpreciseDirichlet(s=2)


def learn(
    data: Data,
    structure: Structure,
    estimator: Estimator = DEFAULT_ESTIMATOR,
    **reading: Unpack[Reading],
) -> Network:
    """Learn the rows of a network from data.

    Parameters
    ----------
    data : str, path-like, data frame or dict
        A CSV file, a pandas, Polars or Dask frame, or a dict of columns.
    structure : list of (str, str), or Network
        (parent, child) arcs, with which every column becomes a variable; or a network whose
        arcs and states are kept. So are its gates, and of a noisy node the links and the leak
        are learned. Rows that share a name pool their counts, and stay shared.
    estimator : ImpreciseDirichlet, Dirichlet or MaximumLikelihood, optional
        By default `ImpreciseDirichlet(s=2)`.
    bins : int or mapping, optional
        With arcs, cuts numeric columns at their quantiles: a count of bins for each column with
        more different numbers than that, or a dict by column of counts or of inner edges. The
        states are intervals such as `[1.5, 2.25)`, and take numbers as evidence.
    fixed : str or collection of str, optional
        Nodes of that network that keep their rows. So does every row that they share.
    hidden : str, collection of str, or mapping, optional
        Variables that are never observed; with arcs, a dict of their states.
    missing : str, number or collection of them, optional
        What means a missing cell, besides the empty one.
    encoding : str, optional
        That of a file in neither Unicode nor the Western code page, or of a frame's bytes.
    case : {"merge", "keep"}, optional
        With arcs, what to do with spellings that differ only in letter case, or as 1.1 and
        1.10 do. By default they are an error.
    progress : bool, default True
        Whether a terminal shows a bar.

    Returns
    -------
    Network
        A credal network, or a precise one from a precise estimator.

    Raises
    ------
    FormatError
        If the data cannot be read, does not fit the structure, or contradicts a gate.
    ModelError
        If the arcs form a cycle, or the tables would be too large.
    QueryError
        If a name is unknown, or an argument is invalid.

    Warns
    -----
    LearningWarning
        If a precise estimator leaves a row undetermined, EM has not settled, or missing cells
        that are taken as unknown make the intervals much wider.

    Examples
    --------
    >>> import credal
    >>> data = {"Soil": ["clay", "clay", "sand", "clay"], "Crop": ["good", "poor", "poor", None]}
    >>> credal.query(credal.learn(data, [("Soil", "Crop")]), "Crop", {"Soil": "clay"})
    P(Crop | Soil=clay)
    state  lower  upper
    good   0.2    0.8
    poor   0.2    0.8
    Exact.
    """
    if not isinstance(estimator, Estimator):
        raise QueryError(f"estimator must be an object such as Dirichlet(1), not {estimator!r}")
    prepared = prepare(data, structure, **reading)
    rows = estimator.rows(prepared)
    return Network(prepared.pools.nodes(rows), estimator._describe(prepared, rows))
