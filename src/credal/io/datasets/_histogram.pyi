from collections.abc import Sequence

from credal.arrays import Floats, Ints

def histogram(columns: Sequence[Ints], shape: Sequence[int]) -> Floats: ...
