from collections.abc import Sequence
from typing import final

from credal.arrays import Floats, Ints
from credal.model.rows import Rows
from credal.model.sets import CredalSet

@final
class Model:
    count: int
    entries: Ints
    def __init__(
        self,
        sizes: Sequence[int],
        parents: Sequence[Sequence[int]],
        order: Sequence[int],
        numbers: tuple[Floats, Floats, Floats] | Sequence[Rows | None],
        points: dict[int, Floats],
        polytopes: dict[int, CredalSet],
        is_precise: bool = False,
    ) -> None: ...
    @property
    def centre_entries(self) -> Floats: ...
    def parents_of(self, variable: int) -> list[int]: ...
    def parents_first(self) -> list[int]: ...
    def size_of(self, variable: int) -> int: ...
    def rows_of(
        self, variable: int
    ) -> tuple[Floats, Floats, Floats, dict[int, Floats], dict[int, CredalSet]]: ...
