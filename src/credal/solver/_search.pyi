import enum
from typing import final

from credal._budget import Budget
from credal.arrays import Floats
from credal.solver._plan import Plan
from credal.solver._real import Number

class Outcome(enum.Enum):
    SEARCHED = 0
    FOUND = 1
    STUCK = 2

@final
class Search:
    def __init__(self, plan: Plan, budget: Budget, lanes: int = ...) -> None: ...
    def whole(self, member: Floats) -> bytes: ...
    def margin(self, values: Floats, level: Number, lane_work: float = ...) -> Number: ...
    def explore(
        self, values: Floats, level: Number, regions: bytes, work: int, lane_work: float = ...
    ) -> tuple[Outcome, list[bytes], Floats | None, int]: ...
