from collections.abc import Sequence

from credal.arrays import Ints

def histogram(columns: Sequence[Ints], shape: Sequence[int]) -> Ints: ...
