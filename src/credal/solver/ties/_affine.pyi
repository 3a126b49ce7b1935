from typing import final

from credal._budget import Budget
from credal.arrays import Floats
from credal.solver.elimination._bucket_tree import BucketTree

@final
class AffineForms:
    def __init__(
        self,
        plan: BucketTree,
        parameters: list[tuple[Floats, Floats, Floats]],
        rows: dict[tuple[int, int], int],
        budget: Budget,
    ) -> None: ...
