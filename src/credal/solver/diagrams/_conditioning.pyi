from credal.solver.diagrams._passes import Passes
from credal.solver.numerics._real import Number

def conditionals(passes: Passes, if_false: Number, if_true: Number) -> list[list[Number]]: ...
