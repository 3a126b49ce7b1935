"""Standard and binary probability trees: pools, building, restrict, combine and marginalize."""

cimport cython
from libc.math cimport frexp, ldexp
from libc.stdint cimport INT64_MAX, int32_t, int64_t, uint32_t
from libc.string cimport memcpy, memset

from credal._budget cimport Budget, Meter, release, reserve, spend

import numpy as np

from credal._budget import OutOfMemory


cdef int64_t MAX_POOL_ENTRIES = 2_000_000_000  # ids have 32 bits


class TooManyLeaves(Exception):
    """A walk passed the limit that it was given."""


@cython.final
@cython.no_gc_clear
cdef class Forest:
    """The variables, kind and budget that some trees share. Not for two threads at once."""

    def __cinit__(self, sizes, bint binary, Budget budget not None):
        cdef int32_t variable, size
        cdef Domain* domain = &self.domain
        self.budget = budget
        domain.meter = &budget.meter
        domain.binary = binary
        self.sizes = tuple(sizes)
        domain.variable_count = len(self.sizes)
        domain.widest = 1
        reserve(domain.meter, &domain.sizes, domain.variable_count * sizeof(int32_t))
        reserve(domain.meter, &domain.set_starts, (domain.variable_count + 1) * sizeof(int32_t))
        domain.set_starts[0] = 0
        for variable, size in enumerate(self.sizes):
            if size < 1:
                raise ValueError("a variable needs a state")
            domain.sizes[variable] = size
            domain.widest = max(domain.widest, size)
            domain.set_starts[variable + 1] = (
                domain.set_starts[variable] + ((size + 31) // 32 if binary else 1)
            )
        reserve(
            domain.meter, &domain.context,
            domain.set_starts[domain.variable_count] * sizeof(int32_t),
        )
        reset_context(domain)

    def __dealloc__(self):
        release(self.domain.meter, self.domain.sizes)
        release(self.domain.meter, self.domain.set_starts)
        release(self.domain.meter, self.domain.context)

    def from_table(self, const double[::1] table, const int32_t[::1] variables):
        """The tree of a flat C-order table, split in the order of its axes."""
        return self.from_rows(table, variables, None, NO_VARIABLE)

    def from_rows(
        self, const double[::1] numbers, const int32_t[::1] axes,
        const int32_t[::1] transparent, int32_t states,
    ):
        """The tree of a node, whose `axes` are its parents and itself, with `states` states.

        Each row has a transparent variable, or NO_VARIABLE if it is a point. `numbers` holds,
        for each row and then each state, the state's probability at each vertex.
        """
        cdef Tree tree = Tree(self)
        cdef Builder builder
        cdef const int32_t* choices = NULL
        cells = 1
        for variable in axes:
            cells *= self.sizes[variable]
        if transparent is not None:
            if cells != transparent.shape[0] * states:
                raise ValueError("each row needs a transparent variable")
            cells = states * sum([1 if v == NO_VARIABLE else self.sizes[v] for v in transparent])
            choices = &transparent[0]
        if cells != numbers.shape[0]:
            raise ValueError("the numbers do not fill the table")
        builder = Builder(&self.domain, &tree.pool, NULL, 0, NULL)
        try:
            with nogil:
                build(
                    &builder, &numbers[0], &axes[0] if axes.shape[0] else NULL, axes.shape[0],
                    choices, states,
                )
        finally:
            release(self.domain.meter, builder.nodes)
            release(self.domain.meter, builder.links)
        return tree

    def adopt(self, Tree tree not None, const int32_t[::1] renamed):
        """A copy of another forest's tree, in which variable v is `renamed[v]`."""
        cdef Tree copy
        cdef int32_t node, variable
        if tree.forest.domain.binary != self.domain.binary:
            raise ValueError("the tree is of another kind")
        for variable in tree.variables():
            if self.sizes[renamed[variable]] != tree.forest.sizes[variable]:
                raise ValueError("the tree does not fit this forest")
        copy = copied(tree, self)
        with nogil:
            for node in range(copy.pool.split_count):
                copy.pool.splits[node].variable = renamed[copy.pool.splits[node].variable]
        return copy


@cython.final
@cython.no_gc_clear
cdef class Tree:
    """A function from the variables of a forest to numbers. Forests and kernels make them."""

    def __cinit__(self, Forest forest not None):
        self.forest = forest

    def __dealloc__(self):
        if self.forest is not None:
            free_pool(self.forest.domain.meter, &self.pool)

    @property
    def root(self):
        return self.pool.root

    @property
    def size(self):
        """The number of nodes, leaves included."""
        if self.forest.domain.binary:
            return 2 * <int64_t>self.pool.split_count + 1
        return self.pool.link_count + 1

    @property
    def leaves(self):
        return self.size - self.pool.split_count

    def splits(self):
        """A shared tree's splits, children first: of each, the variable and the two children."""
        cdef int32_t node
        cdef int32_t[:, ::1] table = np.empty((3, self.pool.split_count), np.int32)
        if self.pool.link_count != 2 * self.pool.split_count:
            raise ValueError("the tree's variables must have two states")
        for node in range(self.pool.split_count):
            table[0, node] = self.pool.splits[node].variable
            table[1, node], table[2, node] = self.pool.links[2 * node], self.pool.links[2 * node + 1]
        return table.base

    def variables(self):
        """The variables on which the tree splits."""
        cdef int32_t node, variable, previous = NO_VARIABLE
        cdef set found = set()
        cdef unsigned char[::1] seen
        if self.pool.split_count * 16 < self.forest.domain.variable_count:
            for node in range(self.pool.split_count):
                found.add(self.pool.splits[node].variable)
            return found
        seen = np.zeros(self.forest.domain.variable_count + 1, np.uint8)
        with nogil:
            for node in range(self.pool.split_count):
                variable = self.pool.splits[node].variable
                if variable != previous:
                    seen[variable] = 1
                    previous = variable
        return set(np.flatnonzero(seen).tolist())

    def node(self, int32_t node):
        """A leaf's value, or a split's variable with the states and child of each branch."""
        cdef const Domain* domain = &self.forest.domain
        cdef Split split
        if not -self.pool.value_count <= node < self.pool.split_count:
            raise IndexError("no such node")
        if node < 0:
            return self.pool.values[~node]
        split = self.pool.splits[node]
        return split.variable, [
            (
                [
                    state for state in range(domain.sizes[split.variable])
                    if has_state(domain, branch_states(domain, &self.pool, split, branch), state)
                ] if domain.binary else [branch],
                self.pool.links[split.first + branch],
            )
            for branch in range(arity(domain, split.variable))
        ]

    def rescale(self):
        """Divide, in place, by the power of two that brings the largest value near one.

        Returns that power. Only the maker of a tree may call this.
        """
        cdef int32_t leaf
        cdef int exponent
        cdef double largest = 0, factor
        with nogil:
            for leaf in range(self.pool.value_count):
                largest = max(largest, abs(self.pool.values[leaf]))
            frexp(largest, &exponent)
            exponent = max(exponent, -1000)
            if -32 < exponent < 32:
                exponent = 0
            else:
                factor = ldexp(1, -exponent)
                for leaf in range(self.pool.value_count):
                    self.pool.values[leaf] *= factor
        return exponent

    def restrict(self, dict states):
        """The tree with each of some variables fixed at a state."""
        cdef Domain* domain = &self.forest.domain
        cdef int32_t variable, state
        for variable, state in states.items():
            if not 0 <= state < self.forest.sizes[variable]:
                raise IndexError("no such state")
        try:
            for variable, state in states.items():
                fix_state(domain, variable, available(domain, variable), state)
            return combine([self])
        finally:
            for variable in states:
                open_all(domain, variable, available(domain, variable))

    def fill(self, double[::1] table, const int32_t[::1] variables):
        """Write the tree's values to a flat C-order table over `variables`."""
        cdef Domain* domain = &self.forest.domain
        cdef int32_t[::1] states = np.zeros(domain.variable_count + 1, np.int32)
        cdef Py_ssize_t cell, axis
        with nogil:
            for cell in range(table.shape[0]):
                spend(domain.meter, 20)
                table[cell] = value_at(domain, &self.pool, &states[0])
                for axis in range(variables.shape[0] - 1, -1, -1):
                    states[variables[axis]] += 1
                    if states[variables[axis]] < domain.sizes[variables[axis]]:
                        break
                    states[variables[axis]] = 0


def combine(list trees, int32_t summed=NO_VARIABLE):
    """The product of some trees, with the variable `summed` marginalized out on the way."""
    cdef Walk walk = new_walk(&(<Tree?>trees[0]).forest.domain, summed, NO_VARIABLE)
    return walk_trees(trees, &walk, True)


cdef void free_pool(Meter* meter, Pool* pool) noexcept nogil:
    release(meter, pool.splits)
    release(meter, pool.links)
    release(meter, pool.values)
    release(meter, pool.unique)
    memset(pool, 0, sizeof(Pool))


cdef int copy_block(Meter* meter, void* address, const void* source, size_t size) except -1 nogil:
    if size:
        reserve(meter, address, size)
        memcpy((<void**>address)[0], source, size)
    return 0


cdef int copy_splits(Meter* meter, Pool* pool, const Pool* source) except -1 nogil:
    copy_block(meter, &pool.splits, source.splits, source.split_count * sizeof(Split))
    copy_block(meter, &pool.links, source.links, source.link_count * sizeof(int32_t))
    pool.split_count, pool.link_count, pool.root = source.split_count, source.link_count, source.root
    return 0


cdef Tree copied(Tree tree, Forest forest):
    cdef Tree copy = Tree(forest)
    cdef Meter* meter = forest.domain.meter
    with nogil:
        copy_splits(meter, &copy.pool, &tree.pool)
        copy_block(meter, &copy.pool.values, tree.pool.values, tree.pool.value_count * sizeof(double))
        copy.pool.value_count = tree.pool.value_count
    return copy


cdef int check_room(int64_t count) except -1 nogil:
    if count > MAX_POOL_ENTRIES:
        with gil:
            raise OutOfMemory("a tree has more nodes than 32-bit ids can name")
    return 0


cdef int resize_unique(Meter* meter, Pool* pool, int64_t slots) except -1 nogil:
    """Move the unique table to so many slots, a power of two; or start an empty one."""
    cdef Slot* table = NULL
    cdef int64_t old
    cdef uint32_t at, mask = slots - 1
    reserve(meter, &table, slots * sizeof(Slot))
    memset(table, 0, slots * sizeof(Slot))
    for old in range(<int64_t>pool.slot_mask + 1 if pool.unique != NULL else 0):
        if pool.unique[old].taken_by:
            at = pool.unique[old].hash & mask
            while table[at].taken_by:
                at = (at + 1) & mask
            table[at] = pool.unique[old]
    release(meter, pool.unique)
    pool.unique, pool.slot_mask = table, mask
    return 0


cdef void open_all(const Domain* domain, int32_t variable, int32_t* states) noexcept nogil:
    cdef int32_t word, words = set_words(domain, variable), spare = -domain.sizes[variable] & 31
    for word in range(words):
        states[word] = OPEN
    if domain.binary:
        states[words - 1] = <int32_t>(<uint32_t>OPEN >> spare)


cdef void reset_context(Domain* domain) noexcept nogil:
    cdef int32_t variable
    for variable in range(domain.variable_count):
        open_all(domain, variable, available(domain, variable))


cdef double value_at(const Domain* domain, const Pool* pool, const int32_t* states) noexcept nogil:
    cdef int32_t branch, node = pool.root
    cdef Split split
    while node >= 0:
        split = pool.splits[node]
        branch = states[split.variable]
        if domain.binary:
            branch = has_state(domain, branch_states(domain, pool, split, 1), branch)
        node = pool.links[split.first + branch]
    return pool.values[~node]


# Building ------------------------------------------------------------------------------------

cdef int build(
    Builder* builder, const double* numbers, const int32_t* axes, int32_t axis_count,
    const int32_t* transparent, int32_t states,
) except -1 nogil:
    cdef const int32_t* sizes = builder.domain.sizes
    cdef int64_t cell = 0
    cdef int32_t choice, vertex_count
    while True:
        choice = NO_VARIABLE if transparent == NULL else transparent[cell // states]
        vertex_count = 1 if choice == NO_VARIABLE else sizes[choice]
        spend(builder.domain.meter, 10 * vertex_count)
        reserve(
            builder.domain.meter, &builder.nodes, (builder.count + vertex_count) * sizeof(int32_t)
        )
        for _ in range(vertex_count):
            add_leaf(builder.domain.meter, builder.pool, numbers[0], builder.nodes + builder.count)
            builder.count += 1
            numbers += 1
        if choice != NO_VARIABLE:
            join(builder, choice)
        cell += 1
        if finish_cell(builder, cell, axes, axis_count):
            return 0


cdef int finish_cell(Builder* builder, int64_t done, const int32_t* axes, int32_t axis_count) except -1 nogil:
    """Join what is complete now that so many cells' subtrees were pushed. Returns whether all is."""
    cdef int32_t axis
    for axis in range(axis_count - 1, -1, -1):
        if done % builder.domain.sizes[axes[axis]]:
            return False
        done //= builder.domain.sizes[axes[axis]]
        join(builder, axes[axis])
    builder.pool.root = builder.nodes[0]
    return True


cdef int join(Builder* builder, int32_t variable) except -1 nogil:
    """Replace the subtrees of a variable's states, on top of the stack, by one tree."""
    cdef Domain* domain = builder.domain
    cdef int32_t size = domain.sizes[variable], words = set_words(domain, variable)
    cdef int32_t* nodes = builder.nodes + builder.count - size
    cdef int32_t first, state, span = 1
    builder.count -= size - 1
    if not domain.binary:
        return add_split(domain, builder.pool, variable, nodes, nodes) if size > 1 else 0
    reserve(domain.meter, &builder.links, (2 + 2 * words) * sizeof(int32_t))
    while span < size:  # pair neighbouring runs of states, for a balanced tree
        first = 0
        while first + span < size:
            memset(builder.links, 0, (2 + 2 * words) * sizeof(int32_t))
            builder.links[0] = nodes[first]
            builder.links[1] = nodes[first + span]
            for state in range(first, min(first + 2 * span, size)):
                add_state(builder.links + 2 + (words if state >= first + span else 0), state)
            add_split(domain, builder.pool, variable, builder.links, nodes + first)
            first += 2 * span
        span *= 2
    return 0


# The walk ------------------------------------------------------------------------------------

cdef Walk new_walk(Domain* domain, int32_t summed, int32_t kept) noexcept nogil:
    cdef Walk walk
    memset(&walk, 0, sizeof(Walk))
    walk.domain = domain
    walk.summed = summed
    walk.kept = kept
    walk.most_leaves = INT64_MAX
    return walk


cdef Tree walk_trees(list trees, Walk* walk, bint build):
    cdef Forest forest = (<Tree?>trees[0]).forest
    cdef Tree result = Tree(forest)
    if max(walk.summed, walk.kept) >= forest.domain.variable_count:
        raise IndexError("no such variable")
    walk.tree_count = len(trees)
    try:
        reserve(walk.domain.meter, &walk.trees, walk.tree_count * sizeof(Pool*))
        for index, tree in enumerate(trees):
            if (<Tree?>tree).forest is not forest:
                raise ValueError("the trees belong to different forests")
            walk.trees[index] = &(<Tree>tree).pool
        with nogil:
            run_walk(walk, &result.pool if build else NULL)
    except BaseException:
        reset_context(walk.domain)
        raise
    finally:
        free_walk(walk)
    return result if build else None


cdef void free_walk(Walk* walk) noexcept nogil:
    release(walk.domain.meter, walk.trees)
    release(walk.domain.meter, walk.terms)
    release(walk.domain.meter, walk.frames)
    release(walk.domain.meter, walk.trail)
    release(walk.domain.meter, walk.listed)
    release(walk.domain.meter, walk.weights)
    release(walk.domain.meter, walk.sums)


cdef int run_walk(Walk* walk, Pool* result) except -1 nogil:
    """Walk the trees within the current context, and write what it yields to `result`, if any."""
    cdef Domain* domain = walk.domain
    cdef Meter* meter = domain.meter
    cdef int64_t begin = 0, end, trail_top = 0, depth = 0
    cdef int32_t node = 0, variable, words, branches
    cdef int32_t* saved
    cdef Frame* frame
    cdef double* sums
    cdef double value
    end = start_terms(walk)
    while True:
        if begin < end:
            spend(meter, (end - begin + walk.sum_count) * 8)
            reserve(meter, &walk.frames, (depth + 1) * sizeof(Frame))
            frame = walk.frames + depth
            find_open_split(walk, begin, end, frame)
            variable = frame.split.variable
            words = set_words(domain, variable)
            frame.branch = 0
            frame.terms_begin = begin
            frame.terms_end = end
            frame.saved = trail_top
            trail_top += 3 * words + arity(domain, variable)
            reserve(meter, &walk.trail, trail_top * sizeof(int32_t))
            saved = walk.trail + frame.saved
            copy_words(saved, available(domain, variable), words)
            depth += 1
            reserve(meter, &walk.sums, (depth + 1) * walk.sum_count * sizeof(double))
            walk.splits_walked += 1
        else:
            sums = walk.sums + depth * walk.sum_count
            value = sums[0] if walk.reduce == NULL else walk.reduce(walk.data, sums)
            walk.leaves_walked += 1
            spend(meter, walk.reduce_work)
            if walk.leaves_walked > walk.most_leaves:
                with gil:
                    raise TooManyLeaves
            if result != NULL:
                add_leaf(meter, result, value, &node)
            while True:  # hand the finished node up, until a split has a branch left
                if depth == 0:
                    if result != NULL:
                        result.root = node
                    return 0
                frame = walk.frames + depth - 1
                variable = frame.split.variable
                words = set_words(domain, variable)
                branches = arity(domain, variable)
                saved = walk.trail + frame.saved
                saved[words + frame.branch] = node
                if domain.binary and result != NULL:
                    copy_words(
                        saved + words + 2 + frame.branch * words, available(domain, variable), words
                    )
                frame.branch += 1
                if frame.branch < branches:
                    break
                copy_words(available(domain, variable), saved, words)
                if result != NULL:
                    add_split(domain, result, variable, saved + words, &node)
                trail_top = frame.saved
                depth -= 1
        narrow(domain, frame.source, frame.split, frame.branch, saved, available(domain, variable))
        begin = frame.terms_end
        end = descend(walk, frame.terms_begin, begin, walk.sums + depth * walk.sum_count)


cdef int64_t start_terms(Walk* walk) except -1 nogil:
    cdef Domain* domain = walk.domain
    cdef int32_t tree, root
    walk.kept_at = walk.tree_count
    if walk.summed != NO_VARIABLE:
        walk.kept_at += set_words(domain, walk.summed)
    walk.term_words = walk.kept_at
    walk.sum_count = 1
    if walk.kept != NO_VARIABLE:
        walk.term_words += set_words(domain, walk.kept)
        walk.sum_count = domain.sizes[walk.kept]
    if walk.keeps_both:
        walk.sum_count *= domain.sizes[walk.summed]
        reserve(domain.meter, &walk.listed, domain.sizes[walk.summed] * sizeof(int32_t))
    reserve_terms(walk, 1)
    reserve(domain.meter, &walk.sums, walk.sum_count * sizeof(double))
    memset(walk.sums, 0, walk.sum_count * sizeof(double))
    walk.weights[0] = 1
    for tree in range(walk.tree_count):
        root = walk.terms[tree] = walk.trees[tree].root
        if root < 0:
            walk.weights[0] *= walk.trees[tree].values[~root]
    if walk.summed != NO_VARIABLE:
        open_all(domain, walk.summed, walk.terms + walk.tree_count)
    if walk.kept != NO_VARIABLE:
        open_all(domain, walk.kept, walk.terms + walk.kept_at)
    return settle(walk, 0, 1, walk.sums)


cdef inline int reserve_terms(Walk* walk, int64_t count) except -1 nogil:
    reserve(walk.domain.meter, &walk.terms, count * walk.term_words * sizeof(int32_t))
    return reserve(walk.domain.meter, &walk.weights, count * sizeof(double))


cdef inline void copy_term(Walk* walk, int64_t to, int64_t source) noexcept nogil:
    cdef int32_t words = walk.term_words
    copy_words(walk.terms + to * words, walk.terms + source * words, words)
    walk.weights[to] = walk.weights[source]


cdef inline void find_open_split(
    const Walk* walk, int64_t begin, int64_t end, Frame* frame
) noexcept nogil:
    """Put the next split to follow in `frame`. One tree is followed to its leaves first."""
    cdef int32_t tree, node
    cdef int64_t term
    for tree in range(walk.tree_count):
        for term in range(begin, end):
            node = walk.terms[term * walk.term_words + tree]
            if node >= 0:
                frame.source = walk.trees[tree]
                frame.split = frame.source.splits[node]
                return


cdef inline int64_t descend(Walk* walk, int64_t begin, int64_t end, double* sums) except -1 nogil:
    """Push copies of some terms, moved on now that the context is narrower. Returns their end."""
    cdef int64_t term, top = end
    cdef int32_t state, tree, node, last = walk.tree_count - 1
    cdef const Pool* pool = walk.trees[last]
    cdef const int32_t* words
    cdef bint is_settled
    for state in range(walk.sum_count):
        sums[state] = sums[state - walk.sum_count]
    reserve_terms(walk, top + end - begin)
    for term in range(begin, end):
        words = walk.terms + term * walk.term_words
        node = words[last]
        for tree in range(last):
            if words[tree] >= 0:
                is_settled = False
                break
        else:  # most terms are open in the last tree alone, and many end here, uncopied
            is_settled = follow_context(walk, pool, &node)
            if node < 0:
                add_to_sums(walk, words, walk.weights[term] * pool.values[~node], sums)
                continue
        copy_term(walk, top, term)
        walk.terms[top * walk.term_words + last] = node
        if is_settled:
            top += 1
        else:
            top = settle(walk, top, top + 1, sums)
            reserve_terms(walk, top + end - term)
    return top


cdef inline bint follow_context(const Walk* walk, const Pool* pool, int32_t* node) noexcept nogil:
    """Move a node past the splits that the context decides.

    Returns False if it stops at the summed or the kept variable, which only a term can decide.
    """
    cdef int32_t branch
    cdef Split split
    while node[0] >= 0:
        split = pool.splits[node[0]]
        if split.variable == walk.summed or split.variable == walk.kept:
            return False
        branch = decided_branch(walk.domain, pool, split, available(walk.domain, split.variable))
        if branch == UNDECIDED:
            break
        node[0] = pool.links[split.first + branch]
    return True


cdef inline void add_to_sums(
    const Walk* walk, const int32_t* words, double weight, double* sums
) noexcept nogil:
    cdef const Domain* domain = walk.domain
    cdef const int32_t* summed_states = words + walk.tree_count
    cdef int32_t index
    if walk.keeps_both:
        for index in range(list_states(domain, walk.summed, summed_states, walk.listed)):
            add_to_kept(walk, words, weight, sums + walk.listed[index] * domain.sizes[walk.kept])
        return
    if walk.summed != NO_VARIABLE:
        weight *= count_states(domain, walk.summed, summed_states)
    if walk.kept == NO_VARIABLE:
        sums[0] += weight
    else:
        add_to_kept(walk, words, weight, sums)


cdef inline void add_to_kept(
    const Walk* walk, const int32_t* words, double weight, double* sums
) noexcept nogil:
    cdef int32_t word, state
    cdef uint32_t bits
    if walk.domain.binary:
        for word in range(walk.term_words - walk.kept_at):
            bits = words[walk.kept_at + word]
            while bits:
                sums[32 * word + credal_lowest_bit(bits)] += weight
                bits &= bits - 1
    elif words[walk.kept_at] != OPEN:
        sums[words[walk.kept_at]] += weight
    else:
        for state in range(walk.domain.sizes[walk.kept]):
            sums[state] += weight


cdef inline int64_t settle(Walk* walk, int64_t term, int64_t end, double* sums) except -1 nogil:
    """Move the top terms past every split that the context decides. Returns their new end."""
    cdef const Domain* domain = walk.domain
    cdef const Pool* pool
    cdef int32_t* words
    cdef int32_t tree, node, branch, set_at
    cdef bint is_open
    cdef Split split
    while term < end:
        words = walk.terms + term * walk.term_words
        is_open = False
        for tree in range(walk.tree_count):
            node = words[tree]
            if node < 0:
                continue
            pool = walk.trees[tree]
            while not follow_context(walk, pool, &node):
                split = pool.splits[node]
                set_at = walk.kept_at if split.variable == walk.kept else walk.tree_count
                branch = decided_branch(domain, pool, split, words + set_at)
                if branch == UNDECIDED:
                    words[tree] = node
                    end = fork(walk, term, end, pool, split, set_at)
                    words = walk.terms + term * walk.term_words
                    branch = 0
                node = pool.links[split.first + branch]
            if node >= 0:
                is_open = True
            else:
                walk.weights[term] *= pool.values[~node]
            words[tree] = node
        if is_open and walk.weights[term] != 0:
            term += 1
            continue
        add_to_sums(walk, words, walk.weights[term], sums)
        end -= 1
        if term < end:
            copy_term(walk, term, end)
    return end


cdef int64_t fork(
    Walk* walk, int64_t term, int64_t end, const Pool* pool, Split split, int32_t set_at
) except -1 nogil:
    """Narrow a term to a split's first branch, and push a term for each other branch."""
    cdef const Domain* domain = walk.domain
    cdef int32_t branch, branches = arity(domain, split.variable)
    cdef int32_t* states
    spend(domain.meter, branches * walk.term_words)
    reserve_terms(walk, end + branches)
    states = walk.terms + term * walk.term_words + set_at
    for branch in range(1, branches):
        copy_term(walk, end, term)
        narrow(domain, pool, split, branch, states, walk.terms + end * walk.term_words + set_at)
        end += 1
    narrow(domain, pool, split, 0, states, states)
    return end
