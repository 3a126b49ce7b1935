from collections.abc import Sequence
from typing import final

from credal._trees import Tree
from credal.solver.diagrams._modules import Module

@final
class Compiler:
    def __init__(
        self,
        module: Module,
        order: Sequence[int],
        chances: Sequence[float] | None = ...,
        is_upper: bool = ...,
        least: float = ...,
    ) -> None: ...
    @property
    def progress(self) -> tuple[int, int]: ...
    def run(self, work: float) -> bool: ...
    def finish(self) -> Tree: ...
    def bounds(self) -> list[float]: ...
