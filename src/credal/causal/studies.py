"""Observations and experiments, as coded and weighted cases."""

import math
import re
from collections.abc import Sequence
from decimal import Decimal
from typing import NamedTuple

import numpy as np

from credal.arrays import Floats, Ints
from credal.errors import ModelError, nearest
from credal.io.datasets.cases import MISSING, codes_for, states_in
from credal.io.datasets.columns import Columns
from credal.io.datasets.frames import SOURCE, Data, open_data
from credal.io.datasets.spellings import Markers, number_in
from credal.model.intervention import Do, Setting, constant, parse_do
from credal.model.network import Network
from credal.model.node import MAX_ENTRIES

MOST_DECIMALS = 8  # weights with no more are scaled to whole numbers, whose sums are exact
_MAYBE_THOUSANDS = re.compile(r"[1-9]\d{0,2},\d{3}")


class Study(NamedTuple):
    """Cases that were seen under one setting. `codes` has the variables shown and not set."""

    title: str
    setting: Setting
    codes: dict[int, Ints]
    weights: Floats

    def counts(self, variables: Network, axes: Sequence[int]) -> Floats:
        """The weight of each configuration of some variables that are shown or set."""
        shape = [len(variables.nodes[axis].states) for axis in axes]
        if math.prod(shape) > MAX_ENTRIES or len(shape) > 32:
            raise ModelError(
                f"the table of {variables.nodes[axes[-1]].name!r} would have over"
                f" {MAX_ENTRIES:,} entries, or over 32 variables"
            )
        cells = np.zeros(len(self.weights), int)
        for axis, size in zip(axes, shape, strict=True):
            cells = cells * size + (self.codes[axis] if axis in self.codes else self.setting[axis])
        return np.asarray(np.bincount(cells, self.weights, math.prod(shape)), float).reshape(shape)


def read_observations(data: Data, named: list[str], weights: str | None) -> tuple[Network, Study]:
    """The variables, as a network without arcs that has only their states, and the cases."""
    columns = open_data(data, dict.fromkeys(named, ()))
    positions, (skipped, weighed) = columns.find(named), _weights(columns, weights)
    for name in named:
        if name not in positions:
            raise columns.lacks(name)
        if positions[name] == skipped:
            raise columns.error(None, f"column {name!r} cannot be both a variable and the weights")
    as_named, nodes, codes = {at: name for name, at in positions.items()}, [], list[Ints]()
    for at in _variable_columns(columns, skipped):
        name = as_named.get(at, columns.names[at])
        states, own = states_in(columns, columns.read(at), name, Markers(()), None)
        codes.append(_complete(columns, name, own))
        nodes.append(constant(name, states, 0))
    return Network(nodes), Study("the observations", {}, dict(enumerate(codes)), weighed)


def read_experiment(
    title: str, do: Do, data: Data, variables: Network, weights: str | None
) -> Study:
    """Cases that may show only some of the variables."""
    setting, expected = parse_do(variables, do), {node.name: node.states for node in variables}
    columns = open_data(data, expected)
    if columns.source == SOURCE:
        columns.source = title
    names = {at: name for name, at in columns.find(expected).items()}
    (skipped, weighed), codes = _weights(columns, weights), {}
    for at in _variable_columns(columns, skipped):
        if (name := names.get(at)) is None:
            header = columns.names[at]
            raise columns.error(None, f"no variable is {header!r}; {nearest(header, expected)}")
        own = codes_for(columns, columns.read(at), name, expected[name], Markers(()))
        own, variable = _complete(columns, name, own), variables.index(name)
        if variable not in setting:
            codes[variable] = own
        elif (differs := (own != setting[variable]) & (weighed > 0)).any():
            state = expected[name][setting[variable]]
            cause = f"the experiment sets {name!r} to {state!r}, but this case has another state"
            raise columns.error(int(differs.argmax()), cause)
    if not codes:
        raise columns.error(None, "the experiment shows no variable that it does not set")
    return Study(title, setting, codes, weighed)


def _variable_columns(columns: Columns, skipped: int | None) -> list[int]:
    for at, name in enumerate(columns.names):
        column = None if name else columns.read(at)
        if column and any(column.spellings[number] for number in column.census()):
            raise columns.error(None, f"column {at + 1} has no name; name it or remove it")
    return [at for at, name in enumerate(columns.names) if name and at != skipped]


def _complete(columns: Columns, name: str, codes: Ints) -> Ints:
    if (is_missing := codes == MISSING).any():
        raise columns.error(
            int(is_missing.argmax()),
            f"the cell for {name!r} is empty, and a causal model needs complete cases",
        )
    return codes


def _weights(columns: Columns, name: str | None) -> tuple[int | None, Floats]:
    """The position of their column, and each case's weight."""
    if not columns.length:
        raise columns.error(None, "there are no cases")
    if name is None:
        return None, np.ones(columns.length)
    if (position := columns.find([name]).get(name)) is None:
        raise columns.lacks(name)
    column, numbers = columns.read(position), dict[int, Decimal]()
    for spelling in column.census():
        number = number_in(text := column.spellings[spelling])
        if number is None or not 0 <= number < 1e290 or _MAYBE_THOUSANDS.fullmatch(text):
            cause = f"a weight must be a plain number of at least 0, not {text!r}"
            raise columns.error(int((column.cells == spelling).argmax()), cause)
        numbers[spelling] = number
    decimals = max(-int(number.as_tuple().exponent) for number in numbers.values())
    scale = 10**decimals if 0 < decimals <= MOST_DECIMALS else 1
    table = np.zeros(len(column.spellings))
    table[list(numbers)] = [float(number * scale) for number in numbers.values()]
    if not table.any():
        raise columns.error(None, f"every weight in column {name!r} is zero")
    return position, table[column.cells]
