"""Compiling a module exactly, in a race of orders."""

from contextlib import suppress

from credal._budget import OutOfMemory
from credal._trees import Tree
from credal.solver import parameters
from credal.solver.diagrams._compilation import Compiler
from credal.solver.diagrams._modules import Module
from credal.solver.diagrams.orders import other_orders


class _Runner:
    """One order, and how far it had come after each doubling of its work."""

    def __init__(self, compiler: Compiler, order: list[int]) -> None:
        self.compiler, self.order = compiler, order
        self.marks: list[tuple[int, int]] = []

    def __lt__(self, other: "_Runner") -> bool:
        """Whether it is ahead, at the most work that both have had."""
        common = min(len(self.marks), len(other.marks))
        return self.marks[:common][::-1] > other.marks[:common][::-1]

    @property
    def next_work(self) -> float:
        """That of its next lap."""
        return float(parameters.FIRST_LAP * parameters.LAP_GROWTH ** len(self.marks))


class Race:
    """The orders take turns. As the laps grow long, those that are behind get fewer."""

    def __init__(self, module: Module, own: list[int], begun: Compiler | None) -> None:
        others = other_orders(module)
        self.orders = [*others[::-1], own]
        self._runners = [_Runner(begun, own)] if begun else []
        with suppress(OutOfMemory):
            self._runners += (_Runner(Compiler(module, order), order) for order in others)

    @property
    def is_on(self) -> bool:
        """Whether any order still fits in memory."""
        return bool(self._runners)

    def lap(self) -> tuple[Tree, list[int]] | None:
        """One turn. Returns the tree and its order, if that finished it."""
        self._runners.sort()
        runner = min(self._runners, key=self._handicapped)
        try:
            if runner.compiler.run(runner.next_work):
                self._runners = [runner]
                return runner.compiler.finish(), runner.order
            runner.marks.append(runner.compiler.progress)
        except OutOfMemory:
            self._runners.pop()  # the last goes, and makes room
        return None

    def _handicapped(self, runner: _Runner) -> float:
        length = max(runner.next_work / parameters.EVEN_LAP, 1)
        return float(
            runner.next_work * length ** (parameters.HANDICAP * self._runners.index(runner))
        )
