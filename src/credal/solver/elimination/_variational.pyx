"""Loopy belief propagation and mean field, on a precise model.

Both iterate on the core: the observed variables and their ancestors. The other tables sum to one,
so they send nothing back, and one pass from the core gives their variables' beliefs.
"""

cimport cython
from libc.math cimport INFINITY, exp, fabs, log
from libc.stdint cimport int32_t, int64_t, uint8_t
from libc.string cimport memset

from credal._budget cimport Arena, Budget, Meter, release, spend
from credal.solver.numerics._real cimport (
    Wide, assign, is_zero, left_range, plus, quotient, real, scaled, times, to_double,
)
from credal.solver.numerics._tables cimport Numbers, allocate, run_in_range
from credal.solver.problem._model cimport Model

import math

import numpy as np

from credal import tolerances


cdef double ROUNDING = tolerances.ROUNDING
# Around a loop a message can be squared in each iteration, and its exponent must not wrap.
cdef int64_t LEAST_EXPONENT = -(1 << 30)


# An arc from a parent of two or more states. So a table has few, and recursion on them is shallow.
cdef struct Arc:
    int32_t parent
    int32_t child
    int32_t size        # of the parent
    int64_t first       # the parent's first state
    int64_t stride      # of the parent, in the child's table
    int64_t message     # where its pi message starts; its lambda message follows
    Arc* next           # from the same parent, within the core


cdef struct Variable:
    int32_t size
    int64_t first       # its first state, among all
    int64_t entries
    const double* table
    double* logs        # of the table, for mean field
    Arc* arcs           # from its parents, up to `end`
    Arc* end
    Arc* out            # the first to a child in the core
    bint has_zeros
    bint is_core
    bint is_needed
    bint is_queued


# A choice in the search for a possible case, with what is needed to take it back.
cdef struct Decision:
    int32_t variable
    int32_t state
    int32_t place       # in the order of the search
    int64_t removed


@cython.final
cdef class Beliefs:
    """An estimate of the posterior of each target, by either method. One object serves one run."""

    cdef readonly int64_t iterations
    cdef readonly bint converged
    cdef readonly double log_bound
    cdef readonly object values  # all states, variable after variable

    cdef Model model
    cdef Arena arena
    cdef Meter* meter
    cdef Variable* variables
    cdef int32_t* core           # parents first
    cdef int32_t* tour           # the same, breadth first along arcs of either direction
    cdef int32_t count           # of the core
    cdef int32_t widest
    cdef int64_t message_count
    cdef uint8_t* is_allowed
    cdef double* beliefs
    cdef Numbers numbers
    cdef int64_t most_iterations
    cdef double tolerance

    def __cinit__(self, Model model not None, targets, dict allowed, Budget budget not None):
        cdef int64_t states = model.state_starts[model.count]
        cdef Variable* own
        self.model, self.arena, self.meter = model, Arena(budget), &budget.meter
        self.variables = <Variable*>self.arena.zeros(model.count, sizeof(Variable))
        self.beliefs = <double*>self.arena.zeros(states, sizeof(double))
        self.is_allowed = <uint8_t*>memset(self.arena.take(states, 1), True, states)
        self.lay_out()
        for variable in targets:
            self.variables[<int32_t>variable].is_needed = True
        for variable, seen in allowed.items():
            own = self.variables + <int32_t>variable
            own.is_needed = own.is_core = True
            memset(self.is_allowed + own.first, False, own.size)
            for state in seen:
                self.is_allowed[own.first + <int32_t>state] = True
        self.load_ancestors()
        self.plan_tour()

    def __dealloc__(self):
        release(self.meter, self.numbers.data)

    def propagate(self, int64_t iterations, double tolerance):
        """Run belief propagation. Returns False if that proves the evidence impossible."""
        if not self.pass_messages(iterations, tolerance):
            return False
        self.finish()
        return True

    def fit_mean_field(self, int64_t iterations, double tolerance, int64_t guiding_iterations):
        """Run mean field, from a likely case. Returns whether the evidence is possible."""
        if not (self.pass_messages(guiding_iterations, tolerance) and CaseSearch(self).run()):
            return False
        cdef double* scratch = <double*>self.arena.take(2 * self.widest, sizeof(double))
        cdef int32_t index
        self.iterations, self.converged = 0, False
        with nogil:
            self.take_logs()
            while self.iterations < iterations and not self.converged:
                self.iterations += 1
                self.converged = True
                for index in range(self.count):
                    self.ascend(self.variables + self.core[index], scratch)
        self.log_bound = math.fsum([self.bound_term(self.core[index]) for index in range(self.count)])
        self.finish()
        return True

    cdef int lay_out(self) except -1:
        cdef Model model = self.model
        cdef Arc* arc = <Arc*>self.arena.zeros(model.parent_starts[model.count], sizeof(Arc))
        cdef Variable* own
        cdef int32_t variable, parent
        cdef int64_t link, stride
        for variable in range(model.count):
            own = self.variables + variable
            own.size, own.first, own.arcs = model.sizes[variable], model.state_starts[variable], arc
            own.table = &model.centre[model.entry_starts[variable]]
            own.entries = stride = model.entry_starts[variable + 1] - model.entry_starts[variable]
            self.widest = max(self.widest, own.size)
            for link in range(model.parent_starts[variable], model.parent_starts[variable + 1]):
                parent = model.parents[link]
                if model.sizes[parent] > 1:
                    stride //= model.sizes[parent]
                    arc.parent, arc.child, arc.size = parent, variable, model.sizes[parent]
                    arc.first, arc.stride = model.state_starts[parent], stride
                    arc += 1
            own.end = arc
        return 0

    cdef int load_ancestors(self) except -1:
        cdef Variable* own
        cdef Variable* parent
        cdef Arc* arc
        cdef int32_t index, variable
        for index in reversed(range(self.model.count)):
            variable = self.model.order[index]
            own = self.variables + variable
            if not own.is_needed:
                continue
            spend(self.meter, 500 + own.entries)
            self.model.load(variable)
            own.has_zeros = self.model.has_zeros[variable]
            arc = own.arcs
            while arc < own.end:
                parent = self.variables + arc.parent
                parent.is_needed = True
                if own.is_core:
                    parent.is_core = True
                    arc.next, arc.message = parent.out, self.message_count
                    parent.out = arc
                    self.message_count += 2 * arc.size
                arc += 1
        self.core = <int32_t*>self.arena.take(self.model.count, sizeof(int32_t))
        for index in range(self.model.count):
            if self.variables[self.model.order[index]].is_core:
                self.core[self.count] = self.model.order[index]
                self.count += 1
        return 0

    cdef int plan_tour(self) except -1:
        """In this order, one pass back and one forth are exact on a polytree."""
        cdef uint8_t* is_seen = <uint8_t*>self.arena.zeros(self.model.count, 1)
        cdef int32_t index, done = 0, found = 0
        cdef Variable* own
        cdef Arc* arc
        self.tour = <int32_t*>self.arena.take(self.count, sizeof(int32_t))
        for index in range(self.count):
            found = visit(self.core[index], is_seen, self.tour, found)
            while done < found:
                own = self.variables + self.tour[done]
                done += 1
                arc = own.arcs
                while arc < own.end:
                    found = visit(arc.parent, is_seen, self.tour, found)
                    arc += 1
                arc = own.out
                while arc:
                    found = visit(arc.child, is_seen, self.tour, found)
                    arc = arc.next
        return 0

    cdef int pass_messages(self, int64_t iterations, double tolerance) except -1:
        cdef int is_possible
        self.most_iterations, self.tolerance = iterations, tolerance
        allocate(&self.numbers, self.meter, self.message_count + 3 * <int64_t>self.widest)
        with nogil:
            is_possible = run_in_range(&self.numbers, start[double], start[Wide], <void*>self)
        return is_possible

    cdef inline void believe(self, int64_t state, double value) noexcept nogil:
        if fabs(value - self.beliefs[state]) > self.tolerance * max(value, self.beliefs[state]):
            self.converged = False
        self.beliefs[state] = value

    cdef int take_logs(self) except -1 nogil:
        cdef Variable* own
        cdef int64_t index, at, entries = 0
        for index in range(self.count):
            entries += self.variables[self.core[index]].entries
        cdef double* logs = <double*>self.arena.take(entries, sizeof(double))
        for index in range(self.count):
            own = self.variables + self.core[index]
            own.logs = logs
            for at in range(own.entries):
                spend(self.meter, 10)
                logs[at] = log(own.table[at]) if own.table[at] else -INFINITY
            logs += own.entries
        return 0

    cdef int ascend(self, Variable* own, double* scores) except -1 nogil:
        """Give one variable the distribution that is best, with the others held.

        A state that could meet a zero gets none. So the bound, which starts finite, stays so.
        """
        cdef double* belief = self.beliefs + own.first
        cdef double* old = scores + own.size
        cdef double best = -INFINITY, total = 0
        cdef Variable* child
        cdef Arc* arc
        cdef int32_t state
        for state in range(own.size):
            old[state], belief[state], scores[state] = belief[state], 0, -INFINITY
        for state in range(own.size):
            if not self.is_allowed[own.first + state]:
                continue
            spend(self.meter, 20 + own.entries)
            belief[state] = 1
            scores[state] = expected_log(own, own.arcs, own.logs, self.beliefs)
            arc = own.out
            while arc and scores[state] > -INFINITY:
                child = self.variables + arc.child
                spend(self.meter, 10 + child.entries // own.size)
                scores[state] += expected_log(child, child.arcs, child.logs, self.beliefs)
                arc = arc.next
            belief[state], best = 0, max(best, scores[state])
        for state in range(own.size):
            scores[state] = exp(scores[state] - best)
            total += scores[state]
        for state in range(own.size):
            belief[state] = old[state]
            self.believe(own.first + state, scores[state] / total)
        return 0

    cdef double bound_term(self, int32_t variable) except? -1:
        """The expected logarithm of its table and its entropy, less what rounding may have added."""
        cdef Variable* own = self.variables + variable
        cdef double energy = expected_log(own, own.arcs, own.logs, self.beliefs), entropy = 0
        cdef int64_t state, terms = own.size
        cdef Arc* arc = own.arcs
        spend(self.meter, 50 + own.entries)
        for state in range(own.first, own.first + own.size):
            if self.beliefs[state]:
                entropy -= self.beliefs[state] * log(self.beliefs[state])
        while arc < own.end:
            terms += arc.size
            arc += 1
        return energy + entropy - ROUNDING * terms * (1 + entropy - energy)

    cdef int finish(self) except -1:
        """Give beliefs to the variables outside the core, and hand all of them over."""
        cdef int64_t index, state, states = self.model.state_starts[self.model.count]
        cdef double[::1] values = np.empty(states)
        cdef Variable* own
        with nogil:
            for index in range(self.model.count):
                own = self.variables + self.model.order[index]
                if own.is_needed and not own.is_core:
                    spend(self.meter, 20 + own.entries)
                    predict(own, own.arcs, own.table, 1, self.beliefs)
                    normalise(self.beliefs + own.first, own.size)
            for state in range(states):
                values[state] = self.beliefs[state]
        self.values = values.base
        return 0


cdef inline int32_t visit(int32_t variable, uint8_t* is_seen, int32_t* tour, int32_t found) noexcept:
    if is_seen[variable]:
        return found
    is_seen[variable], tour[found] = True, variable
    return found + 1


cdef void predict(
    const Variable* own, const Arc* arc, const double* table, double weight, double* beliefs
) noexcept nogil:
    """Add up a variable's rows, as if its parents were independent."""
    cdef int32_t state
    if arc == own.end:
        for state in range(own.size):
            beliefs[own.first + state] += weight * table[state]
        return
    for state in range(arc.size):
        if beliefs[arc.first + state]:
            predict(own, arc + 1, table + state * arc.stride, weight * beliefs[arc.first + state], beliefs)


# Belief propagation


cdef int start(void* owner, real* messages, bint is_retry) except -1 nogil:
    return iterate(<Beliefs>owner, messages)


cdef int iterate(Beliefs self, real* messages) except -1 nogil:
    """Returns False if a belief is all zero. Each zero is proved, so the evidence is impossible."""
    cdef int64_t index
    for index in range(self.message_count):
        assign(messages + index, 1)
    for index in range(self.count):
        if not update(self, self.core[index], messages, True):
            return False
    self.iterations, self.converged = 0, False
    while self.iterations < self.most_iterations and not self.converged:
        if real is double:
            if left_range():  # the run on wide numbers will answer
                return False
        self.iterations += 1
        self.converged = True
        for index in range(1 - self.count, self.count):  # to the tour's start, and back
            if not update(self, self.tour[max(index, -index)], messages, index >= 0):
                return False
    return True


cdef int update(Beliefs self, int32_t variable, real* messages, bint sets_belief) except -1 nogil:
    """Send a variable's messages to its parents and its children, as Pearl does."""
    cdef const Variable* own = self.variables + variable
    cdef real* below = messages + self.message_count  # the evidence, times the lambda messages
    cdef real* above = below + own.size               # the rows, weighed by the pi messages
    cdef real* belief = above + own.size
    cdef real* sent
    cdef real one
    cdef Arc* arc
    cdef int32_t state
    spend(self.meter, 50 + (2 if real is double else 10) * own.entries)
    assign(&one, 1)
    for state in range(own.size):
        assign(below + state, self.is_allowed[own.first + state])
        assign(above + state, 0)
    # A child's pi message leaves out its own lambda message: first come those before it.
    arc = own.out
    while arc:
        sent = messages + arc.message
        for state in range(own.size):
            sent[state] = below[state]
            below[state] = times(below[state], sent[own.size + state])
        arc = arc.next
    arc = own.arcs
    while arc < own.end:
        memset(messages + arc.message + arc.size, 0, arc.size * sizeof(real))
        arc += 1
    weigh(own, own.arcs, own.table, one, messages, below)
    for state in range(own.size):
        belief[state] = times(above[state], below[state])
    if not normalise(belief, own.size):
        return False
    for state in range(own.size if sets_belief else 0):
        if real is double:
            self.believe(own.first + state, belief[state])
        else:
            self.believe(own.first + state, to_double(belief[state]))
    arc = own.arcs
    while arc < own.end:
        normalise(messages + arc.message + arc.size, arc.size)
        arc += 1
    # Then come those after it. The list stays turned round, since any order serves.
    arc = reversed_arcs(own.out)
    self.variables[variable].out = arc
    while arc:
        sent = messages + arc.message
        for state in range(own.size):
            sent[state] = times(sent[state], above[state])
            above[state] = times(above[state], sent[own.size + state])
        normalise(sent, own.size)
        arc = arc.next
    return True


cdef inline Arc* reversed_arcs(Arc* arc) noexcept nogil:
    cdef Arc* head = NULL
    cdef Arc* rest
    while arc:
        rest = arc.next
        arc.next = head
        head = arc
        arc = rest
    return head


cdef real weigh(
    const Variable* own, const Arc* arc, const double* table, real weight, real* messages, real* below
) noexcept nogil:
    """One pass over a table gives all its messages. Returns the likelihood of this part of it.

    A parent's state with a pi message of zero is impossible, so its lambda message can be zero too.
    """
    cdef real* above = below + own.size
    cdef real* pi
    cdef real total, part
    cdef int32_t state
    assign(&total, 0)
    if arc == own.end:
        for state in range(own.size):
            above[state] = plus(above[state], scaled(weight, table[state]))
            total = plus(total, scaled(below[state], table[state]))
        return total
    pi = messages + arc.message
    for state in range(arc.size):
        if not is_zero(pi[state]):
            part = weigh(own, arc + 1, table + state * arc.stride, times(weight, pi[state]), messages, below)
            pi[arc.size + state] = plus(pi[arc.size + state], times(weight, part))
            total = plus(total, times(pi[state], part))
    return total


cdef inline bint normalise(real* values, int32_t size) noexcept nogil:
    """Returns whether any is positive."""
    cdef real total = values[0]
    cdef int32_t state
    for state in range(1, size):
        total = plus(total, values[state])
    if is_zero(total):
        return False
    for state in range(size):
        if real is double:
            values[state] /= total
        else:
            values[state] = quotient(values[state], total)
            values[state].exponent = max(values[state].exponent, LEAST_EXPONENT)
    return True


# Mean field


cdef double expected_log(
    const Variable* own, const Arc* arc, const double* logs, const double* beliefs
) noexcept nogil:
    """Minus infinity if a zero can occur, however small the product of its beliefs."""
    cdef double total = 0
    cdef int32_t state
    if arc == own.end:
        for state in range(own.size):
            if beliefs[own.first + state]:
                total += beliefs[own.first + state] * logs[state]
        return total
    for state in range(arc.size):
        if beliefs[arc.first + state]:
            total += beliefs[arc.first + state] * expected_log(
                own, arc + 1, logs + state * arc.stride, beliefs
            )
    return total


@cython.final
cdef class CaseSearch:
    """Backtracking with arc consistency, for a case of positive probability with the evidence.

    It follows the beliefs, the surest first, so that what is forced falls on those in doubt.
    """

    cdef Beliefs owner
    cdef Variable* variables
    cdef uint8_t* is_left       # for each state
    cdef uint8_t* is_supported
    cdef int64_t* trail         # the states that were removed
    cdef int64_t removed
    cdef int32_t* queue         # the tables to look at again
    cdef int32_t waiting
    cdef Decision* decisions
    cdef const int32_t[::1] order

    def __cinit__(self, Beliefs owner not None):
        cdef int64_t state, best, states = owner.model.state_starts[owner.model.count]
        cdef double[::1] doubts = np.zeros(owner.count)
        cdef int32_t[::1] core = np.empty(owner.count, np.int32)
        cdef Variable* own
        cdef int32_t index
        self.owner, self.variables = owner, owner.variables
        self.is_left = <uint8_t*>owner.arena.take(states, 1)
        self.is_supported = <uint8_t*>owner.arena.zeros(states, 1)
        self.trail = <int64_t*>owner.arena.take(states, sizeof(int64_t))
        self.queue = <int32_t*>owner.arena.take(owner.count, sizeof(int32_t))
        self.decisions = <Decision*>owner.arena.take(owner.count, sizeof(Decision))
        for state in range(states):
            self.is_left[state] = owner.is_allowed[state]
        for index in range(owner.count):
            core[index] = owner.core[index]
            own = self.variables + core[index]
            best = own.first + self.likeliest(own)
            for state in range(own.first, own.first + own.size):
                doubts[index] += owner.beliefs[state] * (state != best)
            self.enqueue(core[index])
        self.order = core.base[np.argsort(doubts, kind="stable")]

    cdef int run(self) except -1 nogil:
        """Make the beliefs sure of such a case. Returns whether there is one."""
        cdef int32_t variable, state, other, place = 0, depth = 0, culprit = -1
        cdef Variable* own
        cdef Decision last
        if not self.propagate():
            return False
        while True:
            # The variable of the last conflict goes first, which finds the choice at fault sooner.
            if culprit >= 0 and not self.is_open(culprit):
                culprit = -1
            while place < self.owner.count and not self.is_open(self.order[place]):
                place += 1
            if place == self.owner.count:
                break
            variable = self.order[place] if culprit < 0 else culprit
            own = self.variables + variable
            state = self.likeliest(own)
            self.decisions[depth] = Decision(variable, state, place, self.removed)
            depth += 1
            for other in range(own.size):
                if other != state:
                    self.remove(variable, other)
            while not self.propagate():
                if depth == 0:
                    return False
                depth -= 1
                last, culprit = self.decisions[depth], variable
                while self.removed > last.removed:
                    self.removed -= 1
                    self.is_left[self.trail[self.removed]] = True
                place = last.place
                self.remove(last.variable, last.state)
        for place in range(self.owner.count):
            own = self.variables + self.order[place]
            for state in range(own.size):
                self.owner.beliefs[own.first + state] = self.is_left[own.first + state]
        return True

    cdef bint is_open(self, int32_t variable) noexcept nogil:
        cdef int32_t state, left = 0
        for state in range(self.variables[variable].size):
            left += self.is_left[self.variables[variable].first + state]
        return left > 1

    cdef int32_t likeliest(self, const Variable* own) noexcept nogil:
        cdef const double* belief = self.owner.beliefs + own.first
        cdef int32_t state, best = -1
        for state in range(own.size):
            if self.is_left[own.first + state] and (best < 0 or belief[state] > belief[best]):
                best = state
        return best

    cdef void enqueue(self, int32_t variable) noexcept nogil:
        if self.variables[variable].has_zeros and not self.variables[variable].is_queued:
            self.variables[variable].is_queued = True
            self.queue[self.waiting] = variable
            self.waiting += 1

    cdef void remove(self, int32_t variable, int32_t state) noexcept nogil:
        cdef int64_t at = self.variables[variable].first + state
        cdef Arc* arc = self.variables[variable].out
        if not self.is_left[at]:
            return
        self.is_left[at], self.trail[self.removed] = False, at
        self.removed += 1
        self.enqueue(variable)
        while arc:
            self.enqueue(arc.child)
            arc = arc.next

    cdef int propagate(self) except -1 nogil:
        """Remove the states that some table has no positive entry for. False if one has none."""
        cdef bint is_possible = True
        cdef int32_t variable
        cdef Variable* own
        cdef Arc* arc
        spend(self.owner.meter, 50)
        while self.waiting:
            self.waiting -= 1
            variable = self.queue[self.waiting]
            own = self.variables + variable
            spend(self.owner.meter, 50 + own.entries * is_possible)
            is_possible = is_possible and self.mark_support(own, own.arcs, own.table)
            if is_possible:
                self.keep_supported(variable)
                arc = own.arcs
                while arc < own.end:
                    self.keep_supported(arc.parent)
                    arc += 1
            own.is_queued = False
        return is_possible

    cdef bint mark_support(self, const Variable* own, const Arc* arc, const double* table) noexcept nogil:
        cdef bint is_any = False
        cdef int32_t state
        if arc == own.end:
            for state in range(own.size):
                if self.is_left[own.first + state] and table[state]:
                    self.is_supported[own.first + state] = is_any = True
            return is_any
        for state in range(arc.size):
            if self.is_left[arc.first + state]:
                if self.mark_support(own, arc + 1, table + state * arc.stride):
                    self.is_supported[arc.first + state] = is_any = True
        return is_any

    cdef void keep_supported(self, int32_t variable) noexcept nogil:
        cdef uint8_t* is_supported = self.is_supported + self.variables[variable].first
        cdef int32_t state
        for state in range(self.variables[variable].size):
            if not is_supported[state]:
                self.remove(variable, state)
            is_supported[state] = False
