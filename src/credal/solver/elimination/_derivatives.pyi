from typing import final

from credal._budget import Budget
from credal.arrays import Floats
from credal.solver.elimination._bucket_tree import BucketTree
from credal.solver.elimination._elimination import Elimination
from credal.solver.problem._model import Model
from credal.solver.problem._presolve import Presolve

def move_to(presolve: Presolve, model: Model) -> None: ...

@final
class Differentiation(Elimination):
    def __init__(self, plan: BucketTree, budget: Budget) -> None: ...
    def differentiate(self, cell: int, derivatives: Floats) -> float | None: ...
