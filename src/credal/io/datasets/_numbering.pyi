from typing_extensions import Buffer

from credal.arrays import Ints

def number_cells(offsets: Buffer, text: Buffer, numbers: dict[str, int], cells: Ints) -> None: ...
