"""Splitting a circuit into modules: parts that share no event with the rest."""

cimport cython
from libc.stdint cimport INT32_MAX, int32_t, int64_t
from libc.string cimport memcpy, memset

from credal._budget cimport Arena, Budget, spend


cdef enum:
    UNSEEN = -1
    NO_LITERAL = 0x7F7F7F7F


@cython.final
cdef class Module:
    @property
    def size(self):
        """The number of its gates' inputs."""
        return self.gates[self.gate_count].first

    def targets(self):
        """The variables by which the outputs differ: those that their gates take in both signs."""
        cdef int32_t gate, at
        cdef set found = set()
        for gate in self.outputs if len(self.outputs) > 1 else ():
            for at in range(self.gates[gate].first, self.gates[gate + 1].first) if gate >= 0 else ():
                found.add(~self.literals[at])
        return {own // 2 for own in found if own >= 0 and own ^ 1 in found}

    def gate_inputs(self):
        """Each gate's inputs, without signs. The variables are numbered first, and the gates next."""
        cdef int32_t gate, at, count = len(self.inputs)
        return [
            [
                ~self.literals[at] >> 1 if self.literals[at] < 0 else count + self.literals[at]
                for at in range(self.gates[gate].first, self.gates[gate + 1].first)
            ]
            for gate in range(self.gate_count)
        ]


@cython.final
cdef class Graph:
    """What some outputs reach of a circuit.

    `uses` counts how often each node is an input or an output. Events count as modules.
    """

    cdef Arena arena
    cdef Budget budget
    cdef readonly int32_t count
    cdef int32_t* thresholds
    cdef int32_t* starts    # a last node has the outputs as its inputs
    cdef int32_t* literals
    cdef int32_t* local     # for each literal, its literal in its module
    cdef int32_t* signs     # for each module, the sign that its variable stands for
    cdef int32_t* stack
    cdef int32_t* cursors
    cdef Gate* gates
    cdef int32_t* gate_literals
    cdef readonly list uses
    cdef readonly list is_module

    def __cinit__(self, list thresholds, list inputs, outputs, Budget budget not None):
        cdef int32_t node, literal, at = 0
        self.budget, self.arena, self.count = budget, Arena(budget), len(inputs)
        every = [*inputs, outputs]
        self.thresholds = self.integers(self.count + 1)
        self.starts = self.integers(self.count + 2)
        self.literals = self.integers(sum([len(own) for own in every]))
        self.stack, self.cursors = self.integers(self.count + 1), self.integers(self.count + 1)
        for node, own in enumerate(every):
            self.starts[node] = at
            self.thresholds[node] = thresholds[node] if node < self.count else 1
            for literal in own:
                if not 0 <= literal < 2 * node:
                    raise ValueError("an input must come before its gate")
                self.literals[at] = literal
                at += 1
        self.starts[self.count + 1] = at
        spend(&budget.meter, 30 * <int64_t>at)
        self.find_modules()

    cdef int32_t* integers(self, int64_t count) except NULL:
        return <int32_t*>self.arena.zeros(count + 1, sizeof(int32_t))

    cdef int find_modules(self) except -1:
        """A gate is one if all below it is visited only while it is (Dutuit and Rauzy, 1996)."""
        cdef int32_t node, child, at, earliest, latest, depth = 0, date = 0
        cdef int32_t* first = self.integers(self.count)
        cdef int32_t* last = self.integers(self.count)
        cdef int32_t* left = self.integers(self.count)
        cdef int32_t* uses = self.integers(self.count)
        self.stack[0], self.cursors[0] = self.count, self.starts[self.count]
        while depth >= 0:
            node, at = self.stack[depth], self.cursors[depth]
            date += 1
            if at == self.starts[node + 1]:
                left[node] = date
                depth -= 1
                continue
            self.cursors[depth] += 1
            child = self.literals[at] >> 1
            last[child] = date
            uses[child] += 1
            if uses[child] == 1:
                first[child] = date
                depth += 1
                self.stack[depth], self.cursors[depth] = child, self.starts[child]
        self.uses, self.is_module = [uses[node] for node in range(self.count)], []
        for node in range(self.count):
            earliest, latest = INT32_MAX, 0
            for at in range(self.starts[node], self.starts[node + 1] if uses[node] else 0):
                child = self.literals[at] >> 1
                earliest, latest = min(earliest, first[child]), max(latest, last[child])
            self.is_module.append(earliest > first[node] and latest <= left[node])
            first[node], last[node] = min(first[node], earliest), max(last[node], latest)
        return 0

    def modules(self, list outputs):
        """The modules that some of its outputs reach, each before its user, and last the top.

        A module's variable is true when the module has the sign in which it is first used.
        """
        cdef int32_t node, size = self.starts[self.count + 1]
        cdef Module module
        if self.local == NULL:
            self.local = <int32_t*>self.arena.take(2 * self.count, sizeof(int32_t))
            memset(self.local, 0x7F, 2 * self.count * sizeof(int32_t))
            self.signs = self.integers(self.count)
            self.gates = <Gate*>self.arena.take(2 * self.count + size + 1, sizeof(Gate))
            self.gate_literals = self.integers(2 * <int64_t>size)
        found = [self.cut_out(-1, outputs)]
        for module in found:
            for node in module.inputs:
                if self.thresholds[node]:
                    found.append(self.cut_out(node, [2 * node + self.signs[node]]))
        return found[::-1]

    cdef Module cut_out(self, int32_t top, list outputs):
        """Variables are numbered depth first, and a gate's own before those further down."""
        cdef Module module = Module()
        cdef int32_t literal, child, at, depth, size = 0
        module.budget, module.arena, module.node = self.budget, self.arena, top
        module.inputs, module.outputs = [], []
        for output in outputs:
            depth, literal = -1, output
            if literal < 2 or self.is_new(module, literal, literal >> 1 == top):
                depth, self.stack[0], self.cursors[0] = 0, literal, UNSEEN
            while depth >= 0:
                literal = self.stack[depth]
                if self.cursors[depth] == UNSEEN:
                    self.cursors[depth] = self.starts[literal >> 1]
                    for at in range(self.starts[literal >> 1], self.starts[(literal >> 1) + 1]):
                        self.is_new(module, self.literals[at] ^ literal & 1, False)
                at = self.cursors[depth]
                if at < self.starts[(literal >> 1) + 1]:
                    self.cursors[depth] += 1
                    child = self.literals[at] ^ literal & 1
                    if self.is_new(module, child, False):
                        depth += 1
                        self.stack[depth], self.cursors[depth] = child, UNSEEN
                    continue
                size = self.add_gate(module, literal, size)
                depth -= 1
            module.outputs.append(self.local[<int32_t>output])
        self.gates[module.gate_count].first = size
        module.gates = <Gate*>self.arena.take(module.gate_count + 1, sizeof(Gate))
        module.literals = self.integers(size)
        memcpy(module.gates, self.gates, (module.gate_count + 1) * sizeof(Gate))
        memcpy(module.literals, self.gate_literals, size * sizeof(int32_t))
        return module

    cdef bint is_new(self, Module module, int32_t literal, bint is_top) except -1:
        """Whether a literal is a gate that the module still lacks. A variable is entered at once."""
        cdef int32_t node = literal >> 1
        if is_top:
            self.local[literal] = self.local[literal ^ 1] = NO_LITERAL
        elif self.local[literal] == NO_LITERAL and self.is_module[node]:
            self.signs[node] = literal & 1 if self.thresholds[node] else 0
            self.local[2 * node + self.signs[node]] = ~(2 * len(module.inputs))
            self.local[2 * node + 1 - self.signs[node]] = ~(2 * len(module.inputs) + 1)
            module.inputs.append(node)
        return self.local[literal] == NO_LITERAL

    cdef int32_t add_gate(self, Module module, int32_t literal, int32_t size) noexcept:
        """Not at least k of n is at least n - k + 1 of their negations. False is one of none."""
        cdef int32_t at, node = literal >> 1, threshold = self.thresholds[node] if node else 1
        cdef int32_t negation = self.local[literal ^ 1] if node else NO_LITERAL
        if literal & 1:
            threshold = self.starts[node + 1] - self.starts[node] - threshold + 1
        self.gates[module.gate_count] = Gate(threshold, size, -1 if negation == NO_LITERAL else negation)
        self.local[literal] = module.gate_count
        module.gate_count += 1
        for at in range(self.starts[node], self.starts[node + 1]):
            self.gate_literals[size] = self.local[self.literals[at] ^ literal & 1]
            size += 1
        return size
