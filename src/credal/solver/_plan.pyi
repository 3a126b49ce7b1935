from typing import final

from credal._budget import Budget
from credal.arrays import Ints
from credal.solver._problem import Problem

@final
class Plan:
    entries: float
    largest: float
    operations: float
    def __init__(self, problem: Problem, order: Ints, for_bounds: bool, budget: Budget) -> None: ...
