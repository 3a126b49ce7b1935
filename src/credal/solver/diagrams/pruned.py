"""Bounds on a module whose tree does not fit, from trees that are pruned less in each round."""

import math
from collections.abc import Iterator

from credal.solver import parameters
from credal.solver.diagrams._compilation import Compiler
from credal.solver.diagrams._modules import Module
from credal.solver.diagrams._passes import Ranges


class Pruned:
    """`lower` and `upper` hold the best bounds so far on each output's probability."""

    def __init__(self, module: Module, orders: list[list[int]]) -> None:
        self._module, self._orders, self._reach = module, orders, parameters.FIRST_REACH
        self.lower, self.upper = [0.0] * len(module.outputs), [1.0] * len(module.outputs)
        self._round: Iterator[bool] = iter(())

    def lap(self, ranges: Ranges) -> bool:
        """One turn. Returns whether it finished a tree."""
        if (is_finished := next(self._round, None)) is None:
            self._round = self._next_round(ranges)
        return bool(is_finished)

    def _next_round(self, ranges: Ranges) -> Iterator[bool]:
        """Each order is tried, and then the one with the widest gap drops out."""
        gaps = []
        for order in self._orders:
            chances, totals = ranges.outer([self._module.inputs[at] for at in order]), []
            for is_upper, known, best in ((False, self.lower, max), (True, self.upper, min)):
                compiler = Compiler(self._module, order, chances, is_upper, self._reach)
                while not compiler.run(parameters.PRUNING_LAP):
                    yield False
                found = compiler.bounds()
                del compiler
                known[:] = map(best, known, found)
                totals.append(math.fsum(found))
                yield True
            gaps.append(totals[1] - totals[0])
        if len(gaps) > 1:
            del self._orders[gaps.index(max(gaps))]
        self._reach /= parameters.REACH_FALL
