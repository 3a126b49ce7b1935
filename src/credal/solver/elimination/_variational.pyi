from collections.abc import Iterable
from typing import final

from credal._budget import Budget
from credal.arrays import Floats
from credal.solver.problem._model import Model

@final
class Beliefs:
    iterations: int
    converged: bool
    log_bound: float
    values: Floats
    def __init__(
        self,
        model: Model,
        targets: Iterable[int],
        allowed: dict[int, tuple[int, ...]],
        budget: Budget,
    ) -> None: ...
    def propagate(self, iterations: int, tolerance: float) -> bool: ...
    def fit_mean_field(
        self, iterations: int, tolerance: float, guiding_iterations: int
    ) -> bool: ...
