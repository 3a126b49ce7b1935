"""Probability trees over named variables."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from credal._budget import Budget, OutOfMemory
from credal._readoff import posterior_bounds
from credal._shaping import Shaper
from credal._trees import Forest, Tree, combine
from credal.arrays import Floats
from credal.display import printable
from credal.errors import ImpossibleEvidence, ModelError, QueryError, UnknownName, nearest
from credal.model.canonical import Canonical
from credal.model.checks import numbers
from credal.model.node import Node, States, row_name, state_index

KINDS = ("binary", "standard")
MEMORY_LIMIT = 2**31
PRINTED_LINES = 200


class TreeNode(NamedTuple):
    """One node of a tree, as `ProbabilityTree.nodes` lists them."""

    depth: int
    arc: tuple[str, States] | None  # the variable and states that lead here; None at the root
    label: str | float  # the variable of a split, or the value of a leaf


def rows_tree(
    forest: Forest, axes: Sequence[int], vertices: Sequence[Floats], transparent: Iterator[int]
) -> Tree:
    """The tree of a node's rows. Each row with several vertices takes a transparent variable."""
    choices = [next(transparent) if len(points) > 1 else -1 for points in vertices]
    return forest.from_rows(
        np.concatenate([points.T.ravel() for points in vertices]),
        np.array(axes, np.int32),
        np.array(choices, np.int32),
        vertices[0].shape[1],
    )


def check_threshold(threshold: float) -> None:
    """Refuse what cannot be a pruning threshold."""
    if not isinstance(threshold, Real) or not float(threshold) >= 0:
        raise QueryError(f"the threshold must be a number of at least 0, not {threshold!r}")


class ProbabilityTree:
    """An immutable function from the states of some variables to non-negative numbers.

    A standard tree has a branch for each state of a variable. A binary tree splits the states
    that are still available in two. Make one with `from_array` or `from_node`; `a * b` combines
    two of one kind. An operation that needs over 2 GiB raises `LimitExceeded`.

    Attributes
    ----------
    kind : str
        "binary" or "standard".
    variables : dict
        Each variable's states.
    size, leaves : int
        The number of nodes, leaves included, and that of leaves.

    Examples
    --------
    >>> import credal
    >>> table = [[0.2, 0.2, 0.2], [0.45, 0.45, 0.2]]
    >>> states = {"A": ["a1", "a2"], "B": ["b1", "b2", "b3"]}
    >>> print(credal.ProbabilityTree.from_array(table, states).reorder())
    A = a1: 0.2
    A = a2
      B = b3: 0.2
      B = b1 | b2: 0.45
    """

    __slots__ = ("_kind", "_tree", "_variables")

    def __init__(self, tree: Tree, variables: dict[str, States], kind: str) -> None:
        self._tree, self._variables, self._kind = tree, variables, kind

    @classmethod
    def from_array(
        cls,
        array: ArrayLike,
        variables: Sequence[str] | Mapping[str, Iterable[object]],
        kind: str = "binary",
    ) -> "ProbabilityTree":
        """A table's tree, split in the order of its axes.

        Parameters
        ----------
        array : array_like
            Non-negative numbers, with an axis for each variable.
        variables : sequence of str, or mapping
            The names of the axes. A mapping gives their states too; otherwise those are "0",
            "1", and so on.
        kind : {"binary", "standard"}, default "binary"
            The kind of tree.

        Returns
        -------
        ProbabilityTree
            The tree.

        Raises
        ------
        ModelError
            If a value is negative, or the names do not fit the axes.
        QueryError
            If the kind is unknown.

        Examples
        --------
        >>> import credal
        >>> print(credal.ProbabilityTree.from_array([0.25, 0.75], {"A": ["x", "y"]}))
        A = x: 0.25
        A = y: 0.75
        """
        table = numbers(array, len(variables), f"a table over {len(variables)} variables")
        if table.min() < 0:
            raise ModelError("a tree's values must not be negative")
        named = {}
        for name, size in zip(variables, table.shape, strict=True):
            states = variables[name] if isinstance(variables, Mapping) else range(size)
            named[name] = tuple(map(str, states))
            if not len(set(named[name])) == len(named[name]) == size:
                raise ModelError(f"the axis of {name!r} needs {size} different states")
        if len(named) < table.ndim:
            raise ModelError("a variable names two axes")
        axes = np.arange(table.ndim, dtype=np.int32)
        return cls(_forest(named, kind).from_table(table.ravel(), axes), named, kind)

    @classmethod
    def from_node(cls, node: Node, kind: str = "binary") -> "ProbabilityTree":
        """A node's tree, with a transparent variable for each imprecise row.

        That of node X's row (A=a) is named `X(A=a)`, and its states number the row's vertices.

        Parameters
        ----------
        node : Node
            A node whose parents' states are known, as they are in a network.
        kind : {"binary", "standard"}, default "binary"
            The kind of tree.

        Returns
        -------
        ProbabilityTree
            The tree.

        Raises
        ------
        ModelError
            If the parents' states are not known, or it has imprecise links, an imprecise shared
            row or an extensive set.
        QueryError
            If the kind is unknown.
        LimitExceeded
            If a row has too many vertices to list, or a gate's or noisy node's table is too large.

        Examples
        --------
        >>> import credal
        >>> net = credal.contaminate(credal.example("asia"), 0.05)
        >>> list(credal.ProbabilityTree.from_node(net["lung"]).variables)
        ['smoke', 'lung', 'lung(smoke=yes)', 'lung(smoke=no)']
        """
        named = dict(zip(node.parents, node.parent_states, strict=True))
        named[node.name] = node.states
        if node.is_precise:
            table, axes = node.rows.lower.flatten(), np.arange(len(named), dtype=np.int32)
            return cls(_forest(named, kind).from_table(table, axes), named, kind)
        if isinstance(node, Canonical):
            raise ModelError(
                f"node {node.name!r}: its imprecise links tie its rows together, which its tree"
                " cannot show; see its `parameters`"
            )
        rows = node.rows
        tied = [own for row, own in rows.ties.items() if (rows.lower[row] < rows.upper[row]).any()]
        if tied or rows.tables:
            what = f"shared row {tied[0]!r}" if tied else "extensive set"
            raise ModelError(
                f"node {node.name!r}: its tree would choose each row apart, so it cannot show its"
                f" {what}"
            )
        family = len(named)
        vertices = [row.vertices for row in node.rows]
        for row, points in enumerate(vertices):
            if len(points) > 1:
                name = node.name + row_name(node.parents, node.parent_states, row)
                while name in named:
                    name += "'"
                named[name] = tuple(map(str, range(len(points))))
        transparent = iter(range(family, len(named)))
        return cls(
            rows_tree(_forest(named, kind), range(family), vertices, transparent), named, kind
        )

    @property
    def kind(self) -> str:
        """`binary` or `standard`."""
        return self._kind

    @property
    def variables(self) -> dict[str, States]:
        """Each variable's states, in the order of `to_array`'s axes."""
        return dict(self._variables)

    @property
    def size(self) -> int:
        """The number of nodes, leaves included."""
        return self._tree.size

    @property
    def leaves(self) -> int:
        """The number of leaves."""
        return self._tree.leaves

    def restrict(self, states: Mapping[str, object]) -> "ProbabilityTree":
        """The tree with some variables fixed, each at one state.

        Parameters
        ----------
        states : mapping
            A state for each variable to fix.

        Returns
        -------
        ProbabilityTree
            A tree over the other variables.

        Raises
        ------
        QueryError
            If a variable or a state is unknown.

        Examples
        --------
        >>> import credal
        >>> tree = credal.ProbabilityTree.from_array([[1, 2], [3, 4]], ["A", "B"])
        >>> tree.restrict({"A": "1"}).to_array().tolist()
        [3.0, 4.0]
        """
        fixed = {}
        for name, state in states.items():
            position = self._position(name)
            fixed[position] = state_index(name, self._variables[name], state)
        return self._without(states, self._copy().restrict(fixed))

    def __mul__(self, other: "ProbabilityTree") -> "ProbabilityTree":
        if not isinstance(other, ProbabilityTree):
            return NotImplemented
        if other._kind != self._kind:
            raise ModelError("a binary and a standard tree cannot be combined")
        named = self.variables
        for name, states in other._variables.items():
            if named.setdefault(name, states) != states:
                raise ModelError(f"the trees disagree on the states of {name!r}")
        forest = _forest(named, self._kind)
        trees = [_moved(tree._tree, tree._variables, forest, named) for tree in (self, other)]
        return ProbabilityTree(combine(trees), named, self._kind)

    def sum_out(self, variable: str) -> "ProbabilityTree":
        """The tree summed over the states of a variable.

        Parameters
        ----------
        variable : str
            The variable to remove.

        Returns
        -------
        ProbabilityTree
            A tree over the other variables.

        Raises
        ------
        QueryError
            If the variable is unknown.

        Examples
        --------
        >>> import credal
        >>> tree = credal.ProbabilityTree.from_array([[1, 2], [3, 4]], ["A", "B"])
        >>> tree.sum_out("A").to_array().tolist()
        [4.0, 6.0]
        """
        return self._without([variable], combine([self._copy()], self._position(variable)))

    def gain(self, variable: str) -> float:
        """The fall in Kullback-Leibler divergence from the best first split on a variable.

        Parameters
        ----------
        variable : str
            The variable to split on.

        Returns
        -------
        float
            The information gain.

        Raises
        ------
        QueryError
            If the variable is unknown.

        Examples
        --------
        >>> import credal
        >>> tree = credal.ProbabilityTree.from_array([[1, 2], [3, 4]], ["A", "B"])
        >>> tree.gain("A") > tree.gain("B")
        True
        """
        tree = self._copy()
        return Shaper(tree.forest).gain(tree, self._position(variable))[0]

    def reorder(self) -> "ProbabilityTree":
        """The same function, with the split of greatest gain first at every node."""
        tree = self._copy()
        return ProbabilityTree(Shaper(tree.forest).reorder(tree), self._variables, self._kind)

    def prune(self, threshold: float) -> "ProbabilityTree":
        """The tree with, from the bottom up, each split that gains at most this averaged away.

        Parameters
        ----------
        threshold : float
            The greatest gain to give up in one split. Zero loses nothing.

        Returns
        -------
        ProbabilityTree
            A tree in which each such split over leaves has become their mean.

        Raises
        ------
        QueryError
            If the threshold is not a number of at least 0.

        Examples
        --------
        >>> import credal
        >>> tree = credal.ProbabilityTree.from_array([[1, 2], [3, 4]], ["A", "B"])
        >>> tree.prune(float("inf")).to_array().tolist()
        [[2.5, 2.5], [2.5, 2.5]]
        """
        check_threshold(threshold)
        tree = self._copy()
        pruned = Shaper(tree.forest).prune(tree, threshold)
        return ProbabilityTree(pruned, self._variables, self._kind)

    def bounds(self, variable: str) -> tuple[Floats, Floats]:
        """Each state's least and greatest share of the mass, over all the other variables.

        Parameters
        ----------
        variable : str
            The variable whose states share the mass.

        Returns
        -------
        lower, upper : ndarray
            A share for each state.

        Raises
        ------
        QueryError
            If the variable is unknown.
        ImpossibleEvidence
            If the tree is zero everywhere.

        Examples
        --------
        >>> import credal
        >>> tree = credal.ProbabilityTree.from_array([[1, 2], [3, 4]], ["A", "B"])
        >>> [ends.round(3).tolist() for ends in tree.bounds("A")]
        [[0.25, 0.667], [0.333, 0.75]]
        """
        bounds = posterior_bounds([self._copy()], self._position(variable))
        if bounds is None:
            raise ImpossibleEvidence("the tree is zero everywhere")
        return bounds[:2]

    def to_array(self, variables: Sequence[str] | None = None) -> Floats:
        """The whole table, with its axes in the given order.

        Parameters
        ----------
        variables : sequence of str, optional
            All the variables, by default in the order of the attribute `variables`.

        Returns
        -------
        ndarray
            The values.

        Raises
        ------
        QueryError
            If the names are not the tree's variables.
        LimitExceeded
            If the table would take over 2 GiB or 64 axes.

        Examples
        --------
        >>> import credal
        >>> tree = credal.ProbabilityTree.from_array([[1, 2], [3, 4]], ["A", "B"])
        >>> tree.to_array(["B", "A"]).tolist()
        [[1.0, 3.0], [2.0, 4.0]]
        """
        names = list(self._variables if variables is None else variables)
        axes = np.array([self._position(name) for name in names], np.int32)
        if sorted(names) != sorted(self._variables):
            raise QueryError(f"the axes must be {list(self._variables)}, in any order")
        shape = [len(self._variables[name]) for name in names]
        if 8 * math.prod(shape) > MEMORY_LIMIT or len(shape) > 64:
            raise OutOfMemory("the tree's table is too large to build")
        table = np.empty(shape)
        self._tree.fill(table.reshape(-1), axes)
        return table

    def nodes(self) -> Iterator[TreeNode]:
        """Every node, each before its children."""
        named = list(self._variables.items())
        todo: list[tuple[int, int, tuple[str, States] | None]] = [(self._tree.root, 0, None)]
        while todo:
            node, depth, arc = todo.pop()
            content = self._tree.node(node)
            if isinstance(content, float):
                yield TreeNode(depth, arc, content)
                continue
            name, states = named[content[0]]
            yield TreeNode(depth, arc, name)
            for branch, child in reversed(content[1]):
                todo.append((child, depth + 1, (name, tuple(states[s] for s in branch))))

    def __str__(self) -> str:
        lines: list[str] = []
        for depth, arc, label in self.nodes():
            if len(lines) == PRINTED_LINES:
                return "\n".join([*lines, f"... ({self.size:,} nodes in all)"])
            if arc:
                value = f": {label:.6g}" if isinstance(label, float) else ""
                branch = printable(f"{arc[0]} = {' | '.join(arc[1])}")
                lines.append(f"{'  ' * (depth - 1)}{branch}{value}")
            elif isinstance(label, float):
                lines.append(f"{label:.6g}")
        return "\n".join(lines)

    def __repr__(self) -> str:
        return f"<{self._kind} tree of {self.size:,} nodes over {len(self._variables)} variables>"

    def __reduce__(self) -> tuple[Any, ...]:
        raise TypeError("a ProbabilityTree cannot be pickled; save its to_array() instead")

    def _position(self, name: str) -> int:
        if name not in self._variables:
            raise UnknownName(f"no variable is {name!r}; {nearest(name, self._variables)}")
        return list(self._variables).index(name)

    def _copy(self) -> Tree:
        """The tree in a forest of its own, whose scratch space no other thread uses."""
        named = self._variables
        return _moved(self._tree, named, _forest(named, self._kind), named)

    def _without(self, names: Iterable[str], tree: Tree) -> "ProbabilityTree":
        gone = set(names)
        named = {name: states for name, states in self._variables.items() if name not in gone}
        moved = _moved(tree, self._variables, _forest(named, self._kind), named)
        return ProbabilityTree(moved, named, self._kind)


def _forest(variables: Mapping[str, States], kind: str) -> Forest:
    if kind not in KINDS:
        raise QueryError(f"no kind of tree is {kind!r}; {nearest(kind, KINDS)}")
    return Forest(map(len, variables.values()), kind == "binary", Budget(memory=MEMORY_LIMIT))


def _moved(tree: Tree, old: Iterable[str], forest: Forest, new: Iterable[str]) -> Tree:
    positions = {name: position for position, name in enumerate(new)}
    return forest.adopt(tree, np.array([positions.get(name, -1) for name in old], np.int32))
