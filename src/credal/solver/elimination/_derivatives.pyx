"""A posterior's derivative by every entry of a precise model, in one pass up a plan and one down."""

cimport cython
from libc.stdint cimport int32_t, int64_t

from credal._budget cimport Budget, spend
from credal.solver.elimination._bucket_tree cimport NONE, BucketTree, Schedule
from credal.solver.elimination._elimination cimport Elimination, Tables, compute_all, next_leaf
from credal.solver.numerics._real cimport (
    Wide, assign, assign_wide, is_zero, minus, negated, plus, quotient, real, scaled, times, to_double,
    widened,
)
from credal.solver.numerics._tables cimport run_in_range
from credal.solver.problem._model cimport Model
from credal.solver.problem._presolve cimport NEEDED, Presolve
from credal.solver.problem._problem cimport Net, Node


# A node's whole table in the model.
cdef struct Source:
    int64_t first    # entry
    int32_t size     # the states, live or not
    int32_t* states  # the place among them of each live one


cdef struct Descent:
    Tables* tables
    Source* sources
    const double* entries
    double* derivatives
    int64_t cell
    Wide inside      # the posterior's derivative by its own cell
    Wide outside     # and by any other
    double* masses   # room for a row
    Wide* scratch    # and for two


def move_to(Presolve presolve not None, Model model not None):
    """Make a reduction that of another model with the same graph."""
    cdef int32_t variable
    if presolve.is_impossible or model.count != presolve.model.count:
        raise ValueError("the reduction is not for this model")
    presolve.model = model
    for variable in range(model.count):
        if presolve.parts[variable] == NEEDED:
            model.load(variable)


@cython.final
@cython.no_gc_clear
cdef class Differentiation(Elimination):
    """An elimination that also finds the derivatives by the entries of its live rows."""

    cdef Descent descent

    def __init__(self, BucketTree plan not None, Budget budget):
        Elimination.__init__(self, plan, budget, True)
        cdef const Net* net = plan.schedule.net
        cdef Model model = plan.problem.presolve.model
        cdef Source* sources = <Source*>self.arena.take(net.node_count, sizeof(Source))
        cdef int32_t* states = <int32_t*>self.arena.take(model.state_starts[model.count], sizeof(int32_t))
        cdef int32_t number, variable, state, widest = 0
        for number in range(net.node_count):
            variable = net.nodes[number].variable
            sources[number] = Source(model.entry_starts[variable], model.sizes[variable], states)
            widest = max(widest, model.sizes[variable])
            for state in range(model.sizes[variable]):
                if plan.problem.presolve.live[model.state_starts[variable] + state]:
                    states[0] = state
                    states += 1
        self.descent.tables, self.descent.sources = &self.tables, sources
        self.descent.entries = &model.centre[0]
        self.descent.masses = <double*>self.arena.take(widest, sizeof(double))
        self.descent.scratch = <Wide*>self.arena.take(2 * <int64_t>widest, sizeof(Wide))

    def differentiate(self, int64_t cell, double[::1] derivatives):
        """Write the derivatives of a cell's posterior, in the model's order.

        Returns that posterior, or None if the evidence is impossible.
        """
        cdef Model model = self.plan.problem.presolve.model
        cdef const Net* net = self.tables.schedule.net
        cdef Wide own = Wide(0, 0), others = Wide(0, 0), square
        cdef int64_t at
        if derivatives.shape[0] != model.entry_starts[model.count]:
            raise ValueError("there must be a place for each entry")
        cdef const int64_t[::1] cells = self.plan.problem.cells
        self.descent.cell, self.descent.derivatives = NONE, &derivatives[0]
        self.load(self.plan.problem.centre)
        with nogil:
            self.evaluate()
        if is_zero(self.total()):
            return None
        # The others are added up, since one less a posterior near one has no digits left.
        for at in range(net.cell_count):
            if cells[at] == cell:
                self.descent.cell, own = at, self.joint(at)
            else:
                others = plus(others, self.joint(at))
        square = times(self.total(), self.total())
        self.descent.inside, self.descent.outside = quotient(others, square), negated(quotient(own, square))
        with nogil:
            run_in_range(&self.tables.numbers, descend[double], descend[Wide], &self.descent)
        return to_double(quotient(own, self.total()))


cdef int descend(void* owner, real* numbers, bint is_retry) except -1 nogil:
    cdef Descent* descent = <Descent*>owner
    cdef Tables* tables = descent.tables
    cdef const Schedule* schedule = tables.schedule
    cdef int32_t leaf
    cdef int64_t at, visited = 0
    cdef real* slopes = numbers + tables.slopes_at[schedule.step_count - 1]
    if is_retry:
        compute_all(tables, numbers, True)
    for at in range(schedule.net.cell_count):
        assign_wide(slopes + at, descent.inside if at == descent.cell else descent.outside)
    while (leaf := next_leaf(tables, numbers, &visited)) != NONE:
        write_table(descent, schedule.steps[leaf].node, numbers + tables.slopes_at[leaf])
    return 0


cdef int write_table(Descent* descent, int32_t number, const real* slopes) except -1 nogil:
    """From the partial derivatives by a node's live entries, write those along its rows."""
    cdef const Net* net = descent.tables.schedule.net
    cdef const Node* node = net.nodes + number
    cdef const Source* source = descent.sources + number
    cdef real* partials = <real*>descent.scratch
    cdef int64_t row, first
    cdef int32_t state
    cdef bint has_bearing
    spend(descent.tables.meter, 8 * <int64_t>node.row_count * source.size)
    for state in range(source.size):
        assign(partials + state, 0)  # for the states that the evidence rules out
    for row in range(node.first_row, node.first_row + node.row_count):
        has_bearing = False
        for state in range(node.size):
            partials[source.states[state]] = slopes[state]
            has_bearing |= not is_zero(slopes[state])
        first = source.first + <int64_t>net.rows[row].source * source.size
        if has_bearing and source.size > 1:
            write_row(descent, source.size, partials, descent.entries + first, descent.derivatives + first)
        else:
            for state in range(source.size):
                descent.derivatives[first + state] = 0  # a pass in doubles may have written here
        slopes += node.size
    return 0


cdef inline void write_row(
    Descent* descent, int32_t size, real* partials, const double* entries, double* derivatives
) noexcept nogil:
    """Each partial derivative less the mean of the others, weighted by their entries.

    The others are summed from both sides, since the whole row less one entry could cancel.
    """
    cdef real* tails = partials + size
    cdef real total, mean
    cdef double mass = 0, rest
    cdef int32_t state, other
    assign(&total, 0)
    for state in range(size - 1, -1, -1):
        tails[state], descent.masses[state] = total, mass
        total, mass = plus(total, scaled(partials[state], entries[state])), mass + entries[state]
    assign(&total, 0)
    mass = 0
    for state in range(size):
        mean, rest = plus(total, tails[state]), mass + descent.masses[state]
        if rest == 0:  # there is no proportion to keep, so they change evenly
            rest = size - 1
            for other in range(size):
                if other != state:
                    mean = plus(mean, partials[other])
        if real is double:
            derivatives[state] = partials[state] - mean / rest
        else:
            derivatives[state] = to_double(minus(partials[state], quotient(mean, widened(rest))))
        total, mass = plus(total, scaled(partials[state], entries[state])), mass + entries[state]
