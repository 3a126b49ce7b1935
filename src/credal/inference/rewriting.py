"""From a question on one network to a question on another, with the way back for witnesses.

A rewrite is a function from a `Question` to a `Rewritten`. It keeps each variable in its place,
and adds any others after them. The solver knows nothing of what was rewritten.
"""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from credal.arrays import Floats
from credal.inference.question import Allowed, Question
from credal.model.contamination import Contaminated, widen
from credal.model.expansion import expand, unused_names
from credal.model.network import Network
from credal.model.node import Node
from credal.model.rows import Rows
from credal.model.sets import CredalSet, Intervals
from credal.model.ties import Shared
from credal.solver.problem.packing import has_shaped_rows, pack, unpack


class Rewritten(NamedTuple):
    """A question, and the steps that take a member of its network back to the user's."""

    question: Question
    steps_back: tuple[Callable[[Network], Network], ...] = ()

    def then(self, rewrite: Callable[[Question], "Rewritten"]) -> "Rewritten":
        """This, rewritten further."""
        question, steps_back = rewrite(self.question)
        return Rewritten(question, steps_back + self.steps_back)

    def carry_back(self, member: Network) -> Network:
        """The member of the user's network that one of the rewritten network stands for."""
        for step in self.steps_back:
            member = step(member)
        if self.question.likelihoods:
            return Network(member.nodes[: min(self.question.likelihoods)], member.description)
        return member


def event_as_target(question: Question, event: Allowed) -> Rewritten:
    """A chain of added nodes tests one variable each. The last is "yes" if the event holds."""
    net, names = question.net, unused_names(question.net, "event")
    chain, rank = [Node(next(names), ["no", "yes"], [0, 1])], np.argsort(net.topological_order)
    for variable in sorted(event, key=rank.item):
        holds = np.outer([0, 1], np.isin(range(len(net.nodes[variable].states)), event[variable]))
        parents = [chain[-1].name, net.nodes[variable].name]
        chain.append(Node(next(names), chain[0].states, np.stack([1 - holds, holds], 2), parents))
    extended = Network([*net, *chain])
    asked = question._replace(net=extended, targets=(len(extended) - 1,), joint=False)
    return Rewritten(asked, (partial(_first_nodes, net),))


def to_tables(question: Question) -> Rewritten:
    """The question as the general solver takes it: on tables, whose rows it can search."""
    return choose_tables(question).then(expand_canonical).then(split_contaminations)


def centre_of(net: Network) -> Network:
    """The member that is positive wherever any is."""
    rewritten = to_tables(Question(net, (), False, {}))
    solved = rewritten.question.net
    return rewritten.carry_back(unpack(solved, solved.derived(pack).centre_entries))


def choose_tables(question: Question) -> Rewritten:
    """A hidden root, of which nothing is known, chooses the table of an extensive node."""
    if (chosen := question.net.derived(_choose_tables)) is None:
        return Rewritten(question)
    return Rewritten(question._replace(net=chosen), (partial(_mixed_tables, question.net),))


def _choose_tables(net: Network) -> Network | None:
    nodes, names = list(net), unused_names(net, "choice")
    for position, node in enumerate(net):
        if tables := node.parameters.tables:
            weights: CredalSet = Intervals(np.zeros(len(tables)), np.ones(len(tables)))
            if (name := node.parameters.tables_tie) is not None:
                weights = Shared(name, weights)
            nodes.append(choice := Node(next(names), range(len(tables)), weights))
            rows = [table[row] for row in range(len(node.rows)) for table in tables]
            nodes[position] = Node(node.name, node.states, rows, [*node.parents, choice.name])
    return Network(nodes) if len(nodes) > len(net) else None


def _mixed_tables(net: Network, member: Network) -> Network:
    def mixed(node: Node, own: Node) -> Node:
        if not node.parameters.tables:
            return own
        table = np.einsum("h,...hx->...x", member[own.parents[-1]].table, own.table)
        return node.with_rows(Rows.of_points(table.reshape(-1, len(node.states))))

    return Network(map(mixed, net, member), net.description)


def expand_canonical(question: Question) -> Rewritten:
    """Each gate and noisy node becomes a chain of small nodes."""
    if (expansion := question.net.derived(expand)) is None:
        return Rewritten(question)
    back = partial(expansion.collapse, question.net)
    return Rewritten(question._replace(net=expansion.net), (back,))


def split_contaminations(question: Question) -> Rewritten:
    """A hidden parent draws from a `Contaminated` row's base, and its child is a noisy copy."""
    if (split := question.net.derived(_split_contaminations)) is None:
        return Rewritten(question)
    return Rewritten(question._replace(net=split), (partial(_without_added, question.net),))


def _split_contaminations(net: Network) -> Network | None:
    if not net.derived(has_shaped_rows):
        return None
    nodes, names = list(net), unused_names(net, "uncontaminated")
    for position, node in enumerate(nodes):  # also those that are added on the way
        shaped = node.rows.shaped
        mixed = {at: own for at, own in shaped.items() if type(own) is Contaminated}
        if not mixed:
            continue
        states, copied = len(node.states), Rows.of_points(np.eye(len(node.states)))
        bases, copies = list(node.rows), [copied] * len(node.rows)
        for at, own in mixed.items():
            receive = np.tile(own.receive > 0, (states, 1))
            bases[at], copies[at] = own.base, widen(copied, own.epsilon, receive)
        hidden = Node(next(names), node.states, bases, node.parents)
        rows = [row for own in copies for row in own]
        nodes[position] = Node(node.name, node.states, rows, [*node.parents, hidden.name])
        nodes.append(hidden)
    return Network(nodes) if len(nodes) > len(net) else None


def hidden_parent(rewritten: Network, net: Network, variable: int) -> int | None:
    """The position of the parent that a rewrite gave a variable, if it gave one."""
    parents = rewritten.parent_positions[variable]
    return parents[-1] if parents and parents[-1] >= len(net) else None


def _first_nodes(net: Network, member: Network) -> Network:
    return Network(member.nodes[: len(net)], net.description)


def _without_added(net: Network, member: Network) -> Network:
    def table(variable: int) -> Floats:
        own, hidden = member.nodes[variable].table, hidden_parent(member, net, variable)
        return own if hidden is None else np.einsum("...h,...hx->...x", table(hidden), own)

    return net.with_tables(map(table, range(len(net))))
