from typing import final

from credal._budget import Budget
from credal.arrays import Ints

@final
class Counter:
    def __init__(self, codes: list[Ints], sizes: list[int], budget: Budget) -> None: ...
    @property
    def variables(self) -> int: ...
    @property
    def cases(self) -> int: ...
