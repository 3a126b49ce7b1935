"""The order of variables by dynamic weight assignment (Minato, Ishiura and Yajima, 1990)."""

from libc.stdint cimport int32_t, int64_t
from libc.string cimport memset

from credal._budget cimport Arena, spend
from credal.solver.diagrams._modules cimport Module


def heaviest_first(Module module not None):
    """Each gate splits its weight among its inputs. The heaviest variable is taken out, in turn."""
    cdef Arena arena = Arena(module.budget)
    cdef int32_t gate, at, best, variable, count = len(module.inputs)
    cdef int64_t size = module.gate_count + count
    # Gates are indexed from zero, and variables from -1 down.
    cdef double* weights = <double*>arena.take(size, sizeof(double)) + count
    cdef int32_t* live = <int32_t*>arena.take(size, sizeof(int32_t)) + count
    cdef int32_t* inputs = <int32_t*>arena.take(module.size, sizeof(int32_t))
    for at in range(module.size):
        inputs[at] = module.literals[at] if module.literals[at] >= 0 else ~(~module.literals[at] >> 1)
    for variable in range(count):
        live[~variable] = True
    order = []
    for _ in range(count):
        spend(arena.meter, 3 * <int64_t>module.gates[module.gate_count].first)
        memset(weights - count, 0, size * sizeof(double))
        for gate in range(module.gate_count):
            live[gate] = 0
            for at in range(module.gates[gate].first, module.gates[gate + 1].first):
                live[gate] += live[inputs[at]] > 0
        for gate in module.outputs:
            weights[gate if gate >= 0 else ~(~gate >> 1)] = 1
        for gate in range(module.gate_count - 1, -1, -1):
            for at in range(module.gates[gate].first, module.gates[gate + 1].first if live[gate] else 0):
                weights[inputs[at]] += weights[gate] / live[gate]
        best = -1
        for variable in range(count):
            if live[~variable] and (best < 0 or weights[~variable] > weights[~best]):
                best = variable
        live[~best] = False
        order.append(best)
    return order
