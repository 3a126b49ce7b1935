"""The graph of the network that answers a question: which copies of the variables it has."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from credal.causal.graph import Graph
from credal.inference.question import Allowed
from credal.model.intervention import Setting, constant
from credal.model.node import Node


class World(NamedTuple):
    """An event under a setting. `relevant` has its ancestors that are not set."""

    setting: Setting
    event: Allowed
    relevant: set[int]


class Copy(NamedTuple):
    """A node that follows a variable's mechanism, and the node for each of its parents."""

    name: str
    parents: dict[int, str]


class Layout:
    """The `copies` of each variable, whose rows are yet to be found, and the other `nodes`."""

    def __init__(self, graph: Graph) -> None:
        self.graph, self.nodes = graph, list[Node]()
        self.copies = defaultdict[int, list[Copy]](list)
        self._taken, self._named = set(graph.names), dict[object, str]()

    def unused(self, name: str) -> str:
        """A name like this that no other node has."""
        while name in self._taken:
            name += "'"
        self._taken.add(name)
        return name

    def add_world(self, world: World) -> dict[int, str]:
        """The node of each variable. Worlds share those that have the same parents."""
        graph, names = self.graph, dict[int, str]()
        causes: dict[int, set[int]] = {variable: {variable} for variable in world.setting}
        for variable, state in world.setting.items():
            if (key := (variable, state)) not in self._named:
                self._named[key] = name = self.unused(f"do({graph.describe([key])})")
                self.nodes.append(constant(name, graph.states[variable], state))
            names[variable] = self._named[key]
        for variable in filter(world.relevant.__contains__, graph.order):
            parents = {parent: names[parent] for parent in graph.parents[variable]}
            causes[variable] = set().union(*(causes[parent] for parent in parents))
            if (family := (variable, *parents.values())) not in self._named:
                name = graph.names[variable]
                if cause := graph.describe((v, world.setting[v]) for v in sorted(causes[variable])):
                    name = self.unused(f"{name}[{cause}]")
                self._named[family] = name
                self.copies[variable].append(Copy(name, parents))
            names[variable] = self._named[family]
        return names

    def add_either(self, worlds: Sequence[World]) -> tuple[str, dict[int, str]]:
        """A fair coin that picks one of two worlds, and the node of each variable.

        A difference does not depend on how the worlds go together, so one copy serves both.
        """
        graph, coin, names = self.graph, self.unused("world"), dict[int, str]()
        self.nodes.append(Node(coin, ["do", "versus"], [0.5, 0.5]))
        for variable in graph.order:
            natural = []
            if any(variable in world.relevant for world in worlds):
                names[variable], natural = graph.names[variable], [graph.names[variable]]
                parents = {parent: names[parent] for parent in graph.parents[variable]}
                self.copies[variable].append(Copy(names[variable], parents))
            if any(variable in world.setting for world in worlds):
                size = graph.sizes[variable]
                unset = np.arange(size if natural else 1)
                states = [0 * unset + world.setting.get(variable, unset) for world in worlds]
                rows = np.ravel(states)[:, None] == np.arange(size)
                names[variable] = name = self.unused(f"do({graph.names[variable]})")
                self.nodes.append(Node(name, graph.states[variable], rows, [coin, *natural]))
        return coin, names
