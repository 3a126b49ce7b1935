"""What a picture or a listing says of a gate or a noisy node."""

from typing import NamedTuple

from credal.model.gates import Gate
from credal.model.network import Network
from credal.model.node import Node
from credal.model.noisy import NoisyMax, NoisyOr


class Mark(NamedTuple):
    """How an input differs from one that counts in the state named like the gate's first."""

    is_negated: bool = False
    states: str = ""  # those that count, if negation does not describe them


def rule_name(node: Node) -> str:
    """Such as "or", "2/3" and "noisy-max". A table has none."""
    if isinstance(node, Gate):
        return node.rule if isinstance(node.rule, str) else f"{node.rule}/{len(node.parents)}"
    if isinstance(node, NoisyMax):
        return "noisy-or" if isinstance(node, NoisyOr) else "noisy-max"
    return ""


def input_marks(node: Node) -> list[Mark]:
    """One for each parent."""
    if not isinstance(node, Gate):
        return [Mark()] * len(node.parents)
    marks, plain = [], node.states[0]
    for counted, states in zip(node.inputs.values(), node.parent_states, strict=True):
        is_negated = set(states).difference(counted) == {plain}
        marks.append(
            Mark(is_negated, "" if is_negated or counted == (plain,) else " | ".join(counted))
        )
    return marks


def output_mark(node: Node) -> str:
    """The state in which a gate's rule holds, unless that goes without saying."""
    is_said = isinstance(node, Gate) and node.states[0].lower() not in ("true", "yes")
    return node.states[0] if is_said else ""


def is_fault_tree(net: Network) -> bool:
    """Whether it has gates, and no table with parents. Its top event is then drawn on top."""
    has_gates = any(isinstance(node, Gate) for node in net)
    return has_gates and all(rule_name(node) for node in net if node.parents)
