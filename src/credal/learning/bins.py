"""Cutting columns of numbers into bins."""

from collections.abc import Iterable, Mapping
from decimal import ROUND_FLOOR, Context
from numbers import Integral, Real

import numpy as np

from credal.arrays import Floats, Ints
from credal.errors import QueryError
from credal.io.datasets.cases import MAX_NUMBERS, binned, is_code, numbers_in
from credal.io.datasets.columns import Column, Columns
from credal.io.datasets.spellings import Markers, is_nan
from credal.model.bins import are_edges, bin_names, measurement
from credal.model.node import States

Bins = int | Mapping[str, int | Iterable[float]] | None
_Rule = int | list[float]  # a count, or edges


class Binning:
    """What `bins=` asks of some columns."""

    def __init__(self, bins: Bins, columns: Columns, markers: Markers) -> None:
        self._columns, self._markers = columns, markers
        self._count: int | None = None
        self._rules: dict[int, _Rule] = {}
        if isinstance(bins, Mapping):
            rules = {str(name): _rule(name, rule) for name, rule in bins.items()}
            positions = columns.find(rules)
            for name, rule in rules.items():
                if name not in positions:
                    raise columns.lacks(name)
                self._rules[positions[name]] = rule
        elif _is_count(bins):
            self._count = bins
        elif bins is not None:
            raise QueryError(
                f"bins must be a count of 2 or more, or a dict of counts or edges, not {bins!r}"
            )

    def cut(self, position: int, column: Column, name: str) -> tuple[States, Ints] | None:
        """A column's bins and each cell's, unless it is to stay as it is."""
        rule = self._rules.get(position)
        if self._count and self._is_numeric(column, self._count):
            rule = self._count
        if rule is None:
            return None
        numbers = numbers_in(self._columns, column, name, self._markers)
        if isinstance(rule, list):
            return bin_names(rule), binned(numbers, rule)
        if np.isnan(numbers).all():
            return None
        edges = quantile_edges(numbers, rule)
        return bin_names(edges), binned(numbers, edges)

    def _is_numeric(self, column: Column, count: int) -> bool:
        """Text among many numbers is a fault to report, and among a few it is a state."""
        texts = [column.spellings[number] for number in column.census()]
        if column.declared or any(map(is_code, texts)):
            return False
        numbers = set[float | None]()
        for text in texts:
            if text not in self._markers and not is_nan(text):
                numbers.add(measurement(text))
                if len(numbers - {None}) > MAX_NUMBERS:
                    return True
        return None not in numbers and len(numbers) > count


def quantile_edges(numbers: Floats, count: int) -> list[float]:
    """The edges of at most `count` bins, none empty, with about equally many of the numbers."""
    finite = numbers[np.isfinite(numbers)]
    distinct = np.unique(finite)
    firsts = np.arange(1, len(distinct))  # of each bin but the lowest, among the distinct numbers
    if len(distinct) > count:
        quantiles = np.quantile(finite, np.arange(1, count) / count, method="higher")
        # Where the least number fills a bin, as zero often does, the next bin starts above it.
        firsts = np.unique(np.searchsorted(distinct, quantiles).clip(1))
    return [_roundest(float(distinct[at - 1]), float(distinct[at])) for at in firsts]


def _roundest(low: float, high: float) -> float:
    """A number with few digits that is above `low`, and not above `high`."""
    floors = (Context(digits, ROUND_FLOOR).create_decimal(repr(high)) for digits in range(1, 18))
    return next(edge for edge in map(float, floors) if edge > low)


def _is_count(value: object) -> bool:
    return isinstance(value, Integral) and int(value) >= 2


def _rule(name: object, given: int | Iterable[float]) -> _Rule:
    if isinstance(given, np.ndarray):
        given = given.tolist()
    if isinstance(given, Iterable) and not isinstance(given, bytes):
        listed = list(given)
        if listed and all(isinstance(edge, Real) for edge in listed):
            # The outer bins are unbounded, whether or not the edges say so.
            edges = [float(edge) for edge in listed]
            edges = edges[edges[0] == -np.inf : len(edges) - (edges[-1] == np.inf)]
            if are_edges(edges):
                return edges
    elif not isinstance(given, Iterable) and _is_count(given):
        return given
    raise QueryError(
        f"the bins of {name!r} must be a count of 2 or more, or rising edges, not {given!r}"
    )
