from typing import final

from credal._budget import Budget
from credal.arrays import Floats, Ints
from credal.solver._elimination import Elimination
from credal.solver._plan import Plan

@final
class Propagation(Elimination):
    def __init__(self, plan: Plan, budget: Budget) -> None: ...
    def influences(self, values: Floats) -> Floats: ...
    def write_marginals(self, marginals: Floats) -> bool: ...
    def add_expected_counts(
        self,
        parameters: Floats,
        places: Ints,
        shifts: Ints,
        seen: Ints,
        weights: Floats,
        counts: Floats,
    ) -> int: ...
