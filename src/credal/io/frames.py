"""Data from a file, a pandas or Polars frame, or a dict of columns. Neither library is imported."""

import itertools
import os
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sized
from pathlib import Path
from typing import Any

import numpy as np

from credal.errors import FormatError, QueryError
from credal.io.columns import Column, Columns
from credal.io.spreadsheets import read_columns

Data = Any
SOURCE = "the data"


def open_data(
    data: Data, expected: Collection[str], encoding: str | None = None, progress: bool = True
) -> Columns:
    """The columns of a data set, in which the `expected` names help to find a file's header."""
    if isinstance(data, str | os.PathLike):
        return read_columns(Path(data), expected, encoding, progress)
    if hasattr(data, "items"):
        pairs = list(data.items())
    elif hasattr(data, "get_columns"):
        pairs = [(column.name, column) for column in data.get_columns()]
    else:
        kind = type(data).__name__
        raise QueryError(f"data must be a CSV path, a data frame or a dict of columns, not {kind}")
    for name, column in pairs:
        if isinstance(column, str | bytes | Mapping | set) or not isinstance(column, Sized):
            raise FormatError(SOURCE, None, f"column {name!r} must be a list of cells")
        if len(column) != len(pairs[0][1]):
            lengths = f"{len(column)} cells, but {pairs[0][0]!r} has {len(pairs[0][1])}"
            raise FormatError(SOURCE, None, f"column {name!r} has {lengths}")
    names = [str(name).strip() for name, _ in pairs]
    length = len(pairs[0][1]) if pairs else 0
    return Columns(SOURCE, names, read=lambda at: _coded(pairs[at][1]), length=length)


def _coded(column: Any) -> Column:
    cells = column.tolist() if hasattr(column, "tolist") else list(column)
    kinds = set(map(type, cells))
    numbers = defaultdict[str, int](itertools.count().__next__)
    texts = cells if kinds == {str} else map(_text, cells)
    codes = np.fromiter(map(numbers.__getitem__, texts), np.intc, len(cells))
    is_numeric = str not in kinds and any(issubclass(kind, float | np.floating) for kind in kinds)
    declared = [_text(category).strip() for category in _categories(column)]
    return Column(codes, [text.strip() for text in numbers], declared, is_numeric)


def _categories(column: Any) -> Iterable[object]:
    dtype = getattr(column, "dtype", None)
    if type(dtype).__name__ in ("CategoricalDtype", "Enum"):
        return list(dtype.categories)  # type: ignore[union-attr]
    return ()


def _text(cell: object) -> str:
    """A cell as a state's name. One that holds no value is empty."""
    if cell is None or type(cell).__name__ in ("NAType", "NaTType"):
        return ""
    if isinstance(cell, float | np.floating):
        if cell != cell:
            return ""
        if float(cell).is_integer():  # pandas makes floats of whole numbers that have a gap
            return str(int(cell))
    return str(cell)
