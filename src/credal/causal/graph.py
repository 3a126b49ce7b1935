"""The arcs of a causal model, and its confounded groups."""

from collections.abc import Collection, Iterable, Sequence

from credal.errors import QueryError
from credal.model.network import Network
from credal.model.node import Node


def name_lists(given: object, form: str, most: int | None = None) -> list[list[str]]:
    """Lists of two names or more, as arcs and confounded groups are."""
    if isinstance(given, str) or hasattr(given, "items") or not isinstance(given, Iterable):
        raise QueryError(f"{form}, not {given!r}")
    lists = []
    for own in given:
        is_list = isinstance(own, tuple | list) or (most is None and isinstance(own, set))
        if not is_list or not 2 <= len(own) <= (most or len(own)):
            raise QueryError(f"{form}, and {own!r} is not one")
        lists.append(sorted(map(str, own)) if isinstance(own, set) else list(map(str, own)))
    return lists


class Graph:
    """Variables are positions in `variables`, a network that has only their names and states."""

    def __init__(self, variables: Network, arcs: Iterable[Sequence[str]]) -> None:
        self.variables = variables
        self.names = [node.name for node in variables]
        self.states = [node.states for node in variables]
        self.sizes = list(map(len, self.states))
        parents: dict[str, dict[str, None]] = {name: {} for name in self.names}
        for parent, child in arcs:
            parents[child][parent] = None
        shape = Network(Node(name, ["any"], [1], own) for name, own in parents.items())
        self.parents, self.order = shape.parent_positions, shape.topological_order

    def ancestors(self, variables: Iterable[int], cut: Collection[int] = ()) -> set[int]:
        """With the variables themselves. Those that are `cut` are left out, and end a path."""
        found, waiting = set[int](), list(variables)
        while waiting:
            if (variable := waiting.pop()) not in found and variable not in cut:
                found.add(variable)
                waiting += self.parents[variable]
        return found

    def parents_of(self, variables: Iterable[int]) -> set[int]:
        """Those of any of the variables."""
        return {parent for variable in variables for parent in self.parents[variable]}

    def groups(self, confounded: Iterable[Sequence[str]]) -> list[list[int]]:
        """Those that overlap are one, and any other variable is alone. Ancestors come first."""
        group_of = [frozenset([variable]) for variable in range(len(self.names))]
        for names in confounded:
            merged = frozenset().union(*(group_of[self.variables.index(name)] for name in names))
            for variable in merged:
                group_of[variable] = merged
        return [self._ordered(group) for group in dict.fromkeys(group_of)]

    def _ordered(self, group: frozenset[int]) -> list[int]:
        """A member is conditioned on the parents of all before it, so those with few go first."""

        def key(member: int) -> tuple[int, int, int]:
            above = self.ancestors([member]) & group
            return len(self.parents_of(above) - group), len(above), member

        return sorted(group, key=key) if len(group) > 1 else list(group)

    def describe(self, pairs: Iterable[tuple[int, int]]) -> str:
        """Some variables' states, as `A=a, B=b`."""
        return ", ".join(f"{self.names[v]}={self.states[v][state]}" for v, state in pairs)
