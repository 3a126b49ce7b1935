"""Expectation maximisation, for the precise estimators."""

import warnings

import numpy as np

from credal.arrays import Floats
from credal.errors import LearningWarning
from credal.learning.chains import in_chains
from credal.learning.counts import complete_counts
from credal.learning.dataset import Dataset
from credal.learning.expectation import Expectation
from credal.model.canonical import Canonical
from credal.progress import progress_bar
from credal.solver.problem.packing import pack

NOISE = 0.2  # in the start of a hidden variable's families, so that its states can differ


def normalised(counts: Floats) -> Floats:
    """Each line as a distribution. One of zeros becomes uniform."""
    totals = counts.sum(1, keepdims=True)
    uniform = np.full(counts.shape, 1 / counts.shape[1])
    np.divide(counts, totals, out=uniform, where=totals > 0)
    return uniform


def expected_counts(
    data: Dataset, priors: dict[int, Floats], tolerance: float, iterations: int, seed: int
) -> dict[int, Floats]:
    """The counts of the variables that have `priors`, with missing cells filled in by EM.

    Each shared row has the counts of all of its name.
    """
    tables = [v for v in priors if not isinstance(data.net.nodes[v], Canonical)]
    seen = {variable: complete_counts(data, variable) for variable in tables}
    if all(v in seen and seen[v].sum() == data.columns.length for v in priors):
        return data.pools.summed(seen)
    chained, places = in_chains(data)
    complete = np.concatenate(
        [seen[v] if v in seen else complete_counts(chained, v) for v in range(len(chained.net))],
        axis=None,
    )
    step = Expectation(chained, complete, first_step=len(data.net))
    parameters, rng = pack(chained.net).centre_entries, np.random.default_rng(seed)

    def pooled(counts: Floats) -> dict[int, Floats]:
        return data.pools.summed({variable: counts[own] for variable, own in places.items()})

    def assign(rows: dict[int, Floats]) -> None:
        for variable, own in rows.items():
            if held := data.pools.held.get(variable):
                own[held] = parameters[places[variable][held]]
            parameters[places[variable]] = own

    start = {v: normalised(own + priors[v] + 1) for v, own in pooled(complete).items()}
    unseen = [v for v in places if data.hidden.intersection(data.family(v))]
    for variable in unseen:
        given = parameters[places[variable]]
        noise = rng.dirichlet(np.ones(given.shape[1]), len(given))
        start[variable] = given + NOISE * (noise - given)
    assign(data.pools.agreed(start, set(unseen)))
    counts = step.counts(parameters)
    with progress_bar(data.progress, desc="EM", unit=" steps") as bar:
        for _ in range(iterations):
            assign({v: normalised(own + priors[v]) for v, own in pooled(counts).items()})
            before, counts = counts, step.counts(parameters).clip(0)
            bar.update()
            if (change := np.abs(counts - before).max() / data.columns.length) <= tolerance:
                break
        else:
            message = f"EM still moved by {change:.1g} in the last of its {iterations} iterations"
            warnings.warn(message, LearningWarning, stacklevel=5)
    return pooled(counts)
