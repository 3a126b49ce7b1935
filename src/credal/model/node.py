"""A variable with its parents and its rows."""

import copy
import itertools
import math
from collections import Counter
from collections.abc import Hashable, Iterable, Mapping, Sequence
from functools import cache
from typing import Any, Self, cast

import numpy as np

from credal.arrays import Floats
from credal.errors import ModelError, UnknownName, nearest
from credal.model.checks import RowError
from credal.model.rows import Rows
from credal.model.sets import CredalSet
from credal.model.ties import Extensive

States = tuple[str, ...]

MAX_ENTRIES = 2**25  # in all the tables that one file or one data set may call for


def row_name(parents: Sequence[str], parent_states: Sequence[States], row: int) -> str:
    """A row's parent configuration, as `(A=a, B=b)`."""
    pairs = []
    for parent, states in zip(reversed(parents), reversed(parent_states), strict=True):
        row, state = divmod(row, len(states))
        pairs.append(f"{parent}={states[state]}")
    return f"({', '.join(reversed(pairs))})"


def state_index(variable: str, states: States, state: object) -> int:
    """The position of the state of this name. A number is a name too, and never a position."""
    name = str(state)
    if name in states:
        return states.index(name)
    if isinstance(state, bool | np.bool_):
        matches = [index for index, own in enumerate(states) if own.lower() == name.lower()]
        if len(matches) == 1:
            return matches[0]
    raise UnknownName(f"{variable!r} has no state {state!r}; {nearest(state, states)}")


@cache
def _slots(kind: type) -> list[str]:
    return [name for own in kind.__mro__ for name in vars(own).get("__slots__", ())]


class Node:
    """A variable, with one credal set for each configuration of its parents.

    Parameters
    ----------
    name : str
        The variable's name.
    states : iterable of str
        The names of its states, in order.
    rows : dict, list, array_like or Extensive
        A `CredalSet` or a plain distribution for each configuration: in a dict by the parents'
        states (a tuple for several), a list with the last parent fastest, or an array of shape
        (parents..., states). A root may give its one row bare. A distribution whose sum is
        within 0.01 of one is rescaled.
    parents : iterable of str, optional
        The names of its parents.

    Raises
    ------
    ModelError
        If a name is repeated, or a row is missing or ill formed.

    Examples
    --------
    >>> import credal
    >>> rows = {"yes": credal.Vertices([[0.8, 0.2], [0.9, 0.1]]), "no": [0.05, 0.95]}
    >>> grass = credal.Node("Grass", ["wet", "dry"], rows, parents=["Rain"])
    >>> grass.rows[0].upper.tolist()
    [0.9, 0.2]
    """

    __slots__ = ("_name", "_parent_sizes", "_parent_states", "_parents", "_rows", "_states")

    def __init__(
        self, name: str, states: Iterable[object], rows: object, parents: Iterable[str] = ()
    ) -> None:
        self._declare(name, states, parents)
        if isinstance(rows, Mapping):
            rows = self._in_key_order(rows)
        try:
            self._rows = self._packed(rows)
        except RowError as error:
            raise self._error(str(error), error.row) from None

    def _declare(self, name: str, states: Iterable[object], parents: Iterable[str]) -> None:
        self._name = str(name)
        self._states = self._distinct(states, "states")
        self._parents = self._distinct(parents, "parents")
        if not self._name:
            raise ModelError("a node's name must not be empty")
        if not self._states:
            raise self._error("it has no states")
        self._parent_states: tuple[States, ...] | None = None
        self._parent_sizes: tuple[int, ...] | None = None

    @property
    def name(self) -> str:
        """The variable's name."""
        return self._name

    @property
    def states(self) -> States:
        """The names of its states."""
        return self._states

    @property
    def parents(self) -> tuple[str, ...]:
        """The names of its parents."""
        return self._parents

    @property
    def rows(self) -> Rows:
        """Its credal sets, last parent fastest."""
        return self._rows

    @property
    def parameters(self) -> Rows:
        """The rows that are free: a table's own, a noisy node's links and leak, none of a gate."""
        return self._rows

    @property
    def is_precise(self) -> bool:
        """Whether every row is a single distribution."""
        return self._rows.is_precise

    @property
    def parent_states(self) -> tuple[States, ...]:
        """Each parent's states, in the order that the rows follow."""
        if self._parent_states is None and self._parents:
            raise self._error("its parents' states are known only once it is in a Network")
        return self._parent_states or ()

    @property
    def table(self) -> Floats:
        """A precise node's probabilities, of shape (parents..., states)."""
        if not self.is_precise:
            raise self._error("it is imprecise, so it has `rows` but no `table`")
        sizes = self._parent_sizes or [len(states) for states in self.parent_states]
        return self.rows.lower.reshape(*sizes, len(self._states))

    def with_rows(self, rows: Rows) -> "Node":
        """The same variable with other rows of the same shape.

        Parameters
        ----------
        rows : Rows
            The `rows` of another node.

        Returns
        -------
        Node
            A node with these rows. It is a plain table, if they are not a gate's own.

        Raises
        ------
        ModelError
            If the shape differs.

        Examples
        --------
        >>> import credal
        >>> net = credal.example("asia")
        >>> net["lung"].with_rows(net["bronc"].rows).table.tolist()
        [[0.6, 0.4], [0.3, 0.7]]
        """
        return self._with_rows(rows)

    def with_parameters(self, rows: Rows) -> "Node":
        """The same kind of node, with other `parameters` of the same shape.

        Parameters
        ----------
        rows : Rows
            The `parameters` of another node.

        Returns
        -------
        Node
            A new node.

        Raises
        ------
        ModelError
            If the shape differs.

        Examples
        --------
        >>> import credal
        >>> weak, strong = (credal.NoisyOr("Fever", {"Flu": link}) for link in (0.1, 0.9))
        >>> weak.with_parameters(strong.parameters).links
        {'Flu': 0.9}
        """
        if rows.lower.shape != self._rows.lower.shape:
            raise self._error(f"its rows must have the shape {self._rows.lower.shape}")
        node = copy.copy(self)
        node._rows = rows
        return node

    def _with_rows(self, rows: Rows) -> "Node":
        return self.with_parameters(rows)

    def bound_to(self, parent_states: tuple[States, ...]) -> "Node":
        """This node, with its rows checked against its parents' states and put in their order.

        Parameters
        ----------
        parent_states : tuple of tuple of str
            Each parent's states.

        Returns
        -------
        Node
            The node as a `Network` holds it.

        Raises
        ------
        ModelError
            If the rows do not fit those states.

        Examples
        --------
        >>> import credal
        >>> node = credal.Node("B", ["u", "v"], {"y": [0, 1], "x": [1, 0]}, ["A"])
        >>> node.bound_to((("x", "y"),)).table.tolist()
        [[1.0, 0.0], [0.0, 1.0]]
        """
        return self if parent_states == self._parent_states else self._bound_to(parent_states)

    def _bound_to(self, parent_states: tuple[States, ...]) -> "Node":
        node = copy.copy(self)
        node._parent_states = parent_states
        node._parent_sizes = sizes = tuple(map(len, parent_states))
        count, needed = len(self._rows), math.prod(sizes)
        if self._parent_states is not None:
            node._rows = self._rows.take(self._order_for(parent_states))
        elif count < needed:
            raise node._error(f"the row is missing ({count} given, {needed} needed)", count)
        elif count > needed:
            raise self._error(f"it has {count} rows, but its parents call for {needed}")
        elif self._parent_sizes not in (None, sizes):
            raise self._error(f"its table fits parents of sizes {self._parent_sizes}, not {sizes}")
        return node

    def _order_for(self, parent_states: tuple[States, ...]) -> list[int]:
        order = np.zeros(1, int)
        for axis, (own, wanted) in enumerate(zip(self.parent_states, parent_states, strict=True)):
            position = {state: index for index, state in enumerate(own)}
            parent, valid = self._parents[axis], set(wanted)
            for state in own:
                if state not in valid:
                    hint = nearest(state, wanted)
                    raise self._error(f"a row names {state!r}, no state of {parent!r}; {hint}")
            for state in wanted:
                if state not in position:
                    raise self._error(f"the row for {parent}={state} is missing")
            order = np.add.outer(order * len(own), [position[s] for s in wanted]).ravel()
        return list(order.tolist())

    def _label(self, row: int) -> str:
        """The name of one of its parameters."""
        return row_name(self._parents, self.parent_states, row)

    def _error(self, cause: str, row: int | None = None) -> ModelError:
        if row is None:
            return ModelError(f"node {self._name!r}: {cause}")
        known = self._parent_states
        label = row_name(self._parents, known, row) if known else row
        return ModelError(f"node {self._name!r}, row {label}: {cause}")

    def _distinct(self, given: Iterable[object], what: str) -> tuple[str, ...]:
        if isinstance(given, str | set | frozenset) or not isinstance(given, Iterable):
            raise self._error(f"its {what} must be a list, not {given!r}")
        names = tuple(map(str, given))
        if len(set(names)) < len(names):
            raise self._error(f"{Counter(names).most_common(1)[0][0]!r} is twice among its {what}")
        return names

    def _in_key_order(self, rows: Mapping[Any, object]) -> list[object]:
        keyed: dict[States, object] = {}
        for given, row in rows.items():
            key = tuple(map(str, given if isinstance(given, tuple) else (given,)))
            if len(key) != len(self._parents):
                raise self._error(f"the key {given!r} must name one state for each parent")
            if key in keyed:
                raise self._error(f"the row {given!r} is given twice")
            keyed[key] = row
        if not keyed:
            raise self._error("it has no rows")
        self._parent_states = tuple(tuple(dict.fromkeys(axis)) for axis in zip(*keyed, strict=True))
        self._parent_sizes = tuple(map(len, self._parent_states))
        ordered: list[object] = []
        for key in itertools.product(*self._parent_states):
            if key not in keyed:
                raise self._error("the row is missing", len(ordered))
            ordered.append(keyed[key])
        return ordered

    def _packed(self, rows: object) -> Rows:
        states = len(self._states)
        if isinstance(rows, Rows) and rows.lower.shape[1] == states:
            return rows
        if isinstance(rows, Extensive):
            return Rows.of_tables(list(map(self._packed, rows.tables)), rows.shared)
        if isinstance(rows, CredalSet):
            rows = [rows]
        if isinstance(rows, str) or not isinstance(rows, Iterable):
            raise self._error(f"its rows must be a dict, a list or an array, not {rows!r}")
        listed = rows if isinstance(rows, np.ndarray) else list(rows)
        try:
            table = np.array(listed, dtype=float, order="C")
        except (TypeError, ValueError, OverflowError):
            return Rows.of_sets(list(listed), states)
        if table.size == 0 or table.ndim == 0:
            raise self._error("it has no rows")
        if table.shape[-1] != states:
            raise RowError(f"there are {table.shape[-1]} probabilities for {states} states")
        if table.ndim == len(self._parents) + 1:
            if self._parent_sizes not in (None, table.shape[:-1]):
                raise self._error("its tables differ in shape")
            self._parent_sizes = table.shape[:-1]
        elif table.ndim > 2:
            raise self._error(f"a table of shape {table.shape} does not fit its parents")
        return Rows.of_points(table.reshape(-1, states))

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Node):
            return NotImplemented
        if (self._name, self._states, self._parents) != (other.name, other.states, other.parents):
            return False
        known = self._parent_states and other._parent_states
        if known and self._parent_states != other._parent_states:
            return False
        return other._has_rows_of(self) if type(self) is Node else self._has_rows_of(other)

    def _has_rows_of(self, other: "Node") -> bool:
        return self._rows == other._rows

    def __copy__(self) -> Self:
        """Several times as fast as the default, and a network copies each node that it is given."""
        node = object.__new__(type(self))
        for name in _slots(cast("Hashable", type(self))):
            setattr(node, name, getattr(self, name))
        return node

    def __hash__(self) -> int:
        return hash((self._name, self._states, self._parents))

    def __repr__(self) -> str:
        return f"Node({self._name!r}, {list(self._states)}, ..., parents={list(self._parents)})"
