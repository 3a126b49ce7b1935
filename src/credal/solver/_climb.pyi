from typing import final

from credal._budget import Budget
from credal.arrays import Floats
from credal.solver._elimination import Elimination
from credal.solver._plan import Plan
from credal.solver._real import Number

@final
class Climb(Elimination):
    def __init__(self, plan: Plan, budget: Budget) -> None: ...
    def descend(
        self, values: Floats, start: Floats, sweeps: int
    ) -> tuple[Number, Floats, Floats, bool, int] | None: ...
    def shaken(self, start: Floats, share: float, seed: int) -> Floats: ...
