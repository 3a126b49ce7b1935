"""Checking the names and limits of a call, once, and turning them into integers."""

from collections.abc import Iterable, Mapping, Sequence
from numbers import Integral, Real
from typing import NamedTuple

import numpy as np

from credal.errors import ImpossibleEvidence, QueryError
from credal.model.network import Network
from credal.model.node import state_index

Target = str | Sequence[str]
Evidence = Mapping[str, object]
Allowed = dict[int, tuple[int, ...]]  # for each observed variable, the states still possible

DEFAULT_TOLERANCE = 1e-10
DEFAULT_TIME_LIMIT = 10.0
DEFAULT_MEMORY_LIMIT = 2**31
MAX_JOINT_STATES = 2**20


class Question(NamedTuple):
    """A target and evidence that are known to fit their network."""

    net: Network
    targets: tuple[int, ...]
    joint: bool  # whether the target was given as a list
    allowed: Allowed

    @property
    def shape(self) -> tuple[int, ...]:
        """The number of states of each target."""
        return tuple(len(self.net.nodes[target].states) for target in self.targets)

    def describe_evidence(self) -> str:
        """The evidence in words, cut short if it is long."""
        parts = []
        for variable, states in list(self.allowed.items())[:12]:
            node = self.net.nodes[variable]
            parts.append(f"{node.name}={'|'.join(node.states[state] for state in states)}")
        if len(self.allowed) > len(parts):
            parts.append(f"and {len(self.allowed) - len(parts)} more")
        return ", ".join(parts)

    def impossible(self) -> ImpossibleEvidence:
        """The error that says that this evidence cannot occur."""
        return ImpossibleEvidence(f"the evidence has probability zero: {self.describe_evidence()}")


def parse_question(net: Network, target: Target, evidence: Evidence | None) -> Question:
    """Check a target and evidence against a network."""
    allowed = parse_states(net, evidence, "evidence")
    if isinstance(target, str) or not isinstance(target, Iterable):
        return Question(net, (net.index(target),), False, allowed)
    targets = tuple(net.index(name) for name in target)
    if not targets or len(set(targets)) < len(targets) or isinstance(target, set | Mapping):
        raise QueryError(f"the target must be a name or a list of different names, not {target!r}")
    question = Question(net, targets, True, allowed)
    if len(targets) > 32 or np.prod(question.shape, dtype=float) > MAX_JOINT_STATES:
        raise QueryError(f"a joint target may have 32 variables and {MAX_JOINT_STATES:,} states")
    return question


def parse_states(net: Network, given: Evidence | None, what: str) -> Allowed:
    """The states that evidence or an event allows each of its variables."""
    if not isinstance(net, Network):
        raise QueryError(f"the first argument must be a Network, not {type(net).__name__}")
    if given is None:
        return {}
    if not hasattr(given, "items"):
        raise QueryError(f"the {what} must map variables to states, as in {{'A': 'yes'}}")
    allowed: Allowed = {}
    for name, value in given.items():
        variable = net.index(name)
        node = net.nodes[variable]
        if isinstance(value, str) or not isinstance(value, Iterable):
            allowed[variable] = (state_index(node.name, node.states, value),)
        else:
            states = {state_index(node.name, node.states, state) for state in value}
            allowed[variable] = tuple(sorted(states))
    return allowed


def check_limits(
    tolerance: float, time_limit: float, memory_limit: float, threads: int | None
) -> None:
    """Refuse limits that make no sense."""
    for name, value in (
        ("tolerance", tolerance),
        ("time_limit", time_limit),
        ("memory_limit", memory_limit),
    ):
        if not isinstance(value, float | int | Real) or not value >= 0:
            raise QueryError(f"{name} must be a number of at least 0, not {value!r}")
    if threads is not None and (not isinstance(threads, Integral) or threads < 1):
        raise QueryError(f"threads must be a whole number of at least 1, not {threads!r}")
