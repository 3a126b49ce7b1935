"""The members that attain the inner bounds."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from credal._budget import Budget
from credal.arrays import Floats
from credal.errors import LimitExceeded, QueryError
from credal.inference.encoding import Encoding, Origin, decode
from credal.inference.rewriting import Rewritten
from credal.model.network import Network
from credal.solver.diagrams.compiled import Compiled
from credal.solver.problem._postsolve import compress, decompress, expand
from credal.solver.problem._presolve import Presolve
from credal.solver.problem._problem import Problem
from credal.solver.problem.objectives import Objectives
from credal.solver.problem.packing import pack, unpack
from credal.solver.search.recursion import member_entries
from credal.solver.search.state import SearchState

SIDES = ("lower", "upper")
CENTRE = [b""]  # stands for every member


class Witnesses(NamedTuple):
    """Only the rows that matter are kept, compressed: the lower ends' members, then the upper's.

    With `objectives`, they are those of the backward recursion, which makes each on demand.
    With `origins`, a member says at which end each of those rows is.
    """

    rewritten: Rewritten
    members: list[bytes]
    objectives: Objectives | None = None
    origins: list[Origin] | None = None

    @property
    def size(self) -> int:
        """About the bytes that they take."""
        return sum(len(member) + 50 for member in set(self.members) if member)

    def network(self, position: int, side: str) -> Network:
        """One member, as a precise network with every node."""
        return self.member(_index(position, side, self.members))

    def member(self, index: int) -> Network:
        """That of an objective."""
        net = self.rewritten.question.net
        if net.is_precise:
            member = net
        elif self.origins is not None:
            member = decode(net, self.origins, self.members[index])
        else:
            member = unpack(net, self.entries(index))
        member = self.rewritten.carry_back(member)
        if member.shared:  # so that any format can hold it
            plain = (node.with_parameters(node.parameters.untied) for node in member)
            return Network(plain, member.description)
        return member

    def entries(self, index: int) -> Floats:
        """All the numbers of one member of the rewritten network, in the order of `pack`."""
        net, targets, _, allowed = self.rewritten.question[:4]
        model, budget = net.derived(pack), Budget()
        if self.members == CENTRE:
            return model.centre_entries
        member = self.members[index]
        presolve = Presolve(model, targets, allowed, budget)
        if self.objectives:
            entries = member_entries(presolve, self.objectives, np.frombuffer(member))
            return model.centre_entries if entries is None else entries
        problem = Problem(presolve, budget)
        return expand(problem, decompress(problem, member))


class Deferred(NamedTuple):
    """Witnesses that are each made by a function, when they are asked for."""

    members: Sequence[Callable[[], Network]]
    size: int = 0

    def network(self, position: int, side: str) -> Network:
        """One member, as a precise network with every node."""
        return self.members[_index(position, side, self.members)]()


def _index(position: int, side: str, members: Sequence[object]) -> int:
    if side not in SIDES:
        raise QueryError(f"the side must be 'lower' or 'upper', not {side!r}")
    if not members:
        raise LimitExceeded("there is no witness: no member was evaluated within the limits")
    return SIDES.index(side) * len(members) // 2 + position


class Solved(NamedTuple):
    """The solver's brackets, and the question that it was given."""

    brackets: SearchState
    rewritten: Rewritten
    encoding: Encoding | None = None  # if it was solved on shared trees
    compiled: Compiled | None = None
    makers: Mapping[int, Callable[[], Network]] | None = None  # if each member is a key of these

    def witnesses(self) -> Witnesses | Deferred:
        """The members so far."""
        if self.makers is None:
            return self.stored_witnesses()
        return Deferred([self.makers[int(member[0])] for member in self.brackets.members])

    def stored_witnesses(self) -> Witnesses:
        """Those of a search in which no rows are tied."""
        problem, members = self.brackets.problem, self.brackets.members
        if self.encoding:
            sides = [member.astype(np.uint8).tobytes() for member in members]
            return Witnesses(self.rewritten, sides, None, self.encoding.origins)
        if problem is None:
            numbers = [member.tobytes() for member in members]
            return Witnesses(self.rewritten, numbers, self.brackets.objectives)
        if problem.is_precise:
            return Witnesses(self.rewritten, CENTRE if members else [])
        distinct = dict(zip(map(id, members), members, strict=True))
        compressed = {key: compress(problem, member) for key, member in distinct.items()}
        return Witnesses(self.rewritten, [compressed[key] for key in map(id, members)])
