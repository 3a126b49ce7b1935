"""From a module's gates to its shared tree, in one order of the variables."""

cimport cython
from libc.stdint cimport INT64_MAX, int32_t, int64_t
from libc.stdlib cimport qsort

from credal._budget cimport Arena, Meter, spend
from credal._sharing cimport AND, FALSE, NOT, OR, TRUE, Operation, Workspace, variable_of
from credal._trees cimport Forest
from credal.solver.diagrams._modules cimport Gate, Module


cdef enum:
    FIRST_COLLECTION = 1 << 20  # splits
    UNUSED = -1


@cython.final
cdef class Compiler:
    """Works through the gates, and can pause. `order` lists the variables.

    With `chances` it prunes outward, where a subtree is reached less often than `least`. For each
    variable in the order, they are those of false and of true at its low end, and then at its high.
    """

    cdef Module module
    cdef Arena arena
    cdef Meter* meter
    cdef Workspace workspace
    cdef double least
    cdef int32_t* levels     # each variable's place in the order
    cdef int32_t* last_uses  # for each gate, the last gate that needs it
    # All that garbage collection keeps: each gate's tree; the present gate's `inputs`, deepest
    # first; and its `counts`, of which number k holds when k of the inputs taken so far do.
    cdef int32_t* trees
    cdef int32_t* inputs
    cdef int32_t* counts
    cdef int64_t root_count
    cdef int64_t* keys
    cdef int32_t gate
    cdef int32_t taken
    cdef int32_t count       # the next to be brought up to date, or zero
    cdef int64_t next_collection

    def __cinit__(self, Module module not None, order, chances=None, bint is_upper=False, double least=0):
        cdef int32_t at, widest = 1, variables = len(module.inputs)
        cdef double* numbers
        self.module, self.arena, self.meter = module, Arena(module.budget), &module.budget.meter
        self.workspace = Workspace(Forest((2,) * variables, False, module.budget), len(module.outputs) + 1)
        self.levels = <int32_t*>self.arena.take(variables, sizeof(int32_t))
        for at, variable in enumerate(order):
            self.levels[<int32_t>variable] = at
        if chances is not None:
            numbers = <double*>self.arena.take(4 * variables, sizeof(double))
            for at in range(4 * variables):
                numbers[at] = chances[at]
            self.workspace.chances, self.workspace.is_upper, self.least = numbers, is_upper, least
        for at in range(module.gate_count):
            widest = max(widest, module.gates[at + 1].first - module.gates[at].first)
        self.root_count = module.gate_count + 2 * <int64_t>widest + 1
        self.trees = <int32_t*>self.arena.take(self.root_count, sizeof(int32_t))
        self.inputs, self.counts = self.trees + module.gate_count, self.trees + module.gate_count + widest
        self.keys = <int64_t*>self.arena.take(widest, sizeof(int64_t))
        for at in range(self.root_count):
            self.trees[at] = FALSE
        self.taken, self.next_collection = UNUSED, FIRST_COLLECTION
        self.find_last_uses()

    cdef int find_last_uses(self) except -1:
        cdef Module module = self.module
        cdef int32_t gate, at, literal
        self.last_uses = <int32_t*>self.arena.take(module.gate_count, sizeof(int32_t))
        for gate in range(module.gate_count):
            self.last_uses[gate] = UNUSED
        for literal in module.outputs:
            if literal >= 0:
                self.last_uses[literal] = module.gate_count
        for gate in range(module.gate_count - 1, -1, -1):
            if self.last_uses[gate] == UNUSED:
                continue
            if self.is_negation(gate):
                literal = module.gates[gate].negation
                self.last_uses[literal] = max(self.last_uses[literal], gate)
                continue
            for at in range(module.gates[gate].first, module.gates[gate + 1].first):
                literal = module.literals[at]
                if literal >= 0:
                    self.last_uses[literal] = max(self.last_uses[literal], gate)
        return 0

    cdef inline bint is_negation(self, int32_t gate) noexcept nogil:
        """The negation of a pruned tree would be a bound on the wrong side."""
        return self.module.gates[gate].negation >= 0 and self.workspace.chances == NULL

    @property
    def progress(self):
        """How far it has come. This means the same in every order."""
        return self.gate, self.taken

    def run(self, double work):
        """Go on for so much work. Returns whether all gates are done."""
        self.workspace.pause_at = self.meter.work + <int64_t>min(work, 2.0 ** 62)
        with nogil:
            while self.gate < self.module.gate_count:
                if self.last_uses[self.gate] != UNUSED:
                    if not (self.negate() if self.is_negation(self.gate) else self.count_up()):
                        break
                self.gate += 1
        self.workspace.pause_at = INT64_MAX
        return self.gate == self.module.gate_count

    cdef int negate(self) except -1 nogil:
        cdef const Gate* gate = self.module.gates + self.gate
        if not self.workspace.combine(NOT, self.trees[gate.negation], FALSE, self.trees + self.gate):
            return False
        if self.last_uses[gate.negation] == self.gate:
            self.trees[gate.negation] = FALSE
        return True

    cdef int tree_of(self, int32_t literal, int32_t* node) except -1 nogil:
        if literal >= 0:
            node[0] = self.trees[literal]
            return 0
        literal = ~literal
        return self.workspace.add(self.levels[literal >> 1], ~(literal & 1), ~(1 - (literal & 1)), node)

    cdef int start_gate(self, const int32_t* literals, int32_t size) except -1 nogil:
        """An input above all those taken before it costs only its own size."""
        cdef int32_t at
        spend(self.meter, 50 * size)
        for at in range(size):
            self.tree_of(literals[at], self.inputs + at)
            self.keys[at] = (<int64_t>variable_of(self.workspace.pool, self.inputs[at]) << 32) + size - at
        qsort(self.keys, size, sizeof(int64_t), falling)
        for at in range(size):
            self.keys[at] = self.inputs[size - (self.keys[at] & 0xFFFFFFFFLL)]
        for at in range(size):
            self.inputs[at] = self.keys[at]
            if literals[at] >= 0 and self.last_uses[literals[at]] == self.gate:
                self.trees[literals[at]] = FALSE
        self.taken, self.count, self.counts[0] = 0, 0, TRUE
        return 0

    cdef int count_up(self) except -1 nogil:
        """Only the counts that can still lead to the threshold are kept."""
        cdef const Gate* gate = self.module.gates + self.gate
        cdef int32_t both, least, size = gate[1].first - gate.first
        if self.taken == UNUSED:
            self.start_gate(self.module.literals + gate.first, size)
        while self.taken < size:
            least = gate.threshold - (size - 1 - self.taken)
            if self.count == 0:
                self.count = min(gate.threshold, self.taken + 1)
            while self.count >= max(least, 1):
                self.tidy()
                if not (
                    self.step(AND, self.inputs[self.taken], self.counts[self.count - 1], &both)
                    and self.step(OR, self.counts[self.count], both, self.counts + self.count)
                ):
                    return False
                self.count -= 1
            if least > 0:
                self.counts[least - 1] = FALSE
            self.inputs[self.taken], self.count = FALSE, 0
            self.taken += 1
        self.trees[self.gate], self.taken = self.counts[gate.threshold], UNUSED
        self.counts[gate.threshold] = FALSE
        return True

    cdef int step(self, Operation operation, int32_t first, int32_t second, int32_t* node) except -1 nogil:
        if self.workspace.chances == NULL:
            return self.workspace.combine(operation, first, second, node)
        # Only whole steps are kept, so each count makes both of its steps or neither.
        return (operation == OR or self.meter.work <= self.workspace.pause_at) and (
            self.workspace.combine_pruned(operation, first, second, self.least, node)
        )

    cdef inline int tidy(self) except -1 nogil:
        if self.workspace.pool.split_count > self.next_collection:
            self.workspace.collect(self.trees, self.root_count, True)
            self.next_collection = max(FIRST_COLLECTION, 3 * <int64_t>self.workspace.pool.split_count)
        return 0

    def finish(self):
        """The tree that is k where the k-th output holds, and zero where none does."""
        cdef int32_t literal, number, own, root = FALSE
        for number, literal in enumerate(self.module.outputs, 1):
            with nogil:
                self.tree_of(literal, &own)
                self.workspace.combine(AND, own, ~number, &own)
                self.workspace.combine(OR, root, own, &root)
        return self.workspace.finish(root)

    def bounds(self):
        """Of a pruned module: the bound on each output's probability."""
        cdef int32_t literal, root
        found = []
        for literal in self.module.outputs:
            self.tree_of(literal, &root)
            found.append(self.workspace.bound(root))
        return found


cdef int falling(const void* first, const void* second) noexcept nogil:
    cdef int64_t one = (<const int64_t*>first)[0], other = (<const int64_t*>second)[0]
    return (one < other) - (one > other)
