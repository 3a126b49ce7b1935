from collections.abc import Sequence
from typing import final

from credal.solver.diagrams._passes import Passes
from credal.solver.numerics._real import Number

@final
class Minimum:
    def __init__(
        self,
        passes: Passes,
        numerators: Sequence[float],
        denominators: Sequence[float] | None,
        tolerance: float,
    ) -> None: ...
    @property
    def outer(self) -> Number: ...
    @property
    def sides(self) -> bytes | None: ...
    @property
    def is_settled(self) -> bool: ...
    @property
    def regions(self) -> int: ...
    def narrow(self, work: float, ceiling: Number | float = ...) -> None: ...

def narrow_module(passes: Passes, work: float, searches: list[Minimum | None]) -> bool: ...
