from credal._budget import Budget
from credal.arrays import Floats
from credal.solver._plan import Plan

def coarsen(full: Plan, arcs: Floats, cap: float, budget: Budget) -> Plan: ...
