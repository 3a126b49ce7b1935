from typing import final

from credal._budget import Budget
from credal.arrays import Ints
from credal.solver._problem import Problem

@final
class Plan:
    problem: Problem
    entries: float
    largest: float
    operations: float
    is_coarse: bool
    def list_steps(self) -> list[tuple[int, int, int, bool]]: ...
    def __init__(self, problem: Problem, order: Ints, for_bounds: bool, budget: Budget) -> None: ...
