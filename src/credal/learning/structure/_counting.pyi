from typing import final

import numpy as np
from numpy.typing import NDArray

from credal._budget import Budget

@final
class Counter:
    def __init__(
        self, codes: list[NDArray[np.int32]], sizes: list[int], budget: Budget
    ) -> None: ...
    @property
    def variables(self) -> int: ...
    @property
    def cases(self) -> int: ...
