"""What a reader has found so far, with the place of each part in the file."""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

import numpy as np

from credal.arrays import Floats, Ints
from credal.errors import FormatError, ModelError, nearest
from credal.model.checks import RowError
from credal.model.network import MAX_ENTRIES, Network
from credal.model.node import Node, States, row_name
from credal.model.rows import Rows

MAX_STATES = 2**16
MAX_PARENTS = 60


class Definition(NamedTuple):
    """A variable's rows as the file gives them: an array with a line for each, or a list."""

    parents: tuple[str, ...]
    rows: Floats | list[object]
    place: int | None
    row_places: Sequence[int] | Ints | None


class Draft:
    """Collects variables and tables, in any order, and makes every fault a `FormatError`.

    A *place* is a line number, unless a subclass says how to turn it into one.
    """

    def __init__(self, file: str) -> None:
        self.file = file
        self.description = ""
        self.states: dict[str, States] = {}
        self.definitions: dict[str, Definition] = {}
        self._places: dict[str, int | None] = {}
        self.entries = 0

    def line(self, place: int) -> int:
        """The line on which a place lies."""
        return place

    def error(self, place: int | None, cause: str) -> FormatError:
        """The error to raise for a fault at a place."""
        return FormatError(self.file, None if place is None else self.line(int(place)), cause)

    def declare(self, name: str, states: Sequence[str], place: int | None) -> None:
        """Add a variable."""
        if name in self.states:
            raise self.error(place, f"variable {name!r} is declared twice")
        if not 0 < len(states) <= MAX_STATES:
            raise self.error(place, f"variable {name!r} must have 1 to {MAX_STATES:,} states")
        self.states[name] = tuple(states)
        self._places[name] = place

    def shape(self, name: str, parents: Sequence[str], place: int | None) -> list[int]:
        """The shape (parents..., states) of a table. Ask once, and before allocating it."""
        for variable in (name, *parents):
            if variable not in self.states:
                hint = nearest(variable, self.states)
                raise self.error(place, f"variable {variable!r} is not declared; {hint}")
        if name in self.definitions:
            raise self.error(place, f"variable {name!r} has two tables")
        if len(parents) > MAX_PARENTS:
            raise self.error(place, f"variable {name!r} has over {MAX_PARENTS} parents, the limit")
        shape = [len(self.states[variable]) for variable in (*parents, name)]
        self.count_entries(math.prod(shape), place)
        return shape

    def count_entries(self, count: int, place: int | None) -> None:
        """Count table entries against the limit."""
        self.entries += count
        if self.entries > MAX_ENTRIES:
            raise self.error(place, f"the tables have over {MAX_ENTRIES:,} entries, the limit")

    def numbers(self, words: Sequence[str], count: int, name: str, place: int | None) -> Floats:
        """Exactly `count` numbers of a variable's table."""
        if len(words) != count:
            raise self.error(place, f"{name!r} needs {count} numbers here, but has {len(words)}")
        try:
            return np.array(list(map(float, words)))
        except ValueError as error:
            word = str(error).partition(": ")[2][:40]
            raise self.error(place, f"{word} in the table of {name!r} is no number") from None

    def define(
        self,
        name: str,
        parents: Sequence[str],
        rows: Floats | list[object],
        place: int | None,
        row_places: Sequence[int] | Ints | None = None,
    ) -> None:
        """Add a variable's rows, in standard order."""
        if isinstance(rows, np.ndarray):
            rows = np.ascontiguousarray(rows).reshape(-1, len(self.states[name]))
        self.definitions[name] = Definition(tuple(parents), rows, place, row_places)

    def row_name(self, name: str, parents: Sequence[str], row: int) -> str:
        """A node and row, as error messages name them."""
        label = row_name(parents, [self.states[parent] for parent in parents], row)
        return f"node {name!r}, row {label if parents else 0}"

    @contextmanager
    def checking(self, name: str) -> Iterator[Definition]:
        """Report what the model finds wrong with a variable at its place in the file."""
        if name not in self.definitions:
            raise self.error(self._places[name], f"variable {name!r} has no table")
        definition = self.definitions[name]
        try:
            yield definition
        except RowError as error:
            places = definition.row_places
            place = definition.place if places is None else places[error.row]
            cause = f"{self.row_name(name, definition.parents, error.row)}: {error}"
            raise self.error(place, cause) from None
        except ModelError as error:
            raise self.error(self._places[name], str(error)) from None

    def node(self, name: str) -> Node:
        """One checked variable."""
        with self.checking(name) as (parents, rows, _, _):
            if isinstance(rows, np.ndarray):
                return Node(name, self.states[name], Rows.of_points(rows), parents)
            return Node(
                name, self.states[name], Rows.of_sets(rows, len(self.states[name])), parents
            )

    def network(self, nodes: list[Node] | None = None) -> Network:
        """The checked network, of the file's own nodes unless others are given."""
        if not self.states:
            raise self.error(None, "it declares no variables")
        try:
            return Network(nodes or [self.node(name) for name in self.states], self.description)
        except ModelError as error:
            raise self.error(None, str(error)) from None


class TextDraft(Draft):
    """A draft whose places are offsets into a text."""

    def __init__(self, file: str, text: str) -> None:
        super().__init__(file)
        self.text = text

    def line(self, place: int) -> int:
        """The line on which an offset lies."""
        return self.text.count("\n", 0, place) + 1
