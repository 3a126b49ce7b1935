"""From the columns of an array or a frame to the states of variables."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from sklearn.utils import check_array

from credal.arrays import Floats, Ints
from credal.errors import InvalidValue, nearest
from credal.io.datasets.cases import MAX_NUMBERS, MISSING, binned, is_code
from credal.io.datasets.columns import Column
from credal.io.datasets.frames import open_data
from credal.io.datasets.spellings import spelt
from credal.learning.bins import bin_rule, quantile_edges
from credal.model.bins import bin_names, measurement
from credal.model.node import States

DEFAULT_BINS = 5


class Feature(NamedTuple):
    """A variable that is read from a column. It has `edges` if its states are bins."""

    name: str
    states: States
    edges: list[float] | None = None

    def codes(self, column: Any) -> Ints:
        """Each cell's state. A category that is no state is missing."""
        if self.edges is not None:
            return binned(_numbers(self.name, column), self.edges)
        cells, position = _spelt(column), {state: at for at, state in enumerate(self.states)}
        return np.array([position.get(text, MISSING) for text in cells.spellings])[cells.cells]


def columns_of(table: Any) -> list[Any]:
    """The columns. Those of a frame keep their own types."""
    is_frame = hasattr(table, "columns") and hasattr(table, "dtypes")
    if is_frame and min(table.shape):
        if hasattr(table, "get_columns"):
            return list(table.get_columns())
        return [column for _, column in table.items()]
    if np.ma.is_masked(table):
        table = np.array(table.tolist(), object)  # with None for a masked cell
    # NumPy would turn the numbers in a list of mixed rows into text.
    is_mixed = isinstance(table, list | tuple) and np.asarray(table).dtype.kind in "US"
    return list(check_array(table, dtype=object if is_mixed else None, ensure_all_finite=False).T)


def name_of(column: object, names: Sequence[str]) -> str:
    """The name of a column that is given by name or by position."""
    if isinstance(column, int | np.integer) and 0 <= column < len(names):
        return names[int(column)]
    if not isinstance(column, str) or column not in names:
        raise InvalidValue(f"no column is {column!r}; {nearest(column, names)}")
    return column


def find_features(names: Sequence[str], columns: Sequence[Any], bins: Any) -> list[Feature]:
    """The variable of each column."""
    named = {name_of(key, names): bins[key] for key in bins} if isinstance(bins, Mapping) else {}
    count = DEFAULT_BINS if isinstance(bins, Mapping) else bins
    if count is not None and not (isinstance(count, int | np.integer) and count >= 2):
        raise InvalidValue(f"bins must be a count of 2 or more, a dict or None, not {bins!r}")
    features = []
    for name, column in zip(names, columns, strict=True):
        rule = named.get(name, count)
        if rule is not None and (name in named or _is_measured(column, rule)):
            features.append(_cut(name, column, bin_rule(name, rule)))
        else:
            cells = _spelt(column)
            states = dict.fromkeys([*cells.declared, *sorted(cells.spellings)])
            features.append(Feature(name, tuple(filter(None, states)) or ("any",)))
    return features


def _cut(name: str, column: Any, rule: int | list[float]) -> Feature:
    edges = rule if isinstance(rule, list) else quantile_edges(_numbers(name, column), rule)
    return Feature(name, bin_names(edges), edges)


def _is_measured(column: Any, count: int) -> bool:
    """As for `learn`: text among many numbers is a fault to report, and among a few a state."""
    if (array := _as_numeric(column)) is not None:
        return len(np.unique(array[~np.isnan(array)])) > min(count, MAX_NUMBERS)
    cells = _spelt(column)
    if cells.declared or any(map(is_code, cells.spellings)):
        return False
    numbers = {measurement(text) for text in cells.spellings if text}
    return len(numbers - {None}) > (MAX_NUMBERS if None in numbers else min(count, MAX_NUMBERS))


def _as_numeric(column: Any) -> Any:
    """An array of numbers, if the column's type is one of numbers."""
    is_numeric = str(column.dtype).lower().startswith(("int", "uint", "float"))
    return array if is_numeric and (array := np.asarray(column)).dtype.kind in "iuf" else None


def _spelt(column: Any) -> Column:
    if (array := _as_numeric(column)) is None:
        return open_data({"a column": column}, {}).read(0)
    values, cells = np.unique(array, return_inverse=True)
    return Column(cells, [spelt(value, None) for value in values], [])


def _numbers(name: str, column: Any) -> Floats:
    if (array := _as_numeric(column)) is not None:
        return np.ascontiguousarray(array, float)
    cells = _spelt(column)
    numbers = [measurement(text) if text else np.nan for text in cells.spellings]
    if None in numbers:
        raise InvalidValue(
            f"column {name!r} is cut into bins, but has {cells.spellings[numbers.index(None)]!r};"
            " a missing cell must be None, NaN or empty"
        )
    return np.array(numbers, float)[cells.cells]
