"""Precise networks to and from the objects of pgmpy and pyAgrum."""

import itertools
import math
from typing import Any

import numpy as np

from credal.errors import LimitExceeded, ModelError
from credal.extras import require
from credal.io.networks.aggregators import recognised
from credal.io.networks.tables import tabulated
from credal.model.network import Network
from credal.model.node import MAX_ENTRIES, Node


def _precise_tables(net: Network, library: str) -> Network:
    for node in net:
        if not node.is_precise:
            raise ModelError(f"node {node.name!r} is imprecise; {library} can take only a witness")
    return tabulated(net)


def to_pgmpy(net: Network) -> Any:
    """Convert a precise network for pgmpy.

    Parameters
    ----------
    net : Network
        A precise network.

    Returns
    -------
    pgmpy.models.DiscreteBayesianNetwork
        A model with the same names and tables.

    Raises
    ------
    ModelError
        If a node is imprecise.
    LimitExceeded
        If the tables of its gates and noisy nodes would have over 2**25 entries.
    MissingExtra
        If pgmpy is not installed.

    Examples
    --------
    >>> import credal
    >>> credal.to_pgmpy(credal.example("asia")).get_parents("lung")
    ['smoke']
    """
    net = _precise_tables(net, "pgmpy")
    model = require("pgmpy.models", "pgmpy").DiscreteBayesianNetwork()
    make_table = require("pgmpy.factors.discrete", "pgmpy").TabularCPD
    model.add_nodes_from(node.name for node in net)
    model.add_edges_from([(parent, node.name) for node in net for parent in node.parents])
    for node in net:
        names = {name: list(net[name].states) for name in (node.name, *node.parents)}
        sizes = [len(states) for states in node.parent_states]
        values = node.rows.lower.T.copy()
        model.add_cpds(make_table(node.name, len(values), values, list(node.parents), sizes, names))
    return model


def from_pgmpy(model: Any) -> Network:
    """Convert a network of pgmpy's.

    Parameters
    ----------
    model : pgmpy.models.DiscreteBayesianNetwork
        A model with a table for each node.

    Returns
    -------
    Network
        A precise network. Names and states become strings.

    Raises
    ------
    ModelError
        If `model` is no such network, or a table is missing or does not fit its arcs.

    Examples
    --------
    >>> import credal
    >>> credal.from_pgmpy(credal.to_pgmpy(credal.example("asia")))
    <Bayesian network of 8 variables and 8 arcs>
    """
    if not hasattr(model, "get_cpds"):
        raise ModelError(f"expected a pgmpy network, not {type(model).__name__}")
    tables, nodes = {table.variable: table for table in model.get_cpds()}, []
    for name in model.nodes:
        if not hasattr(table := tables.get(name), "state_names") or table is None:
            raise ModelError(f"node {name!r} has no discrete table")
        parents = table.variables[1:]
        if set(parents) != set(model.predecessors(name)):
            raise ModelError(f"node {name!r}: its table does not have the parents of its arcs")
        # Each table has its own order for a parent's states, so rows go by name.
        keys = itertools.product(*(table.state_names[parent] for parent in parents))
        rows = dict(zip(keys, np.asarray(table.get_values()).T, strict=True))
        nodes.append(Node(name, table.state_names[name], rows, parents))
    return Network(nodes)


def to_pyagrum(net: Network) -> Any:
    """Convert a precise network for pyAgrum.

    Parameters
    ----------
    net : Network
        A precise network.

    Returns
    -------
    pyagrum.BayesNet
        A model with the same names and tables.

    Raises
    ------
    ModelError
        If a node is imprecise.
    LimitExceeded
        If the tables of its gates and noisy nodes would have over 2**25 entries.
    MissingExtra
        If pyAgrum is not installed.

    Examples
    --------
    >>> import credal
    >>> credal.to_pyagrum(credal.example("asia")).size()
    8
    """
    net = _precise_tables(net, "pyAgrum")
    gum = require("pyagrum", "pyagrum")
    model = gum.BayesNet()
    for node in net:
        model.add(gum.LabelizedVariable(node.name, "", list(node.states)))
    for node in net:
        for parent in reversed(node.parents):  # the first that is added varies fastest
            model.addArc(parent, node.name)
        model.cpt(node.name).fillWith(node.rows.lower.ravel().tolist())
    return model


def from_pyagrum(model: Any) -> Network:
    """Convert a network of pyAgrum's.

    Parameters
    ----------
    model : pyagrum.BayesNet
        The model. OR, AND, EXISTS, FORALL, MAX, MIN and the noisy-ORs become a `Gate` or a
        `NoisyMax`. Any other kind becomes its full table.

    Returns
    -------
    Network
        A precise network.

    Raises
    ------
    ModelError
        If `model` is no `BayesNet`, or a table does not hold distributions.
    LimitExceeded
        If a table would have over 2**25 entries.

    Examples
    --------
    >>> import credal
    >>> credal.from_pyagrum(credal.to_pyagrum(credal.example("asia")))
    <Bayesian network of 8 variables and 8 arcs>
    """
    if type(model).__name__ != "BayesNet":
        raise ModelError(f"expected a pyAgrum BayesNet, not {type(model).__name__}")
    nodes: list[Node] = []
    for number in sorted(model.nodes()):
        table = model.cpt(number)
        if node := recognised(table):
            nodes.append(node)
            continue
        *parents, name = reversed(table.names)
        if math.prod(table.shape) > MAX_ENTRIES:
            raise LimitExceeded(f"node {name!r} needs over {MAX_ENTRIES:,} entries, the limit")
        # A gate stores no entries, and `toarray` reads stray memory. Reorganising computes them.
        entries = table.reorganize(list(table.names)).toarray()
        nodes.append(Node(name, model.variable(number).labels(), entries, parents))
    return Network(nodes)
