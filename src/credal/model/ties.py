"""Rows that are not chosen apart from each other: shared ones, and extensive sets of tables."""

from collections.abc import Iterable, Mapping
from typing import cast

from numpy.typing import ArrayLike

from credal.arrays import Floats
from credal.errors import ModelError
from credal.model.sets import CredalSet, Vertices


class Shared(CredalSet):
    """A row that takes the same distribution as every other row of its name.

    Parameters
    ----------
    name : str
        That of the parameter, such as a make of pump.
    set : CredalSet or array_like
        What the one distribution may be. All rows of a name must give the same set. A plain
        distribution stays tied when the network is widened or learned.

    Attributes
    ----------
    name : str
        As given.
    set : CredalSet
        As given.

    Raises
    ------
    ModelError
        If the name is empty, or the set is itself shared.

    Examples
    --------
    >>> import credal
    >>> bias = credal.Shared("bias", credal.Intervals([0.2, 0], [0.9, 1]))
    >>> coins = credal.Network([credal.Node(name, ["heads", "tails"], bias) for name in "AB"])
    >>> [round(end, 6) for end in credal.probability(coins, {"A": "heads", "B": "tails"})]
    [0.09, 0.25]
    """

    def __init__(self, name: str, set: object) -> None:
        super().__init__()
        if not isinstance(name, str) or not name:
            raise ModelError(f"a shared row needs a name, not {name!r}")
        if isinstance(set, Shared):
            raise ModelError(f"the shared row {name!r} must hold a set, not another shared row")
        self.name = name
        self.set: CredalSet = (
            set if isinstance(set, CredalSet) else Vertices(cast("ArrayLike", [set]))
        )

    @property
    def _ends(self) -> tuple[Floats, Floats]:
        return self.set._ends

    @property
    def vertices(self) -> Floats:
        """Those of its set."""
        return self.set.vertices

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Shared) and (self.name, self.set) == (other.name, other.set)

    def __hash__(self) -> int:
        return hash((self.name, self.set))

    def __repr__(self) -> str:
        return f"Shared({self.name!r}, {self.set!r})"


class Extensive:
    """A node's `rows`, as the convex hull of whole tables: one mixture of them for all rows.

    The node's `rows` then have each row's own hull, which only encloses it, and `rows.tables`.

    Parameters
    ----------
    tables : iterable of array_like
        Each of shape (parents..., states), or a list of rows, as when each expert gives one.
    shared : str, optional
        A name. All nodes with this name, and the same tables, take the same mixture.

    Raises
    ------
    ModelError
        If there is no table. The `Node` checks their numbers.

    Examples
    --------
    >>> import credal
    >>> experts = credal.Extensive([[[0.9, 0.1], [0.1, 0.9]], [[0.6, 0.4], [0.4, 0.6]]])
    >>> fault = credal.Node("Fault", ["yes", "no"], [0.5, 0.5])
    >>> net = credal.Network([fault, credal.Node("Test", ["pos", "neg"], experts, ["Fault"])])
    >>> [round(end, 6) for end in credal.query(net, "Test")["pos"]]
    [0.5, 0.5]
    """

    def __init__(self, tables: Iterable[object], *, shared: str | None = None) -> None:
        is_list = isinstance(tables, Iterable) and not isinstance(tables, str | Mapping)
        self.tables, self.shared = tuple(tables) if is_list else (), shared
        if not self.tables or any(isinstance(own, Mapping | Extensive) for own in self.tables):
            raise ModelError("an extensive set needs a list of tables, each an array or a list")
        if shared is not None and not (isinstance(shared, str) and shared):
            raise ModelError(f"a shared set of tables needs a name, not {shared!r}")
