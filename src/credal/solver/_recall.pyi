from credal.solver._elimination import Elimination
from credal.solver.cache import TableCache

def evaluate_with(elimination: Elimination, cache: TableCache) -> None: ...
